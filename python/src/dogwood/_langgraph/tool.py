"""LangChain tools whose calls go through the gateway."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from langchain_core.callbacks import AsyncCallbackManagerForToolRun, CallbackManagerForToolRun
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import PrivateAttr

from dogwood._client import Client
from dogwood._flow import Flow, adrive, drive
from dogwood._langgraph.call import GraphCall
from dogwood._langgraph.function import Function
from dogwood._langgraph.output import Output
from dogwood._langgraph.task import Task


def describe(tool: BaseTool) -> dict[str, Any]:
    """Return what a model is shown of a tool, as MCP lists it."""
    schema = convert_to_openai_function(tool).get("parameters", {})
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": {"type": "object", "properties": {}, **schema},
    }


class GuardedTool(BaseTool):
    """A tool that runs a local function. If it has none, the gateway runs the tool on its upstream."""

    _client: Client = PrivateAttr()
    _function: Function | None = PrivateAttr(None)
    _injected: frozenset[str] = PrivateAttr(frozenset())

    @classmethod
    def of(cls, contract: dict[str, Any], client: Client, local: BaseTool | None = None) -> Self:
        schema = contract["inputSchema"]
        kept = ("return_direct", "tags", "metadata", "extras", "callbacks") if local else ()
        tool = cls(
            name=contract["name"],
            description=contract.get("description", ""),
            args_schema=schema,
            **{name: getattr(local, name) for name in kept},
        )
        tool._client = client
        if local:
            tool._function = Function(local)
            # If the contract declares an injected argument, it is sent to the gateway and checked like any other.
            tool._injected = tool._function.injected.difference(schema["properties"])
        return tool

    # ToolNode looks for injected arguments in the input schema and in the annotations of `func`. The model is
    # shown neither: it gets args_schema.

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        return self._function.tool.get_input_schema(config) if self._function else super().get_input_schema(config)

    @property
    def func(self) -> Callable[..., Any] | None:
        local = self._function and self._function.tool
        original = getattr(local, "func", None) or getattr(local, "coroutine", None)
        return functools.wraps(original)(lambda **arguments: self.invoke(arguments)) if original else None

    def _filter_injected_args(self, tool_input: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in tool_input.items() if name not in self._injected}

    def _to_args_and_kwargs(self, tool_input: str | dict[str, Any], tool_call_id: str | None) -> Any:
        """Pass the arguments on whole and unparsed, so that none is changed or is mistaken for `config`."""
        if isinstance(tool_input, str):
            if len(self.args) != 1:
                raise ValueError(f"give {self.name} its arguments as a dict")
            tool_input = dict.fromkeys(self.args, tool_input)
        return (tool_input, tool_call_id), {}

    def _run(
        self,
        given: dict[str, Any],
        tool_call_id: str | None,
        config: RunnableConfig,
        run_manager: CallbackManagerForToolRun | None = None,
    ) -> Any:
        if self._function and self._function.async_only:
            raise NotImplementedError(f"{self.name} is async: use ainvoke or astream")
        return drive(self._call(given, tool_call_id, config, run_manager))

    async def _arun(
        self,
        given: dict[str, Any],
        tool_call_id: str | None,
        config: RunnableConfig,
        run_manager: AsyncCallbackManagerForToolRun | None = None,
    ) -> Any:
        return await adrive(self._call(given, tool_call_id, config, run_manager))

    async def arun(self, *args: Any, **kwargs: Any) -> Any:
        task = Task.of(kwargs.get("config"))
        if task is None:
            return await super().arun(*args, **kwargs)
        with task.join():
            return await super().arun(*args, **kwargs)

    def _call(
        self, given: dict[str, Any], tool_call_id: str | None, config: RunnableConfig | None, run_manager: Any
    ) -> Flow[Any]:
        config = config or {}
        scope = self._client._scope(config.get("configurable", {}).get("thread_id"))
        task = Task.of(config)
        if task and not scope.session and not scope.trace:
            # Without a session, a call sees only the facts of its own trace, so a run's calls must share a trace.
            scope = replace(scope, trace=task.trace())
        arguments = self._filter_injected_args(given)
        injected = {name: value for name, value in given.items() if name not in arguments}
        call = GraphCall(self._client._gateway, scope, task, self.name, arguments, tool_call_id)
        output = Output(self.name, tool_call_id)
        function = self._function
        if function is None:
            return (yield from call.once(call.invoke, output.join))

        def run(checked: dict[str, Any]) -> Flow[Any]:
            returned = yield from function.run(checked, injected, tool_call_id, config, run_manager)
            returned = yield from function.finish(returned)
            content = output.split(returned, has_artifact=function.tool.response_format == "content_and_artifact")
            return (yield from function.finish(content))

        return (yield from call.once(lambda: call.run_here(run), output.join))
