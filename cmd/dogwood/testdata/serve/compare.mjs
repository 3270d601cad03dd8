// Uses an MCP server as a full client would, with the official TypeScript client, and prints all that it saw.
// usage: node compare.mjs legacy|auto ROOT REQUESTS COMMAND...
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const require = createRequire(`${process.env.DOGWOOD_NODE_MODULES}/`);
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");
const anything = { "~standard": { version: 1, vendor: "test", validate: (value) => ({ value }) } };

const [mode, root, requests, command, ...args] = process.argv.slice(2);
const capabilities = { elicitation: { form: {} }, roots: { listChanged: true } };
const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation: { mode } });
const seen = { questions: [], progress: [], logs: [], updated: [] };
client.setRequestHandler("roots/list", () => ({ roots: [{ uri: pathToFileURL(root).href, name: "root" }] }));
client.setRequestHandler("elicitation/create", ({ params }) => {
  seen.questions.push(JSON.stringify(params.requestedSchema), params.message);
  return { action: "accept", content: params.requestedSchema.properties.approve ? { approve: true } : { name: "Ada" } };
});
client.setNotificationHandler("notifications/progress", ({ params }) => seen.progress.push(params));
client.setNotificationHandler("notifications/message", ({ params }) => seen.logs.push(params));
client.setNotificationHandler("notifications/resources/updated", ({ params }) => seen.updated.push(params));
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
seen.greeting = [client.getNegotiatedProtocolVersion(), client.getServerVersion(), client.getServerCapabilities(), client.getInstructions()];

const send = (method, params) => client.request({ method, params }, anything).catch(({ code, message }) => ({ error: { code, message } }));
for (const [label, method, params, until] of JSON.parse(requests)) {
  let answer = await send(method, params);
  // A server takes in its roots some time after it has started.
  for (let tries = 0; until && !JSON.stringify([answer, seen.updated]).includes(until) && tries < 200; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 50));
    answer = await send(method, params);
  }
  if (answer.task) {
    const { taskId } = answer.task;
    answer = [answer.task.status, await send("tasks/result", { taskId }), (await send("tasks/get", { taskId })).status];
    answer = JSON.parse(JSON.stringify(answer).replaceAll(taskId, "TASK"));
  }
  seen[label] = answer;
}
await client.close();
console.log(JSON.stringify(seen));
