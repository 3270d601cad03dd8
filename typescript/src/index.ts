export type { Answer, Contract } from "./answer.ts";
export { type CallOptions, Client, type ClientOptions } from "./client.ts";
export { GatewayError, Refused } from "./errors.ts";
export type { Scope } from "./scope.ts";
