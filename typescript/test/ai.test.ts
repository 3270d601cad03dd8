import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { type ModelMessage, tool, type UIMessage } from "ai";
import { z } from "zod";

import { toModelOutput } from "../src/ai-output.ts";
import { relayRejections, tools, wrap } from "../src/ai.ts";
import { GatewayError, Refused } from "../src/index.ts";
import { approving, chat, streamReply, toolsNotingIn, type Turn } from "./agent.ts";
import { approverToken, startGateway } from "./gateway.ts";

const gateway = await startGateway();
after(() => gateway.stop());

const hello: ModelMessage[] = [{ role: "user", content: "Hello." }];
const typed: UIMessage = { id: "1", role: "user", parts: [{ type: "text", text: "Hello." }] };
const notice = "Sensitive values were masked with stars. The real ones are unchanged, so do not write the stars back.";
const text = (value: string) => ({ type: "text", value });

async function conversation(client = gateway.client) {
  const session = crypto.randomUUID();
  const file = join(gateway.folder, `.${session}`);
  const { local, ran } = toolsNotingIn(file);
  return { session, file, ran, guarded: await wrap(local, client, { session }) };
}

/** Returns what the model reads of one call to a tool named note. */
async function note(options: object, input: object = { text: "a" }, client = gateway.client) {
  const own = tool({ inputSchema: z.object({ text: z.string() }), execute: () => "noted", ...options });
  const guarded = await wrap({ note: own }, client, { session: crypto.randomUUID() });
  const { shown, asked } = await chat(guarded, hello, [["note", input]]);
  return JSON.stringify(shown[0] ?? asked);
}

test("the model is shown the contract, and only the masked result", async () => {
  const { guarded } = await conversation();
  const { shown, request, result } = await chat(guarded, hello, [["lookup", { user_id: "u1" }]]);
  assert.deepEqual(shown, [text(`{"limit":5,"phone":"138****8000"}\n\n${notice}`)]);
  assert.match(JSON.stringify(request?.tools), /Looks up a customer/);
  assert.doesNotMatch(JSON.stringify(result.steps), /13800138000/);
});

test("a refusal is the tool's message", async () => {
  const { guarded, ran } = await conversation();
  const { shown, asked } = await chat(guarded, hello, [["refund", { amount: 5000 }]]);
  assert.match(JSON.stringify(shown), /"error-text","value":"Open a ticket instead/);
  assert.deepEqual([asked, ran()], [[], []]);
});

test("each conversation is a session", async () => {
  const [one, other] = [await conversation(), await conversation()];
  await chat(one.guarded, hello, [["order", { number: "7" }]]);
  for (const { guarded } of [one, other]) await chat(guarded, hello, [["cancel", { number: "7" }]]);
  assert.deepEqual([one.ran(), other.ran()], [["cancel"], []]);
});

test("an approved call runs once, also when another process resumes the same messages", async () => {
  const { guarded, ran, session, file } = await conversation();
  const turn: Turn = [
    ["note", { text: "first" }],
    ["refund", { amount: 80 }],
    ["refund", { amount: 90 }],
  ];
  const paused = await chat(guarded, hello, turn);
  assert.deepEqual([paused.asked, ran()], [turn.slice(1), ["note first"]]);
  const resume = [join(import.meta.dirname, "resume-process.ts"), gateway.url, session, file];
  const elsewhere = execFileSync(process.execPath, resume, { input: JSON.stringify(paused.answering(true, false)) });
  assert.match(elsewhere.toString(), /noted.*refunded.*execution-denied/);
  // The model then repeats the call under the same id, and that is a new question.
  const again = await chat(guarded, paused.answering(true, false), turn.slice(0, 2).reverse());
  assert.deepEqual(again.shown[1], text("refunded"));
  assert.deepEqual([again.asked, ran()], [[turn[1]], ["note first", "refund 80", "note first"]]);
  await chat(guarded, again.answering(true));
  assert.equal(ran().at(-1), "refund 80");
});

test("a streamed chat pauses, and runs an approved call once though the browser sends it twice", async () => {
  const { guarded, ran } = await conversation();
  const paused = await streamReply(guarded, [typed], [["refund", { amount: 80 }]]);
  assert.deepEqual(ran(), []);
  for (const attempt of ["first", "second"]) {
    const reply = await streamReply(guarded, [typed, approving(paused)]);
    assert.match(JSON.stringify(reply), /"result":"refunded"/, attempt);
  }
  assert.deepEqual(ran(), ["refund 80"]);
});

test("a no reaches the gateway, and leaves an identical call that got a yes", async () => {
  const { guarded, ran, session } = await conversation();
  const refunds = (...amounts: number[]): Turn => amounts.map((amount) => ["refund", { amount }]);
  const answers = (await chat(guarded, hello, refunds(80, 90, 90))).answering(false, false, true);
  await relayRejections(answers, gateway.client, { session });
  const again = await chat(guarded, answers, refunds(80));
  assert.match(JSON.stringify(again.shown.at(-1)), /a person rejected it/);
  assert.deepEqual([again.asked, ran()], [[], ["refund 90"]]);
});

test("a call that needs a person once it is too late to pause is to be sent again", async () => {
  const { guarded, ran } = await conversation();
  const twice: Turn = [1, 2].map(() => ["refund", { amount: 80 }]);
  const { shown } = await chat(guarded, (await chat(guarded, hello, twice)).answering(true, true));
  assert.match(JSON.stringify(shown), /so that a person is asked/);
  assert.deepEqual(ran(), ["refund 80"]);
});

test("a yes approves nothing after the approval has expired, or without the token", async () => {
  const late = await conversation();
  const paused = await chat(late.guarded, hello, [["expiring", {}]]);
  await sleep(60);
  assert.match(JSON.stringify((await chat(late.guarded, paused.answering(true))).shown), /has expired/);
  const tokenless = await conversation(gateway.client.with({ approverToken: "" }));
  const waiting = await chat(tokenless.guarded, hello, [["refund", { amount: 1 }]]);
  assert.match(JSON.stringify((await chat(tokenless.guarded, waiting.answering(true))).shown), /Wait for approval/);
  assert.deepEqual([late.ran(), tokenless.ran()], [[], []]);
});

test("the gateway's own tools pause in the same way", async () => {
  const served = await tools(gateway.client, { session: "served" });
  assert.ok(!("wipe" in served.tools));
  const paused = await chat(served, hello, [["refund", { amount: 1 }]]);
  assert.deepEqual((await chat(served, paused.answering(true))).shown, [text("refunded")]);
  assert.deepEqual(gateway.codes("served"), ["CONFIRMATION_REQUIRED", "CONFIRMATION_REQUIRED", "OK"]);
});

test("when the gateway goes away, no result is shown and nothing more runs", async () => {
  const doomed = await startGateway();
  const execute = () => doomed.stop().then(() => "a secret");
  assert.match(await note({ execute }, undefined, doomed.client), /it ran, but its outcome could not be checked/);
  const { guarded, ran } = await conversation(doomed.client);
  const { shown } = await chat(guarded, hello, [["refund", { amount: 1 }]]);
  assert.match(JSON.stringify(shown), /could not be checked, so it did not run/);
  assert.deepEqual(ran(), []);
  await assert.rejects(tools(doomed.client, { session: "s" }), GatewayError);
});

test("whatever a tool returns or throws is masked", async () => {
  const record = { phone: "13800138000", internal: "hidden" };
  const failing = (error: Error) => ({ execute: () => Promise.reject(error) });
  const streaming = {
    async *execute() {
      yield "early";
      yield await Promise.resolve(record);
    },
  };
  const converting = {
    execute: () => record,
    toModelOutput: ({ output }: { output: typeof record }) => text(`Call ${output.phone}`),
  };
  assert.match(await note({ execute: () => new Map(Object.entries(record)) }), /138\*{4}8000/);
  assert.match(await note(streaming), /138\*{4}8000/);
  assert.equal(await note(converting), JSON.stringify(text(`Call 138****8000\n\n${notice}`)));
  assert.match(await note(failing(new Error(JSON.stringify(record)))), /error-text.*138\*{4}8000/);
  assert.match(await note(failing(new Refused("It is closed."))), /error-text.*It is closed/);
  assert.match(await note({ execute: () => ({ later: Promise.resolve(1) }) }), /error-text/);
  assert.equal(await note({ execute: () => undefined }), '{"type":"json","value":null}');
});

test("an MCP tool's image stays an image", async () => {
  const content = [{ type: "image", data: "UE5H", mimeType: "image/png" }];
  assert.deepEqual(await toModelOutput({ ok: true, code: "OK", message: "A notice.", content }), {
    type: "content",
    value: [
      { type: "file", mediaType: "image/png", data: { type: "data", data: "UE5H" } },
      { type: "text", text: "A notice." },
    ],
  });
});

test("a tool keeps its own schema and its own pause", async () => {
  assert.match(await note({}, { text: "a", config: "dry" }), /does not take config/);
  assert.match(await note({ inputSchema: z.object({ text: z.string().min(2) }) }), /error-text.*too_small/i);
  assert.equal(await note({ needsApproval: true }), '[["note",{"text":"a"}]]');
  await assert.rejects(note({ execute: undefined }), /cannot check it/);
});

test("a user's id reaches the gateway as it is written, or is refused", async () => {
  const answer = await gateway.client.with({ user: "李 é" }).call("lookup", { user_id: "李 é" });
  assert.deepEqual([answer.code, answer.notices], ["OK", ["masked"]]);
  assert.throws(() => gateway.client.with({ user: "u1 " }), /outer spaces/);
  assert.throws(() => gateway.client.with({ token: "t" }).with({ user: "u2" }), /not both/);
});

test("import traces reads the messages that the SDK writes, for a model and for a browser", async () => {
  const { order, refund, note } = toolsNotingIn(join(gateway.folder, ".unguarded")).local;
  const options = {
    tools: { order, refund, note: { ...note, execute: () => Promise.reject(new Error("full")) } },
    toolApproval: { refund: "user-approval" as const },
  };
  const turn: Turn = [
    ["order", { number: "7" }],
    ["note", { text: "a" }],
    ["refund", { amount: 1 }],
  ];
  const { messages } = await chat(options, (await chat(options, hello, turn)).answering(true));
  const reply = await streamReply(options, [typed, approving(await streamReply(options, [typed], turn))]);
  for (const written of [messages, [typed, reply]]) {
    writeFileSync(join(gateway.folder, "messages.json"), JSON.stringify(written));
    const lines = gateway.run("import", "traces", "messages.json", "--agent", "support").trim().split("\n");
    const calls = lines.map((line) => JSON.parse(line) as Record<string, unknown>);
    assert.deepEqual(
      calls.map((call) => [call.tool_name, call.parameters]),
      turn,
    );
    assert.deepEqual(
      calls.map((call) => call.execution_status === "FAILURE" || call.result),
      ["open", true, "refunded"],
    );
  }
});

test("the guide's example does what the page says", async (t) => {
  gateway.run("init", ".sample");
  const sample = await startGateway(join(gateway.folder, ".sample"));
  t.after(() => sample.stop());
  const page = readFileSync(join(import.meta.dirname, "../../docs/guides/own-agent.md"), "utf8");
  const example = (/```ts\n(.*?)```/s.exec(page)?.[1] ?? "")
    .replace('"dogwood-cli"', '"../src/index.ts"')
    .replace('"dogwood-cli/ai"', '"../src/ai.ts"')
    .replace("new Client({", `new Client({ url: "${sample.url}",`);
  const model = `import { scripted } from "./agent.ts";
    const id = { invoice_id: "INV-1001" };
    const model = scripted([["find_invoice", id]], [["credit_invoice", { ...id, amount: 80 }]]);`;
  const printed = execFileSync(process.execPath, ["--input-type=module-typescript"], {
    input: model + example,
    cwd: import.meta.dirname,
    env: { ...process.env, DOGWOOD_APPROVER_TOKEN: approverToken },
  });
  assert.match(printed.toString(), /^Confirm\? .*80.*\nCredited 80\n$/);
});
