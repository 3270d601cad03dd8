"""The client that an app makes once and shares."""

from collections.abc import Callable, Sequence
from typing import Any, Self

from langchain_core.tools import BaseTool
from langchain_core.tools import tool as as_tool

from dogwood._context import Scope, current, role_list
from dogwood._flow import Flow, adrive, drive
from dogwood._gateway import Gateway, GatewayError, logger
from dogwood._tool import GuardedTool, describe


class Client:
    """A gateway, and the identity of calls for which `dogwood.context` gives none.

    Give `token` for a gateway with `auth.jwt`, or `agent`, `user`, `tenant` and `roles` for a local one. Without
    `approver_token`, `Command(resume=True)` approves nothing. `timeout` is how many seconds an answer may take.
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

    def tools(self) -> list[BaseTool]:
        """Return the caller's tools, which the gateway runs itself. Raises `GatewayError` if it does not list them."""
        return drive(self._tools())

    async def atools(self) -> list[BaseTool]:
        """Like `tools`, without blocking the event loop."""
        return await adrive(self._tools())

    def _tools(self) -> Flow[list[BaseTool]]:
        contracts = yield from self._gateway.tools(current(self._defaults))
        return [GuardedTool.of(contract, self._gateway, self._defaults) for contract in contracts]

    def close(self) -> None:
        """Close the connections."""
        self._gateway.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"dogwood.Client({self._gateway.url!r})"


def wrap(tool: BaseTool | Callable[..., Any], client: Client) -> BaseTool:
    """Return a tool that asks the gateway, runs `tool` with the checked arguments, and returns the masked result.

    Its description and schema are those of the contract with the same name. If the gateway does not list that
    contract now, a warning is logged and the tool keeps its own; each call is checked all the same.
    """
    local = tool if isinstance(tool, BaseTool) else as_tool(tool, description=None if tool.__doc__ else tool.__name__)
    if isinstance(local, GuardedTool):
        raise ValueError(f"{local.name} already goes through a gateway")
    try:
        listed = drive(client._gateway.tools(current(client._defaults)))
        contract = next((c for c in listed if c["name"] == local.name), None)
        cause = "the gateway lists no such tool for this caller; it needs a contract and a permit"
    except GatewayError as error:
        contract, cause = None, str(error)
    if contract is None:
        logger.warning("%s keeps its own description and schema: %s", local.name, cause)
    return GuardedTool.of(contract or describe(local), client._gateway, client._defaults, local)
