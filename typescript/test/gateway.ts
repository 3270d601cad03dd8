// A real gateway, on a copy of a workspace.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { Client } from "../src/index.ts";

const binary = process.env.DOGWOOD_BIN ?? "dogwood";
export const approverToken = "the-approver-token-of-these-tests";

export function clientAt(url: string): Client {
  return new Client({ url, agent: "support", user: "u1", approverToken, warn: () => undefined });
}

export async function startGateway(workspace = join(import.meta.dirname, "../../python/tests/workspace")) {
  const folder = mkdtempSync(join(tmpdir(), "dogwood-test-"));
  cpSync(workspace, folder, { recursive: true });
  const home = join(folder, ".home");
  const env = { ...process.env, HOME: home, XDG_CONFIG_HOME: home, DOGWOOD_APPROVER_TOKEN: approverToken };
  const serve = ["-C", folder, "serve", "--mock", "--listen", "127.0.0.1:0", "--format", "json"];
  const child = spawn(binary, serve, { env, stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(child, "close");
  let url = "";
  for await (const line of createInterface(child.stderr)) {
    url = (JSON.parse(line) as { url?: string }).url ?? "";
    if (url) break;
  }
  child.stderr.resume();
  const run = (...args: string[]) => execFileSync(binary, args, { env, cwd: folder, encoding: "utf8", stdio: "pipe" });
  return {
    url,
    folder,
    run,
    client: clientAt(url),
    codes(session: string): string[] {
      const query = `SELECT code FROM audit WHERE session_id = '${session}' ORDER BY call_id`;
      return (JSON.parse(run("audit", "query", query, "--format", "json")) as { code: string }[]).map((r) => r.code);
    },
    async stop() {
      child.kill("SIGKILL");
      await closed;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
