"""The client that an app makes once and shares."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Self

from dogwood._answer import Answer
from dogwood._call import Call
from dogwood._context import Scope, current, role_list
from dogwood._flow import Flow, adrive, drive
from dogwood._gateway import Gateway, GatewayError, logger

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


class Client:
    """A gateway, and the identity of calls for which `dogwood.context` gives none.

    Give `token` for a gateway with `auth.jwt`, or `agent`, `user`, `tenant` and `roles` for a local one. Without
    `approver_token`, a yes in the app approves nothing. `timeout` is how many seconds an answer may take.
    Threads and event loops can share one client.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8484",
        *,
        token: str | None = None,
        approver_token: str | None = None,
        agent: str | None = None,
        user: str | None = None,
        tenant: str | None = None,
        roles: Sequence[str] | None = None,
        timeout: float = 60.0,
    ) -> None:
        self._defaults = Scope(
            token=token, approver_token=approver_token, agent=agent, user=user, tenant=tenant, roles=role_list(roles)
        )
        self._gateway = Gateway(url, timeout)

    def call(self, tool: str, arguments: dict[str, Any] | None = None, *, request_id: str | None = None) -> Answer:
        """Have the gateway check a call and run its tool. A refusal is an answer, as is a gateway that is down."""
        return drive(Call(self._gateway, self._scope(), tool, arguments or {}, request_id).invoke())

    async def acall(
        self, tool: str, arguments: dict[str, Any] | None = None, *, request_id: str | None = None
    ) -> Answer:
        """Like `call`, without blocking the event loop."""
        return await adrive(Call(self._gateway, self._scope(), tool, arguments or {}, request_id).invoke())

    def contracts(self) -> list[dict[str, Any]]:
        """Return the caller's tools as MCP lists them. Raises `GatewayError` if the gateway does not list them."""
        return drive(self._gateway.tools(self._scope()))

    def tools(self) -> "list[BaseTool]":
        """Return the caller's tools for LangGraph, which the gateway runs itself. Raises as `contracts` does."""
        return drive(self._tools())

    async def atools(self) -> "list[BaseTool]":
        """Like `tools`, without blocking the event loop."""
        return await adrive(self._tools())

    def _tools(self) -> "Flow[list[BaseTool]]":
        from dogwood._langgraph import GuardedTool

        return [GuardedTool.of(contract, self) for contract in (yield from self._gateway.tools(self._scope()))]

    def _scope(self, conversation: object = None) -> Scope:
        return current(self._defaults, conversation)

    def _contracts_of(self, names: Collection[str], conversation: object = None) -> Flow[dict[str, dict[str, Any]]]:
        """Return the contracts of local tools by name, and log those that the gateway does not list now."""
        try:
            listed = {each["name"]: each for each in (yield from self._gateway.tools(self._scope(conversation)))}
            cause = "the gateway lists no such tool for this caller; it needs a contract and a permit"
        except GatewayError as error:
            listed, cause = {}, str(error)
        for name in names:
            if name not in listed:
                logger.warning("%s keeps its own description and schema: %s", name, cause)
        return listed

    def close(self) -> None:
        """Close the connections."""
        self._gateway.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"dogwood.Client({self._gateway.url!r})"
