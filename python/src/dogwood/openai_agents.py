"""The adapter for the OpenAI Agents SDK."""

import copy
import json
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from inspect import isawaitable
from typing import TYPE_CHECKING, Any

from dogwood._answer import Answer, Image, parts_of
from dogwood._call import Call, digest, refuse_dropped
from dogwood._client import Client
from dogwood._context import Scope, context, current
from dogwood._contracts import Folder, import_tools
from dogwood._extras import needing
from dogwood._flow import adrive, awaiting, drive

with needing("openai-agents"):
    import agents
    from agents import FunctionTool, RunContextWrapper, ToolOutputImage, ToolOutputText
    from agents.tool import ToolOriginType, get_function_tool_origin, set_function_tool_failure_error_function
    from agents.tool_context import ToolContext

__all__ = ["Runner", "tools", "wrap", "write_contracts"]

_NOT_AN_OBJECT = "Send the arguments as one JSON object."

# These settings of a wrapped tool carry over. Its output schema does not, since a refusal would not fit it.
_KEPT = (
    "is_enabled",
    "tool_input_guardrails",
    "tool_output_guardrails",
    "timeout_seconds",
    "timeout_behavior",
    "timeout_error_function",
    "defer_loading",
    "custom_data_extractor",
)


def wrap(tool: FunctionTool | Callable[..., Any], client: Client) -> FunctionTool:
    """Return a tool that asks the gateway, runs `tool` with the checked arguments, and returns the masked result.

    Its description and schema are those of the contract with the same name, if the gateway lists that now.
    """
    local = _as_tool(tool)
    if isinstance(getattr(local.on_invoke_tool, "__self__", None), _Guard):
        raise ValueError(f"{local.name} already goes through a gateway")
    if (origin := get_function_tool_origin(local)) and origin.type == ToolOriginType.AGENT_AS_TOOL:
        raise ValueError(f"{local.name} is an agent: wrap that agent's own tools")
    contract = drive(client._contracts_of([local.name])).get(local.name)
    # Left to itself, the tool would turn an exception into a result, and the gateway would record a success.
    raising = set_function_tool_failure_error_function(copy.copy(local), None)
    return _Guard(client, local.name, raising).tool(contract or _describe(local))


def tools(client: Client) -> list[FunctionTool]:
    """Return the caller's tools, which the gateway runs itself. Raises `GatewayError` if it does not list them."""
    return [_Guard(client, contract["name"], None).tool(contract) for contract in client.contracts()]


def write_contracts(
    tools: Iterable[FunctionTool | Callable[..., Any]],
    workspace: Folder = ".",
    *,
    read_only: Collection[str] = (),
    update: bool = False,
) -> dict[str, str]:
    """Write a contract for each tool, as `dogwood.write_contracts` does."""
    return import_tools([_describe(_as_tool(tool)) for tool in tools], workspace, read_only, update)


class Runner(agents.Runner):
    """The SDK's runner, which also makes each run one trace, and names its conversation as the session.

    The conversation is the run's `session`, else its `conversation_id`, else the `group_id` of its `run_config`.
    The SDK does not tell a tool any of these before it decides whether to pause.
    """

    if not TYPE_CHECKING:  # The signatures are the SDK's.

        @classmethod
        async def run(cls, *args, **options):
            with _conversation(options):
                return await super().run(*args, **options)

        @classmethod
        def run_sync(cls, *args, **options):
            with _conversation(options):
                return super().run_sync(*args, **options)

        @classmethod
        def run_streamed(cls, *args, **options):
            with _conversation(options):
                return super().run_streamed(*args, **options)


def _conversation(options: dict[str, Any]) -> AbstractContextManager[str]:
    config = options.get("run_config")
    group = config.get("group_id") if isinstance(config, dict) else getattr(config, "group_id", None)
    named = getattr(options.get("session"), "session_id", None) or options.get("conversation_id") or group
    return context(session=current(Scope(), named).session)


class _Guard:
    """The two questions that the SDK puts to a tool: whether to pause, and what a call returns."""

    def __init__(self, client: Client, name: str, local: FunctionTool | None) -> None:
        self._client, self._name, self._local = client, name, local

    def tool(self, contract: dict[str, Any]) -> FunctionTool:
        return FunctionTool(
            name=self._name,
            description=contract.get("description", ""),
            params_json_schema=contract["inputSchema"],
            strict_json_schema=False,  # Strict mode would make every optional argument required.
            on_invoke_tool=self.invoke,
            needs_approval=self.needs_approval,
            **{name: getattr(self._local, name) for name in _KEPT if self._local},
        )

    async def needs_approval(self, run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        call = Call(self._client._gateway, self._client._scope(), self._name, arguments)
        if await adrive(call.needs_approval()):
            return True
        own: Any = self._local.needs_approval if self._local else False
        own = own(run, arguments, call_id) if callable(own) else own
        return bool(await own if isawaitable(own) else own)

    async def invoke(self, run: ToolContext[Any], text: str) -> Any:
        try:
            arguments = json.loads(text.strip() or "{}")
        except ValueError:
            return _NOT_AN_OBJECT
        if not isinstance(arguments, dict):
            return _NOT_AN_OBJECT
        scope = self._client._scope()
        approved = run.is_tool_approved(self._name, run.tool_call_id) is True
        # A saved state may be resumed twice, and must then give the same id. Some providers reuse their own ids,
        # so the run's input and usage tell one call from a later one.
        place = run.tool_call_id, run.turn_input, run.usage.requests, run.usage.total_tokens
        request_id = digest(scope.session, arguments, *place) if approved else None
        call = Call(self._client._gateway, scope, self._name, arguments, request_id, approved=approved)
        local = self._local
        if local is None:
            return _output(await adrive(call.invoke()))

        async def run_function(checked: dict[str, Any]) -> Any:
            if not local.params_json_schema.get("additionalProperties"):
                refuse_dropped(checked, local.params_json_schema.get("properties", ()))
            return await local.on_invoke_tool(run, json.dumps(checked))

        return _output(await adrive(call.run_here(lambda checked: awaiting(run_function(checked)))))


def _as_tool(tool: FunctionTool | Callable[..., Any]) -> FunctionTool:
    return tool if isinstance(tool, FunctionTool) else agents.function_tool(tool, strict_mode=False)


def _describe(tool: FunctionTool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "inputSchema": tool.params_json_schema}


def _output(answer: Answer) -> str | list[ToolOutputText | ToolOutputImage]:
    if not (answer.ok and answer.content):
        return answer.text
    return [
        ToolOutputImage(image_url=f"data:{part.media_type};base64,{part.base64}")
        if isinstance(part, Image)
        else ToolOutputText(text=part)
        for part in parts_of(answer)
    ]
