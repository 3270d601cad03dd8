// Reads a person's answers from the AI SDK's messages.
import { isDeepStrictEqual } from "node:util";

import type { ModelMessage, ToolCallPart } from "ai";

interface Answered {
  call: ToolCallPart;
  approvalId: string;
  approved: boolean;
}

/** Returns the calls that the last message answers. Providers reuse ids, so a request is for the last call before it. */
function answered(messages: ModelMessage[]): Answered[] {
  const last = messages.at(-1);
  if (last?.role !== "tool") return [];
  const calls = new Map<string, ToolCallPart>();
  const asked = new Map<string, ToolCallPart | undefined>();
  for (const { role, content } of messages) {
    if (role !== "assistant" || typeof content === "string") continue;
    for (const part of content) {
      if (part.type === "tool-call") calls.set(part.toolCallId, part);
      if (part.type === "tool-approval-request") asked.set(part.approvalId, calls.get(part.toolCallId));
    }
  }
  return last.content
    .filter((part) => part.type === "tool-approval-response")
    .flatMap(({ approvalId, approved }) => {
      const call = asked.get(approvalId);
      return call && calls.get(call.toolCallId) === call ? [{ call, approvalId, approved }] : [];
    });
}

/** Returns the id of the SDK's approval request, if the last message says yes to this call and it has no result yet. */
export function approvalId(messages: ModelMessage[], toolCallId: string): string | undefined {
  const last = messages.at(-1);
  if (last?.role !== "tool") return undefined;
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)) return undefined;
  const answer = answered(messages).find(({ call }) => call.toolCallId === toolCallId);
  return answer?.approved ? answer.approvalId : undefined;
}

/** Returns the calls that the last message says no to. Identical calls share one approval, which a yes to one keeps. */
export function rejectedCalls(messages: ModelMessage[]): ToolCallPart[] {
  const answers = answered(messages);
  const wanted = ({ toolName, input }: ToolCallPart) =>
    answers.some(({ call, approved }) => approved && call.toolName === toolName && isDeepStrictEqual(call.input, input));
  return answers.map(({ call }) => call).filter((call) => !wanted(call));
}
