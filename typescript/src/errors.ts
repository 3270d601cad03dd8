/** The gateway could not be reached, or would not list its tools. */
export class GatewayError extends Error {
  override name = "GatewayError";
  /** False if the request certainly did not reach the gateway. */
  readonly sent: boolean;

  constructor(message: string, sent = true) {
    super(message);
    this.sent = sent;
  }
}

type ErrorType = "param_invalid" | "rate_limited" | "permission" | "service_down" | "unknown";

/**
 * Thrown by a wrapped function to say that it certainly did not act. The gateway then gives back the call's
 * totals and approval. After any other error they stay spent.
 */
export class Refused extends Error {
  override name = "Refused";
  readonly errorType: ErrorType;

  constructor(message: string, errorType: ErrorType = "unknown") {
    super(message);
    this.errorType = errorType;
  }
}
