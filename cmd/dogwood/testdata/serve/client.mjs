// Drives a gateway with the official TypeScript client, and prints what it saw.
// usage: node client.mjs legacy|auto CALLS URL|COMMAND...
import { createRequire } from "node:module";

const require = createRequire(`${process.env.DOGWOOD_NODE_MODULES}/`);
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const [mode, calls, target, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } });
const seen = { questions: [], results: [] };
client.setRequestHandler("elicitation/create", async (request) => {
  seen.questions.push(request.params.message);
  return { action: "accept", content: { approve: true } };
});
await client.connect(
  target.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(target))
    : new StdioClientTransport({ command: target, args, env: process.env }),
);
seen.revision = client.getNegotiatedProtocolVersion();
// Listing makes the client check each result against its outputSchema.
seen.tools = (await client.listTools()).tools;
for (const call of JSON.parse(calls)) {
  seen.results.push(await client.callTool(call).catch((error) => ({ error: error.message })));
}
await client.close();
console.log(JSON.stringify(seen));
