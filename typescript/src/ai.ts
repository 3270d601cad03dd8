// The adapter for the Vercel AI SDK.
import { createHash } from "node:crypto";

import { asSchema, jsonSchema, type ModelMessage, type Tool, type ToolExecutionOptions, type ToolSet } from "ai";

import { approvalId, rejectedCalls } from "./ai-approvals.ts";
import { toModelOutput } from "./ai-output.ts";
import type { Answer, Contract } from "./answer.ts";
import type { CallOptions, Client } from "./client.ts";
import { Refused } from "./errors.ts";
import type { Scope } from "./scope.ts";

type Arguments = Record<string, unknown>;

/** The SDK keeps no id for a conversation, so the app names it: with `useChat`, it is the chat's `id`. */
export type Conversation = Scope & { session: string };

interface ApprovalOptions {
  toolCallId: string;
  messages: ModelMessage[];
  toolContext: unknown;
}

/** Options to spread into `generateText`, `streamText` or an agent. A tool's output is the gateway's answer. */
export interface Guarded<Name extends string = string> {
  tools: Record<Name, Tool<Arguments, Answer>>;
  toolApproval: Record<Name, (input: Arguments, options: ApprovalOptions) => Promise<"user-approval" | undefined>>;
}

/**
 * Returns tools that ask the gateway, run with the checked arguments, and return the masked result. Each has the
 * description and schema of the contract with the same name, if the gateway lists that now.
 */
export async function wrap<Tools extends ToolSet>(
  local: Tools,
  client: Client,
  conversation: Conversation,
): Promise<Guarded<keyof Tools & string>> {
  const caller = callerIn(client, conversation);
  const listed = await caller.contracts().catch((error: unknown) => {
    caller.warn(`dogwood: ${String(error)}`);
    return [];
  });
  const guarded: Guarded = { tools: {}, toolApproval: {} };
  for (const [name, own] of Object.entries<Tool>(local)) {
    if (!own.execute || own.type === "provider") {
      throw new TypeError(`${name} is not a function that runs here, so the gateway cannot check it`);
    }
    const contract = listed.find((each) => each.name === name);
    if (!contract) caller.warn(`dogwood: ${name} keeps its own description and schema: the gateway does not list it`);
    guarded.tools[name] = {
      ...own,
      ...(contract && { description: contract.description }),
      // The gateway judges the arguments as the model sent them. The tool's own schema reads them afterwards.
      inputSchema: jsonSchema(contract?.inputSchema ?? (await asSchema(own.inputSchema).jsonSchema)),
      strict: false,
      outputSchema: undefined,
      execute: (input, options) =>
        caller.run(name, input, (checked) => runTool(own, checked, options), resumed(conversation, options)),
      toModelOutput: ({ output, ...call }) =>
        toModelOutput(output, own.toModelOutput && ((result) => own.toModelOutput?.({ ...call, output: result }))),
    };
    guarded.toolApproval[name] = approvalOf(caller, name, own);
  }
  return guarded;
}

/** Returns the caller's tools, which the gateway runs itself. Throws a `GatewayError` if it does not list them. */
export async function tools(client: Client, conversation: Conversation): Promise<Guarded> {
  const caller = callerIn(client, conversation);
  const served = ({ name, description, inputSchema }: Contract): Tool<Arguments, Answer> => ({
    description,
    inputSchema: jsonSchema(inputSchema),
    strict: false,
    execute: (input, options) => caller.call(name, input, resumed(conversation, options)),
    toModelOutput: ({ output }) => toModelOutput(output),
  });
  const listed = await caller.contracts();
  return {
    tools: Object.fromEntries(listed.map((contract) => [contract.name, served(contract)])),
    toolApproval: Object.fromEntries(listed.map(({ name }) => [name, approvalOf(caller, name)])),
  };
}

/**
 * Tells the gateway of each call that the last message says no to. Call it before the messages go to the SDK, which
 * tells a tool nothing of a no.
 */
export async function relayRejections(
  messages: ModelMessage[],
  client: Client,
  conversation: Conversation,
): Promise<void> {
  const caller = callerIn(client, conversation);
  for (const { toolName, input } of rejectedCalls(messages)) await caller.reject(toolName, input as Arguments);
}

function callerIn(client: Client, conversation: Conversation): Client {
  if (!conversation.session) throw new TypeError("give the conversation's id as session");
  return client.with(conversation);
}

function approvalOf(caller: Client, name: string, own?: Tool): Guarded["toolApproval"][string] {
  return async (input, { toolContext, ...call }) => {
    // The SDK asks again on resume. Asking the gateway then would open an approval that nobody has been shown.
    if (approvalId(call.messages, call.toolCallId)) return undefined;
    if (await caller.needsApproval(name, input)) return "user-approval";
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- A tool that still uses it must still pause.
    const asks = own?.needsApproval;
    const pauses = typeof asks === "function" ? await asks(input, { ...call, context: toolContext }) : asks;
    return pauses ? "user-approval" : undefined;
  };
}

/** An approved call gets a request id from its messages, so that it runs once however often they are sent. */
function resumed({ session }: Conversation, { messages, toolCallId }: ToolExecutionOptions<unknown>): CallOptions {
  const id = approvalId(messages, toolCallId);
  if (id === undefined) return {};
  const requestId = createHash("sha256")
    .update(JSON.stringify([session, id]))
    .digest("hex");
  return { approved: true, requestId };
}

async function runTool(tool: Tool, checked: Arguments, options: ToolExecutionOptions<unknown>): Promise<unknown> {
  const schema = asSchema(tool.inputSchema);
  const { properties = {}, additionalProperties } = await schema.jsonSchema;
  const given = Object.entries(checked);
  const taken = given.filter(([name]) => additionalProperties || Object.hasOwn(properties, name));
  // Dropping an argument, such as dry_run, would run another call than the one that was allowed. An idempotent
  // contract may declare request_id for the gateway's use alone.
  const dropped = given.find((entry) => !taken.includes(entry) && entry[0] !== "request_id");
  if (dropped) throw new Refused(`the function does not take ${dropped[0]}`, "param_invalid");
  const input = Object.fromEntries(taken);
  const parsed = (await schema.validate?.(input)) ?? { success: true, value: input };
  if (!parsed.success) throw new Refused(parsed.error.message, "param_invalid");
  let result: unknown = await tool.execute?.(parsed.value, options);
  // Only the last value of a stream is the result. The earlier ones are not masked, so they are not shown.
  if (typeof result === "object" && result !== null && Symbol.asyncIterator in result) {
    const stream = result as AsyncIterable<unknown>;
    result = null;
    for await (result of stream);
  }
  return result;
}
