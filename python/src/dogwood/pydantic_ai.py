"""The adapter for Pydantic AI."""

import base64
import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from inspect import isawaitable
from typing import Any

from pydantic import ValidationError
from pydantic_core import SchemaValidator, core_schema

from dogwood._answer import Answer, Image, parts_of
from dogwood._call import Call, digest, refuse_dropped
from dogwood._client import Client
from dogwood._contracts import Folder, import_tools
from dogwood._errors import Refused, invalid_arguments
from dogwood._extras import needing
from dogwood._flow import adrive, awaiting

with needing("pydantic-ai"):
    from pydantic_ai import (
        AbstractToolset,
        ApprovalRequired,
        BinaryContent,
        FunctionToolset,
        ModelResponse,
        ModelRetry,
        RunContext,
        Tool,
        ToolDefinition,
        ToolFailed,
        ToolReturn,
        ToolReturnPart,
        ToolsetTool,
        UserError,
        WrapperToolset,
    )

__all__ = ["tools", "wrap", "write_contracts"]

# The gateway judges the arguments as the model sent them. A function's own types read them afterwards.
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema(core_schema.str_schema()))


def wrap(
    toolset: AbstractToolset[Any] | Sequence[Tool[Any] | Callable[..., Any]], client: Client
) -> AbstractToolset[Any]:
    """Return a toolset whose calls ask the gateway, run with the checked arguments, and return the masked result.

    Each tool has the description and schema of the contract with the same name, if the gateway lists that.
    """
    if isinstance(toolset, _Wrapped | _Served):
        raise ValueError("this toolset already goes through a gateway")
    return _Wrapped(toolset if isinstance(toolset, AbstractToolset) else FunctionToolset(toolset), client)


def tools(client: Client) -> AbstractToolset[Any]:
    """Return the caller's tools, which the gateway runs itself. A run raises `GatewayError` if it lists none."""
    return _Served(client)


def write_contracts(
    tools: Iterable[Tool[Any] | Callable[..., Any]],
    workspace: Folder = ".",
    *,
    read_only: Collection[str] = (),
    update: bool = False,
) -> dict[str, str]:
    """Write a contract for each tool, as `dogwood.write_contracts` does."""
    defined = [(tool if isinstance(tool, Tool) else Tool(tool)).tool_def for tool in tools]
    listed = [{"name": d.name, "description": d.description, "inputSchema": d.parameters_json_schema} for d in defined]
    return import_tools(listed, workspace, read_only, update)


class _Call(Call):
    model_errors = (ModelRetry, ToolFailed)
    pauses = (ApprovalRequired,)


def _call(client: Client, name: str, arguments: dict[str, Any], run: RunContext[Any]) -> Call:
    scope = client._scope(run.conversation_id)
    scope = replace(scope, trace=scope.trace or run.run_id)
    # Some providers reuse their ids. The time of the model's response tells its calls from later ones, and is saved.
    made = next((m.timestamp.timestamp() for m in reversed(run.messages) if isinstance(m, ModelResponse)), None)
    request_id = digest(scope.session, made, run.tool_call_id, arguments) if made else None
    return _Call(client._gateway, scope, name, arguments, request_id, approved=run.tool_call_approved)


async def _relay_rejections(client: Client, names: Collection[str], run: RunContext[Any]) -> None:
    """Relay each no to the model's last calls. A toolset is not called for those, and finds them in the messages."""
    denied: set[str] = set()
    for message in reversed(run.messages):
        if isinstance(message, ModelResponse):
            calls = [call for call in message.tool_calls if call.tool_name in names]
            break
        denied |= {p.tool_call_id for p in message.parts if isinstance(p, ToolReturnPart) and p.outcome == "denied"}
    else:
        return
    if not denied:
        return
    # Identical calls share one approval, which a no to only one of them must leave for the others.
    wanted = [(call.tool_name, call.args_as_dict()) for call in calls if call.tool_call_id not in denied]
    for call in calls:
        if (call.tool_name, call.args_as_dict()) not in wanted:
            await adrive(_call(client, call.tool_name, call.args_as_dict(), run).reject())


def _output(answer: Answer) -> Any:
    if answer.code == "CONFIRMATION_REQUIRED":
        raise ApprovalRequired({"approval_id": answer.approval_id})
    if not answer.ok:
        raise ToolFailed(answer.message)
    if answer.content:
        return [
            BinaryContent(base64.b64decode(part.base64), media_type=part.media_type)
            if isinstance(part, Image)
            else part
            for part in parts_of(answer)
        ]
    return answer.text if answer.message else answer.result


def _shown(definition: ToolDefinition, contract: dict[str, Any] | None) -> ToolDefinition:
    if contract is None:
        return definition
    schema = contract["inputSchema"]
    return replace(definition, description=contract.get("description"), parameters_json_schema=schema, strict=False)


@dataclass
class _Served(AbstractToolset[Any]):
    client: Client

    @property
    def id(self) -> str:
        return "dogwood"

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        listed = await adrive(self.client._gateway.tools(self.client._scope(ctx.conversation_id)))
        await _relay_rejections(self.client, [contract["name"] for contract in listed], ctx)
        return {
            contract["name"]: ToolsetTool(
                toolset=self,
                tool_def=_shown(ToolDefinition(name=contract["name"]), contract),
                max_retries=ctx.max_retries,
                args_validator=_ANY_OBJECT,
            )
            for contract in listed
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        return _output(await adrive(_call(self.client, name, tool_args, ctx).invoke()))


@dataclass(kw_only=True)
class _WrappedTool(ToolsetTool[Any]):
    local: ToolsetTool[Any]


@dataclass
class _Wrapped(WrapperToolset[Any]):
    client: Client

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        local = await super().get_tools(ctx)
        if external := [name for name, tool in local.items() if tool.tool_def.kind == "external"]:
            raise UserError(f"{external[0]} runs outside the agent, where the gateway cannot check it")
        await _relay_rejections(self.client, local, ctx)
        contracts = await adrive(self.client._contracts_of(local, ctx.conversation_id))
        return {
            name: _WrappedTool(
                toolset=self,
                tool_def=_shown(tool.tool_def, contracts.get(name)),
                max_retries=tool.max_retries,
                args_validator=_ANY_OBJECT,
                local=tool,
            )
            for name, tool in local.items()
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        assert isinstance(tool, _WrappedTool)
        returned: Any = None

        async def run_function(checked: dict[str, Any]) -> Any:
            nonlocal returned
            returned = await self.wrapped.call_tool(name, await _typed(checked, tool.local, ctx), ctx, tool.local)
            if not isinstance(returned, ToolReturn):
                return returned
            # The model reads a ToolReturn's content too, so that is masked with the result.
            return returned.return_value if returned.content is None else [returned.return_value, returned.content]

        call = _call(self.client, name, tool_args, ctx)
        output = _output(await adrive(call.run_here(lambda checked: awaiting(run_function(checked)))))
        return replace(returned, return_value=output, content=None) if isinstance(returned, ToolReturn) else output


async def _typed(checked: dict[str, Any], tool: ToolsetTool[Any], run: RunContext[Any]) -> dict[str, Any]:
    """Validate the arguments as Pydantic AI would have, had the tool not been wrapped."""
    schema = tool.tool_def.parameters_json_schema
    if not schema.get("additionalProperties"):
        declared = schema.get("properties", {})
        refuse_dropped(checked, declared)
        checked = {name: value for name, value in checked.items() if name in declared}
    try:
        typed: dict[str, Any] = tool.args_validator.validate_json(json.dumps(checked), context=run.validation_context)
        if tool.args_validator_func and isawaitable(validating := tool.args_validator_func(run, **typed)):
            await validating
    except ValidationError as error:
        raise invalid_arguments(error) from None
    except (ModelRetry, ToolFailed) as error:
        raise Refused(error.message, "param_invalid") from None
    return typed
