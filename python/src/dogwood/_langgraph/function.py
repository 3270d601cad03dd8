"""Runs the function inside a LangChain tool.

The tool's own `invoke` is not used: it would show the unmasked result to callbacks and streams, and could turn an
exception into a result.
"""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from functools import partial
from typing import Any, get_args, get_origin, get_type_hints

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, Tool, ToolException
from langchain_core.tools.base import get_all_basemodel_annotations
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, ValidationError

from dogwood._call import refuse_dropped
from dogwood._errors import Refused, invalid_arguments
from dogwood._flow import Flow, either
from dogwood._result import drain


class Function:
    """A local tool, with what is known of its signature."""

    def __init__(self, tool: BaseTool) -> None:
        self.tool = tool
        self.injected = _injected_names(tool)
        self.async_only = isinstance(tool, StructuredTool | Tool) and tool.func is None
        self._sync_extras = _FrameworkArgs(tool._run)
        self._async_extras = self._sync_extras if type(tool)._arun is BaseTool._arun else _FrameworkArgs(tool._arun)
        schema = tool.args_schema
        declared = schema.model_fields if isinstance(schema, type) and issubclass(schema, BaseModel) else {}
        self._aliases = {field.alias for field in declared.values()}

    def run(
        self, checked: dict[str, Any], injected: dict[str, Any], call_id: str | None, config: RunnableConfig, run: Any
    ) -> Flow[Any]:
        try:
            args, kwargs = self.tool._to_args_and_kwargs({**checked, **injected}, call_id)
        except ValidationError as error:
            raise invalid_arguments(error) from None
        if not args:
            refuse_dropped(checked, {*kwargs, *self._aliases})
        if clash := checked.keys() & self._async_extras.of(config, run).keys():
            raise Refused(f"LangChain keeps the argument name {min(clash)} for itself", "param_invalid")
        return either(
            partial(self.tool._run, *args, **kwargs | self._sync_extras.of(config, run)),
            partial(self.tool._arun, *args, **kwargs | self._async_extras.of(config, run)),
        )

    def finish(self, returned: Any) -> Flow[Any]:
        """Run the coroutine or generator that the function returned. Its body is the function's, and may fail too."""
        if isinstance(returned, Awaitable | AsyncIterator):
            returned = yield from either(partial(_on_new_loop, returned), partial(_awaited, returned))
        if not isinstance(returned, Iterator):
            return returned
        if self.async_only:  # It may be tied to the loop's thread, as SQLite's cursor is.
            return drain(returned)
        return (yield from either(partial(drain, returned), partial(asyncio.to_thread, drain, returned)))


def _injected_names(tool: BaseTool) -> frozenset[str]:
    """Name the arguments that ToolNode fills in, and the model does not."""
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    hints = get_type_hints(function, include_extras=True) if function else {}
    hints |= get_all_basemodel_annotations(tool.get_input_schema())
    return frozenset(name for name, hint in hints.items() if name == "runtime" or _is_injected(hint))


def _is_injected(hint: Any) -> bool:
    """Look for a marker, as a class or an instance, also within Annotated and Optional."""
    kind = get_origin(hint) or hint
    marked = issubclass(kind if isinstance(kind, type) else type(kind), InjectedToolArg | ToolRuntime)
    return marked or any(map(_is_injected, get_args(hint)))


async def _awaited(value: Any) -> Any:
    while isinstance(value, Awaitable):
        value = await value
    return [item async for item in value] if isinstance(value, AsyncIterator) else value


def _on_new_loop(value: Any) -> Any:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        if isinstance(value, Coroutine):
            value.close()
        raise ToolException("its async part was not run: within an event loop, the app must use ainvoke or astream")
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:  # The thread keeps its default loop.
        return runner.run(_awaited(value))


class _FrameworkArgs:
    """Which of LangChain's own arguments a method takes."""

    def __init__(self, method: Callable[..., Any]) -> None:
        try:
            hints = get_type_hints(method)
        except NameError:  # A type that is imported only for type checkers. LangChain then passes no config either.
            hints = {}
        self._config = next((name for name, hint in hints.items() if hint is RunnableConfig), None)
        self._run_manager = "run_manager" in inspect.signature(method).parameters

    def of(self, config: RunnableConfig, run_manager: Any) -> dict[str, Any]:
        extras: dict[str, Any] = {self._config: config} if self._config else {}
        return extras | {"run_manager": run_manager} if self._run_manager else extras
