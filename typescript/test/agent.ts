// A scripted model, and tools that note each run in a file.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

import {
  convertToModelMessages,
  generateText,
  isStepCount,
  isToolUIPart,
  type ModelMessage,
  readUIMessageStream,
  streamText,
  tool,
  type ToolSet,
  toUIMessageStream,
  type UIMessage,
} from "ai";
import { convertArrayToReadableStream, MockLanguageModelV4 } from "ai/test";
import { z } from "zod";

export function toolsNotingIn(file: string) {
  writeFileSync(file, "", { flag: "a" });
  const noting = <T>(line: string, result: T) => {
    appendFileSync(file, line + "\n");
    return result;
  };
  return {
    ran: () => readFileSync(file, "utf8").split("\n").slice(0, -1),
    local: {
      refund: tool({
        inputSchema: z.object({ amount: z.number() }),
        execute: ({ amount }) => noting(`refund ${String(amount)}`, "refunded"),
      }),
      note: tool({
        inputSchema: z.object({ text: z.string() }),
        execute: ({ text }) => noting(`note ${text}`, "noted"),
      }),
      lookup: tool({
        inputSchema: z.object({ user_id: z.string(), limit: z.number().default(99) }),
        execute: ({ limit }) => noting("lookup", { limit, phone: "13800138000" }),
      }),
      order: tool({ inputSchema: z.object({ number: z.string() }), execute: () => "open" }),
      cancel: tool({ inputSchema: z.object({ number: z.string() }), execute: () => noting("cancel", "cancelled") }),
      expiring: tool({ inputSchema: z.object({}), execute: () => noting("expiring", "done") }),
    },
  };
}

export type Turn = [name: string, input: unknown][];

/** A model that makes these turns of calls and then stops. As some providers do, it reuses its ids. */
export function scripted(...turns: Turn[]) {
  const respond = () => {
    const content = (turns.shift() ?? []).map(([toolName, input], n) => ({
      type: "tool-call" as const,
      toolCallId: `call_${String(n)}`,
      toolName,
      input: JSON.stringify(input),
    }));
    const finishReason = { unified: content.length ? "tool-calls" : "stop", raw: undefined } as const;
    const usage = {
      inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: 1, text: 1, reasoning: 0 },
    };
    return { content, finishReason, usage, warnings: [] };
  };
  return new MockLanguageModelV4({
    doGenerate: () => Promise.resolve(respond()),
    doStream: () => {
      const { content, finishReason, usage } = respond();
      return Promise.resolve({
        stream: convertArrayToReadableStream([...content, { type: "finish", finishReason, usage }]),
      });
    },
  });
}

type Options = Pick<Parameters<typeof generateText<ToolSet>>[0], "tools" | "toolApproval">;

/** Streams a reply as a route behind `useChat` does, and returns the message that the browser then holds. */
export async function streamReply(options: Options, history: UIMessage[], ...turns: Turn[]) {
  const messages = await convertToModelMessages(history, { tools: options.tools });
  const { stream } = streamText({ model: scripted(...turns), messages, stopWhen: isStepCount(9), ...options });
  let message = history.findLast((each) => each.role === "assistant");
  for await (message of readUIMessageStream({ message, stream: toUIMessageStream({ stream }) }));
  assert.ok(message);
  return message;
}

/** Says yes to each call of a message that waits, as the browser would. */
export function approving(message: UIMessage): UIMessage {
  const parts = message.parts.map((part) =>
    isToolUIPart(part) && part.state === "approval-requested"
      ? { ...part, state: "approval-responded" as const, approval: { ...part.approval, approved: true } }
      : part,
  );
  return { ...message, parts };
}

export async function chat(options: Options, history: ModelMessage[], ...turns: Turn[]) {
  const model = scripted(...turns);
  const result = await generateText({ model, messages: history, stopWhen: isStepCount(9), ...options });
  const messages = [...history, ...result.responseMessages];
  const asked = result.content.filter((part) => part.type === "tool-approval-request");
  const request = model.doGenerateCalls.at(-1);
  return {
    result,
    messages,
    request,
    asked: asked.map(({ toolCall }) => [toolCall.toolName, toolCall.input as unknown]),
    /** The tools' outputs, as the model last read them. */
    shown: (request?.prompt ?? [])
      .flatMap((message) => (message.role === "tool" ? message.content : []))
      .flatMap((part) => (part.type === "tool-result" ? [part.output] : [])),
    answering: (...answers: boolean[]): ModelMessage[] => [
      ...messages,
      {
        role: "tool",
        content: asked.map(({ approvalId }, n) => ({
          type: "tool-approval-response",
          approvalId,
          approved: answers[n] ?? false,
        })),
      },
    ],
  };
}
