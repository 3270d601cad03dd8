"""The client that an app makes once and shares."""

from collections.abc import Sequence
from typing import Self

from langchain_core.tools import BaseTool

from dogwood._context import Scope, current, role_list
from dogwood._flow import Flow, adrive, drive
from dogwood._gateway import Gateway
from dogwood._tool import GuardedTool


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
