import { Refused } from "./errors.ts";

export const unreadable = '{"unreadable": true}';

/** Writes what a function returned as JSON, with each value under its name, where the gateway's masks look for it. */
export function outcomeOfResult(result: unknown): string {
  return JSON.stringify({ result: result ?? null }, (_name, value: unknown) => {
    if (value instanceof Map) return Object.fromEntries(value) as unknown;
    if (value instanceof Set) return [...value] as unknown[];
    if (typeof value === "bigint" || value instanceof Error) return String(value);
    // JSON.stringify would write these as {} or leave them out, and the model would take that for the result.
    if (value instanceof Promise || value instanceof Response || typeof value === "function") {
      throw new TypeError("it has no JSON form");
    }
    return typeof value === "string" ? value.toWellFormed() : value;
  });
}

export function outcomeOfError(error: unknown): string {
  if (error instanceof Refused) {
    const refusal = { message: error.message.toWellFormed(), error_type: error.errorType, refused: true };
    return JSON.stringify({ error: refusal });
  }
  // A thrown value that is no Error is not quoted, since its text may show fields apart from their names.
  const text = error instanceof Error || typeof error === "string" ? String(error) : "the tool failed";
  return JSON.stringify({ error: text.toWellFormed() });
}
