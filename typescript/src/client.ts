import { setTimeout as sleep } from "node:timers/promises";

import { type Answer, type Contract, inDoubt, notRun, tooLate, withheld } from "./answer.ts";
import { GatewayError } from "./errors.ts";
import { Gateway } from "./gateway.ts";
import { outcomeOfError, outcomeOfResult, unreadable } from "./outcome.ts";
import { type Scope, within } from "./scope.ts";

export interface ClientOptions extends Scope {
  url?: string;
  /** How long an answer may take; 60 seconds by default. */
  timeoutMs?: number;
  /** Gets what a developer should know and the model is not told; `console.warn` by default. */
  warn?: (message: string) => void;
}

export interface CallOptions {
  /** The gateway runs a request id once, and answers a repeat with the stored result. */
  requestId?: string;
  /** A person has said yes to this call, after `needsApproval` or an earlier attempt asked. */
  approved?: boolean;
}

type Arguments = Record<string, unknown>;
type Permit = Answer & { run?: boolean; parameters?: Arguments };

/** A gateway and a caller. A refusal is an answer, as is a gateway that is down. */
export class Client {
  readonly warn: (message: string) => void;
  readonly #options: ClientOptions;
  readonly #gateway: Gateway;

  constructor(options: ClientOptions = {}) {
    this.#options = within({}, options);
    this.#gateway = new Gateway(options.url ?? "http://127.0.0.1:8484", options.timeoutMs ?? 60_000);
    this.warn = options.warn ?? console.warn;
  }

  /** Returns a client for one user, session or request. A value that is left out stays as it is in this one. */
  with(scope: Scope): Client {
    return new Client(within(this.#options, scope));
  }

  /** Returns the caller's tools. Throws a `GatewayError` if the gateway does not list them. */
  contracts(): Promise<Contract[]> {
    return this.#gateway.tools(this.#options);
  }

  /** Asks whether the call must wait for a person. Nothing runs, and the call is checked again when it is made. */
  async needsApproval(tool: string, args: Arguments): Promise<boolean> {
    const answer = await this.#or(tool, this.#send("/v1/ask", tool, args), () => notRun);
    return answer.code === "CONFIRMATION_REQUIRED";
  }

  /** Relays a person's no to the approval that waits for this call, if there is one. Nothing runs. */
  async reject(tool: string, args: Arguments): Promise<void> {
    if (!this.#options.approverToken) return;
    const answer = await this.#or(tool, this.#send("/v1/ask", tool, args), () => notRun);
    if (answer.code === "CONFIRMATION_REQUIRED") await this.#relay(tool, answer, "reject");
  }

  /** Has the gateway check the call and run its tool. */
  call(tool: string, args: Arguments = {}, options: CallOptions = {}): Promise<Answer> {
    return this.#or(tool, this.#confirmed("/v1/invoke", tool, args, options), (sent) => (sent ? inDoubt : notRun));
  }

  /** Has the gateway check the call, runs the function with what was checked, and has its outcome masked. */
  async run(
    tool: string,
    args: Arguments,
    run: (checked: Arguments) => unknown,
    options: CallOptions = {},
  ): Promise<Answer> {
    const permit: Permit = await this.#or(tool, this.#confirmed("/v1/authorize", tool, args, options), () => notRun);
    if (!permit.ok || permit.run !== true) return permit;
    let result: unknown;
    try {
      result = await run(permit.parameters ?? {});
    } catch (error) {
      return this.#or(tool, this.#report(tool, permit, outcomeOfError(error), true), () => withheld);
    }
    let outcome = unreadable;
    try {
      outcome = outcomeOfResult(result);
    } catch {
      this.warn(`dogwood: the result of ${tool} cannot be written as JSON`);
    }
    return this.#or(tool, this.#report(tool, permit, outcome, false), () => withheld);
  }

  async #report(tool: string, permit: Permit, outcome: string, failed: boolean): Promise<Answer> {
    const path = `/v1/calls/${encodeURIComponent(permit.call_id ?? "")}/result`;
    let answer = await this.#gateway.post(path, this.#options, outcome);
    // It may be too large. The call still waits for an outcome.
    if (answer.code === "INVALID_REQUEST") {
      answer = await this.#gateway.post(path, this.#options, failed ? outcomeOfError(answer.message) : unreadable);
    }
    if (answer.call_id) return answer;
    this.warn(`dogwood: ${tool} ran, but the gateway did not take its outcome: ${answer.message}`);
    return answer.code === "NOT_FOUND" ? tooLate : withheld;
  }

  /** Sends the call, and relays a person's yes to the approval that was waiting for it. */
  async #confirmed(route: string, tool: string, args: Arguments, options: CallOptions): Promise<Answer> {
    const requestId = options.requestId ?? crypto.randomUUID();
    const answer = await this.#send(route, tool, args, requestId);
    // Nobody has been asked about a new approval, so the yes was not for it.
    if (answer.code !== "CONFIRMATION_REQUIRED" || !options.approved || answer.approval_is_new) return answer;
    await this.#relay(tool, answer, "approve");
    // Even if that failed, the first answer may be out of date: an identical call may have used the approval.
    return this.#send(route, tool, args, requestId);
  }

  async #relay(tool: string, waiting: Answer, verb: "approve" | "reject"): Promise<void> {
    const problem = await this.#gateway.answerApproval(this.#options, waiting.approval_id ?? "", verb);
    if (problem !== undefined) this.warn(`dogwood: the answer did not settle ${tool}: ${problem}`);
  }

  async #send(route: string, tool: string, args: Arguments, requestId?: string): Promise<Answer> {
    const scope = this.#options;
    const body = JSON.stringify({
      tool_name: tool,
      parameters: args,
      session_id: scope.session,
      trace_id: scope.trace,
      request_id: requestId,
      context_tags: scope.tags,
    });
    for (;;) {
      const answer = await this.#gateway.post(route, scope, body);
      // An expired token is one such cause, which the model cannot mend.
      if (!answer.ok && !answer.call_id) this.warn(`dogwood: the gateway did not take ${tool}: ${answer.message}`);
      // An earlier attempt is still at this call. The contract's time-out ends the wait.
      if (answer.code !== "OUTCOME_UNKNOWN" || !answer.retryable) return answer;
      await sleep(250);
    }
  }

  /** Waits for the gateway's answer, and makes one up if it gives none. */
  async #or(tool: string, pending: Promise<Answer>, instead: (sent: boolean) => Answer): Promise<Answer> {
    try {
      return await pending;
    } catch (error) {
      if (!(error instanceof GatewayError)) throw error;
      this.warn(`dogwood: ${tool}: ${error.message}`);
      return { ...instead(error.sent) };
    }
  }
}
