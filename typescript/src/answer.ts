export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A part of an MCP tool's result. */
export interface Part {
  type: string;
  text?: string;
  data?: string;
  mimeType?: string;
}

/** How a call ended. The fields are those of the HTTP API. */
export interface Answer {
  ok: boolean;
  code: string;
  /** For the model: the fix after a refusal, or a notice about the result. */
  message: string;
  retryable?: boolean;
  truncated?: boolean;
  notices?: string[];
  /** The tool's result, masked. */
  result?: Json;
  content?: Part[];
  trace_id?: string;
  call_id?: string;
  approval_id?: string;
  approval_is_new?: boolean;
}

/** A tool as MCP lists it. */
export interface Contract {
  name: string;
  description?: string;
  inputSchema: Record<string, unknown>;
}

/** These answers are made here, when the gateway gives none. */
export const notRun: Answer = {
  ok: false,
  code: "UNAVAILABLE",
  message: "Try again later: this call could not be checked, so it did not run.",
  retryable: true,
};
export const inDoubt: Answer = {
  ok: false,
  code: "OUTCOME_UNKNOWN",
  message: "Check whether the call took effect before you send it again: no answer came.",
};
export const withheld: Answer = {
  ok: false,
  code: "OUTCOME_UNKNOWN",
  message: "Do not send this call again: it ran, but its outcome could not be checked, and is not shown.",
};
export const tooLate: Answer = {
  ok: false,
  code: "TIMEOUT",
  message: "Check whether the call took effect before you send it again: it ended too late for its result to count.",
};
