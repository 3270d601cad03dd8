import type { ToolResultPart } from "ai";

import type { Answer, Json, Part } from "./answer.ts";

type Output = ToolResultPart["output"];

const askAgain =
  "Send this call again, so that a person is asked. It did not run: it has no approval, or that has expired.";

/** Returns what the model reads of an answer. `convert` is a tool's own `toModelOutput`, which gets the masked result. */
export async function toModelOutput(
  answer: Answer,
  convert?: (result: Json) => Output | PromiseLike<Output> | undefined,
): Promise<Output> {
  // The SDK can no longer pause for this call, so the model would wait in vain.
  if (answer.approval_is_new) return { type: "error-text", value: askAgain };
  if (!answer.ok) return { type: "error-text", value: answer.message };
  const output = (await convert?.(answer.result ?? null)) ?? plainOutput(answer);
  if (!answer.message || output.type === "execution-denied") return output;
  const notice = { type: "text", text: answer.message } as const;
  if (output.type === "content") return { ...output, value: [...output.value, notice] };
  const text = typeof output.value === "string" ? output.value : JSON.stringify(output.value);
  return { type: output.type.startsWith("error") ? "error-text" : "text", value: `${text}\n\n${answer.message}` };
}

function plainOutput({ content, result = null }: Answer): Output {
  if (content) return { type: "content", value: content.map(outputPart) };
  return typeof result === "string" ? { type: "text", value: result } : { type: "json", value: result };
}

function outputPart({ data, ...part }: Part) {
  if (part.type === "image" && data && part.mimeType) {
    return { type: "file", mediaType: part.mimeType, data: { type: "data", data } } as const;
  }
  return { type: "text", text: part.type === "text" ? (part.text ?? "") : JSON.stringify(part) } as const;
}
