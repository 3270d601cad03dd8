"""The adapter for LangGraph and LangChain."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from dogwood._client import Client
from dogwood._contracts import Folder, import_tools
from dogwood._extras import needing
from dogwood._flow import drive

with needing("langgraph"):
    from langchain_core.tools import BaseTool
    from langchain_core.tools import tool as as_tool

    from dogwood._langgraph.callbacks import CallbackHandler
    from dogwood._langgraph.resume import Confirmation
    from dogwood._langgraph.tool import GuardedTool, describe

__all__ = ["CallbackHandler", "Confirmation", "GuardedTool", "wrap", "write_contracts"]


def wrap(tool: BaseTool | Callable[..., Any], client: Client) -> BaseTool:
    """Return a tool that asks the gateway, runs `tool` with the checked arguments, and returns the masked result.

    Its description and schema are those of the contract with the same name. If the gateway does not list that
    contract now, a warning is logged and the tool keeps its own; each call is checked all the same.
    """
    local = tool if isinstance(tool, BaseTool) else as_tool(tool, description=None if tool.__doc__ else tool.__name__)
    if isinstance(local, GuardedTool):
        raise ValueError(f"{local.name} already goes through a gateway")
    contract = drive(client._contracts_of([local.name])).get(local.name)
    return GuardedTool.of(contract or describe(local), client, local)


def write_contracts(
    tools: Iterable[BaseTool | Callable[..., Any]],
    workspace: Folder = ".",
    *,
    read_only: Collection[str] = (),
    update: bool = False,
) -> dict[str, str]:
    """Write a contract for each tool under the workspace's `contracts/`, and return each tool's status.

    A tool has `permission: write`, and so needs confirmation, unless `read_only` names it. Existing contracts are
    left alone without `update`.
    """
    listed = [describe(tool if isinstance(tool, BaseTool) else as_tool(tool)) for tool in tools]
    return import_tools(listed, workspace, read_only, update)
