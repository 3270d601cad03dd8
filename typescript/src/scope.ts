/** Who is calling, and in which session and trace. */
export interface Scope {
  /** The caller's JWT, for a gateway with `auth.jwt`. A local gateway takes `agent`, `user`, `tenant` and `roles`. */
  token?: string;
  /** Relays a person's answer. Without it, a yes in the app approves nothing. */
  approverToken?: string;
  agent?: string;
  user?: string;
  tenant?: string;
  roles?: readonly string[];
  /** The conversation. Facts, totals and approvals are kept by it. */
  session?: string;
  /** One request of the user's, within which budgets count. */
  trace?: string;
  traceparent?: string;
  tags?: Record<string, string>;
}

/** Returns the outer scope with the inner one's values over it. A token replaces the person whom the outer one names. */
export function within(outer: Scope, inner: Scope): Scope {
  const given = Object.entries(inner).filter(([, value]) => value !== undefined);
  const person = inner.token ? { user: undefined, tenant: undefined, roles: undefined } : {};
  const scope: Scope = { ...outer, ...person, ...Object.fromEntries(given) };
  for (const name of ["token", "approverToken"] as const) {
    if (/[^!-~]/.test(scope[name] ?? "")) {
      throw new TypeError(`${name} must be the bare token: no 'Bearer ', spaces or line breaks`);
    }
  }
  for (const id of [scope.agent, scope.user, scope.tenant, ...(scope.roles ?? [])]) {
    // HTTP drops the spaces around a header, which would turn one user into another.
    if (id !== undefined && (/\p{Cc}/u.test(id) || id !== id.trim())) {
      throw new TypeError(`${JSON.stringify(id)} cannot be an id: use text with no control characters or outer spaces`);
    }
  }
  if (scope.roles?.some((role) => role.includes(","))) {
    throw new TypeError("a role cannot hold a comma: give roles as a list");
  }
  if (scope.token && (scope.user || scope.tenant || scope.roles?.length)) {
    throw new TypeError("the token alone says who calls: give a token, or user, tenant and roles, but not both");
  }
  return scope;
}

export function headersOf(scope: Scope): Record<string, string | undefined> {
  if (scope.token) return { Authorization: `Bearer ${scope.token}`, Traceparent: scope.traceparent };
  return {
    "X-Dogwood-Agent": scope.agent,
    "X-Dogwood-User": scope.user,
    "X-Dogwood-Tenant": scope.tenant,
    "X-Dogwood-Roles": scope.roles?.join(","),
    Traceparent: scope.traceparent,
  };
}
