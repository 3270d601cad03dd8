"""Who is calling, and in which session and trace."""

import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

_TOKEN = re.compile(r"[!-~]*")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_TRACEPARENT = re.compile(r"00-(?!0{32})([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")


@dataclass(frozen=True)
class Scope:
    """The identity, session and trace that a client or a `context` block sets. None inherits the outer value."""

    token: str | None = field(default=None, repr=False)
    approver_token: str | None = field(default=None, repr=False)
    agent: str | None = None
    user: str | None = None
    tenant: str | None = None
    roles: tuple[str, ...] | None = None
    session: str | None = None
    trace: str | None = None
    traceparent: str | None = None
    tags: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        for name in ("token", "approver_token"):
            if not _TOKEN.fullmatch(getattr(self, name) or ""):
                raise ValueError(f"{name} must be the bare token: no 'Bearer ', spaces or line breaks")
        for text in (self.agent, self.user, self.tenant, *(self.roles or ())):
            # HTTP drops the spaces around a header, which would turn one user into another.
            if text is not None and (not isinstance(text, str) or _CONTROL.search(text) or text != text.strip()):
                raise ValueError(f"{text!r} cannot be an id: use text with no control characters or outer spaces")
        if any("," in role for role in self.roles or ()):
            raise ValueError("a role cannot hold a comma: give roles as a list")
        if self.token and self._names_a_person():
            raise ValueError("the token alone says who calls: give a token, or user, tenant and roles, but not both")

    def _names_a_person(self) -> bool:
        return bool(self.user or self.tenant or self.roles)

    def within(self, outer: "Scope") -> "Scope":
        given = {name: value for name, value in vars(self).items() if value is not None}
        if self.token:
            given.update(user=None, tenant=None, roles=None)
        return replace(outer, **given)

    def headers(self) -> dict[str, str | None]:
        if self.token:
            return {"Authorization": f"Bearer {self.token}", "Traceparent": self.traceparent}
        return {
            "X-Dogwood-Agent": self.agent,
            "X-Dogwood-User": self.user,
            "X-Dogwood-Tenant": self.tenant,
            "X-Dogwood-Roles": ",".join(self.roles or ()),
            "Traceparent": self.traceparent,
        }


def role_list(roles: Sequence[str] | None) -> tuple[str, ...] | None:
    if roles is None:
        return None
    return (roles,) if isinstance(roles, str) else tuple(roles)


_current: ContextVar[Scope | None] = ContextVar("dogwood_scope", default=None)


def current(defaults: Scope, conversation: object = None) -> Scope:
    """Return the scope of a call that is made now, in a framework's conversation."""
    inner = _current.get()
    scope = inner.within(defaults) if inner else defaults
    if scope.session is None and conversation is not None:
        return replace(scope, session=str(conversation))
    return scope


@contextmanager
def context(
    *,
    token: str | None = None,
    approver_token: str | None = None,
    agent: str | None = None,
    user: str | None = None,
    tenant: str | None = None,
    roles: Sequence[str] | None = None,
    session: str | None = None,
    trace: str | None = None,
    traceparent: str | None = None,
    tags: Mapping[str, str] | None = None,
) -> Iterator[str]:
    """Set the identity, session and trace of the calls in this block, and yield the trace's id.

    A value that is left out comes from the block around this one, and then from the client. The session defaults
    to the framework's conversation. The trace defaults to the one in `traceparent`, the outer block's, or a new one.
    """
    outer = _current.get() or Scope()
    parent = _TRACEPARENT.fullmatch(traceparent or "")
    trace = trace or (parent[1] if parent else outer.trace) or uuid.uuid4().hex
    scope = Scope(
        token=token,
        approver_token=approver_token,
        agent=agent,
        user=user,
        tenant=tenant,
        roles=role_list(roles),
        session=session,
        trace=trace,
        traceparent=parent[0] if parent else None,
        tags=None if tags is None else dict(tags),
    )
    previous = _current.set(scope.within(outer))
    try:
        yield trace
    finally:
        _current.reset(previous)
