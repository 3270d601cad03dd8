"""The adapter for the OpenAI Agents SDK."""

import copy
import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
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
    from agents import FunctionTool, RunContextWrapper, ToolApprovalItem, ToolOutputImage, ToolOutputText
    from agents.tool import ToolOriginType, get_function_tool_origin, set_function_tool_failure_error_function
    from agents.tool_context import ToolContext

__all__ = ["Runner", "tools", "wrap", "write_contracts"]

_NOT_AN_OBJECT = "Send the arguments as one JSON object."
_ASK_AGAIN = "Send this call again, so that a person is asked. It did not run: it has no approval, or that has expired."

# The calls at which a resumed run had paused, each with whether its tool has looked for a no to it.
_paused: ContextVar[dict[ToolApprovalItem, bool]] = ContextVar("dogwood_paused")

# These settings of a wrapped tool carry over. Its output schema does not, since a refusal would not fit it.
_KEPT = (
    "tool_input_guardrails",
    "tool_output_guardrails",
    "timeout_seconds",
    "timeout_behavior",
    "timeout_error_function",
    "defer_loading",
    "allowed_callers",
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
    The SDK does not tell a tool any of these before it decides whether to pause, nor which of its calls were rejected.
    """

    if not TYPE_CHECKING:  # The signatures are the SDK's.

        @classmethod
        async def run(cls, starting_agent, input, **options):
            with _conversation(input, options):
                return await super().run(starting_agent, input, **options)

        @classmethod
        def run_sync(cls, starting_agent, input, *args, **options):
            with _conversation(input, options):
                return super().run_sync(starting_agent, input, *args, **options)

        @classmethod
        def run_streamed(cls, starting_agent, input, *args, **options):
            with _conversation(input, options):
                return super().run_streamed(starting_agent, input, *args, **options)


@contextmanager
def _conversation(given: object, options: dict[str, Any]) -> Iterator[None]:
    config = options.get("run_config")
    group = config.get("group_id") if isinstance(config, dict) else getattr(config, "group_id", None)
    # A resumed run goes on in its saved conversation, which the SDK does not expose.
    conversation = options.get("conversation_id") or getattr(given, "_conversation_id", None)
    named = getattr(options.get("session"), "session_id", None) or conversation or group
    paused = given.get_interruptions() if isinstance(given, agents.RunState) else []
    previous = _paused.set(dict.fromkeys(paused, False))
    try:
        with context(session=current(Scope(), named).session):
            yield
    finally:
        _paused.reset(previous)


class _Guard:
    """The questions that the SDK puts to a tool: whether to offer it, whether to pause, and what a call returns."""

    def __init__(self, client: Client, name: str, local: FunctionTool | None) -> None:
        self._client, self._name, self._local = client, name, local

    def tool(self, contract: dict[str, Any]) -> FunctionTool:
        return FunctionTool(
            name=self._name,
            description=contract.get("description", ""),
            params_json_schema=contract["inputSchema"],
            strict_json_schema=False,  # Strict mode would make every optional argument required.
            on_invoke_tool=self.invoke,
            is_enabled=self.is_enabled,
            needs_approval=self.needs_approval,
            **{name: getattr(self._local, name) for name in _KEPT if self._local},
        )

    async def is_enabled(self, run: RunContextWrapper[Any], agent: agents.AgentBase[Any]) -> bool:
        # The SDK does not call a rejected tool. This is the one question that it still asks before the next turn.
        await self._relay_rejections(run, agent)
        return self._local is None or await _holds(self._local.is_enabled, run, agent)

    async def _relay_rejections(self, run: RunContextWrapper[Any], agent: agents.AgentBase[Any]) -> None:
        seen = _paused.get({})
        own = [item for item in self._paused_calls(agent) if not seen[item]]
        seen.update(dict.fromkeys(own, True))
        answers = [(_parse(item.arguments), _answer(run, item)) for item in own]
        # Identical calls share one approval, which a no to only one of them must leave for the others.
        wanted = [arguments for arguments, answer in answers if answer is not False]
        for arguments, _ in answers:
            if arguments is not None and arguments not in wanted:
                await adrive(Call(self._client._gateway, self._client._scope(), self._name, arguments).reject())

    def _paused_calls(self, agent: agents.AgentBase[Any] | None) -> list[ToolApprovalItem]:
        return [item for item in _paused.get({}) if agent and (item.agent.name, item.name) == (agent.name, self._name)]

    def _is_approved(self, run: ToolContext[Any]) -> bool:
        for item in self._paused_calls(run.agent):
            if item.call_id == run.tool_call_id:
                return _answer(run, item) is True
        # The yes may be for all of the tool's calls, or the runner may be the SDK's own.
        return run.is_tool_approved(run.qualified_tool_name, run.tool_call_id) is True

    async def needs_approval(self, run: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        call = Call(self._client._gateway, self._client._scope(), self._name, arguments)
        if await adrive(call.needs_approval()):
            return True
        return self._local is not None and await _holds(self._local.needs_approval, run, arguments, call_id)

    async def invoke(self, run: ToolContext[Any], text: str) -> Any:
        if (arguments := _parse(text)) is None:
            return _NOT_AN_OBJECT
        scope = self._client._scope()
        approved = self._is_approved(run)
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


def _answer(run: RunContextWrapper[Any], call: ToolApprovalItem) -> bool | None:
    """Return a person's yes or no to a call. Asking by the tool's name would miss a deferred tool."""
    return run.get_approval_status(call.name or "", call.call_id or "", existing_pending=call)


async def _holds(setting: Any, *arguments: object) -> bool:
    """Evaluate a tool's setting, which is a bool or a function that returns one, perhaps asynchronously."""
    value = setting(*arguments) if callable(setting) else setting
    return bool(await value if isawaitable(value) else value)


def _parse(text: str | None) -> dict[str, Any] | None:
    try:
        arguments = json.loads((text or "").strip() or "{}")
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None


def _as_tool(tool: FunctionTool | Callable[..., Any]) -> FunctionTool:
    return tool if isinstance(tool, FunctionTool) else agents.function_tool(tool, strict_mode=False)


def _describe(tool: FunctionTool) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "inputSchema": tool.params_json_schema}


def _output(answer: Answer) -> str | list[ToolOutputText | ToolOutputImage]:
    if answer.approval_is_new:  # The SDK can no longer pause for this call, so the model would wait in vain.
        return _ASK_AGAIN
    if not (answer.ok and answer.content):
        return answer.text
    return [
        ToolOutputImage(image_url=f"data:{part.media_type};base64,{part.base64}")
        if isinstance(part, Image)
        else ToolOutputText(text=part)
        for part in parts_of(answer)
    ]
