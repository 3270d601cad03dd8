import type { Answer, Contract } from "./answer.ts";
import { GatewayError } from "./errors.ts";
import { headersOf, type Scope } from "./scope.ts";

const notSent = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

/** The gateway's HTTP API. It holds no identity: each request brings its own. */
export class Gateway {
  readonly #url: string;
  readonly #timeoutMs: number;

  constructor(url: string, timeoutMs: number) {
    const parsed = URL.parse(url);
    if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.href !== parsed.origin + parsed.pathname) {
      throw new TypeError("url must be like http://127.0.0.1:8484, with no password or query");
    }
    this.#url = parsed.href.replace(/\/+$/, "");
    this.#timeoutMs = timeoutMs;
  }

  async tools(scope: Scope): Promise<Contract[]> {
    const query = scope.session ? `?session_id=${encodeURIComponent(scope.session)}` : "";
    const body = await this.#request(`/v1/tools${query}`, headersOf(scope));
    if (!Array.isArray(body.tools)) {
      throw new GatewayError(`the gateway at ${this.#url} did not list its tools: ${String(body.message)}`);
    }
    // Some providers refuse a schema that has no properties.
    return (body.tools as Contract[]).map((tool) => ({
      ...tool,
      inputSchema: { properties: {}, ...tool.inputSchema },
    }));
  }

  async post(path: string, scope: Scope, body: string): Promise<Answer> {
    const answer = await this.#request(path, headersOf(scope), body);
    if (typeof answer.code !== "string" || typeof answer.ok !== "boolean") {
      throw new GatewayError(`what answers at ${this.#url} is not a Dogwood gateway`);
    }
    return answer as unknown as Answer;
  }

  /** Relays a person's answer. Returns why that failed, or nothing. */
  async answerApproval(scope: Scope, id: string, verb: "approve" | "reject"): Promise<string | undefined> {
    if (!scope.approverToken) return "this app has no approverToken";
    const headers = { Authorization: `Bearer ${scope.approverToken}`, "X-Dogwood-User": scope.user };
    try {
      const answer = await this.#request(`/v1/approvals/${encodeURIComponent(id)}/${verb}`, headers, "{}");
      return answer.id === id ? undefined : String(answer.message);
    } catch (error) {
      return String(error);
    }
  }

  async #request(path: string, given: Record<string, string | undefined>, body?: string) {
    const headers = new Headers({ "Content-Type": "application/json" });
    for (const [name, value] of Object.entries(given)) {
      // fetch sends each character as one byte, and the gateway reads UTF-8.
      if (value) headers.set(name, Buffer.from(value).toString("latin1"));
    }
    let answer: unknown;
    try {
      const response = await fetch(this.#url + path, {
        method: body === undefined ? "GET" : "POST",
        headers,
        body,
        redirect: "error",
        signal: AbortSignal.timeout(this.#timeoutMs),
      });
      answer = await response.json();
    } catch (error) {
      // Only its kind is told, since such an error may quote a header.
      const { name, cause } = error as { name: string; cause?: { code?: string } };
      const kind = cause?.code ?? name;
      throw new GatewayError(`no answer from the gateway at ${this.#url}: ${kind}`, !notSent.has(kind));
    }
    if (typeof answer !== "object" || answer === null) {
      throw new GatewayError(`what answers at ${this.#url} is not a Dogwood gateway`);
    }
    return answer as Record<string, unknown>;
  }
}
