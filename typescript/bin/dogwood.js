#!/usr/bin/env node
// Starts the binary of this machine's platform package.
import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { createRequire } from "node:module";

const platformPackage = `dogwood-cli-${process.platform}-${process.arch}`;
const args = process.argv.slice(2);

try {
  const name = process.platform === "win32" ? "dogwood.exe" : "dogwood";
  const binary = createRequire(import.meta.url).resolve(`${platformPackage}/bin/${name}`);
  if (process.platform !== "win32") {
    // Node aborts if execve fails, so the usual cause is ruled out first.
    accessSync(binary, constants.X_OK);
    // The binary takes this process's place, so it gets the signals that stop and reload a gateway.
    process.execve?.(binary, [binary, ...args], process.env);
  }
  const ended = spawnSync(binary, args, { stdio: "inherit" });
  if (ended.error) throw ended.error;
  process.exitCode = ended.status ?? 2;
} catch (error) {
  console.error(`dogwood: cannot start the binary. Install the ${platformPackage} package of the same release.`);
  console.error(String(error).split("\n")[0]);
  // Exit code 2 means "could not run", and is the code on which a coding agent's hook blocks the call.
  process.exitCode = 2;
}
