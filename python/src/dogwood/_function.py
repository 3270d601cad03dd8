"""Runs the function inside a LangChain tool.

The tool's own `invoke` is not used: it would show the unmasked result to callbacks and streams, and could turn an
exception into a result.
"""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from functools import partial
from typing import Any, Literal

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, Tool, ToolException
from langchain_core.tools.base import _get_runnable_config_param
from langgraph.prebuilt.tool_node import _get_all_injected_args
from pydantic import BaseModel, ValidationError

from dogwood._flow import Flow, either
from dogwood._result import drain

ErrorType = Literal["param_invalid", "rate_limited", "permission", "service_down", "unknown"]


class Refused(ToolException):
    """Raised by a wrapped function to say that it certainly did not act.

    The gateway then gives back the call's totals and approval. After any other exception they stay spent.
    """

    def __init__(self, message: str, error_type: ErrorType = "unknown") -> None:
        super().__init__(message)
        self.error_type = error_type


class Function:
    """A local tool, with what is known of its signature."""

    def __init__(self, tool: BaseTool) -> None:
        self.tool = tool
        injected = _get_all_injected_args(tool)
        names = {*injected.all_injected_keys, *injected.state, injected.store, injected.runtime}
        self.injected = frozenset(name for name in names if name)
        self.async_only = isinstance(tool, StructuredTool | Tool) and tool.func is None
        self._wants = _Wants(tool._run)
        self._awants = self._wants if type(tool)._arun is BaseTool._arun else _Wants(tool._arun)
        schema = tool.args_schema
        declared = schema.model_fields if isinstance(schema, type) and issubclass(schema, BaseModel) else {}
        # An idempotent contract may declare request_id for the gateway's use alone.
        self._may_vanish = {"request_id", *(f.alias for f in declared.values())}

    def run(
        self, checked: dict[str, Any], injected: dict[str, Any], call_id: str | None, config: RunnableConfig, run: Any
    ) -> Flow[Any]:
        try:
            args, kwargs = self.tool._to_args_and_kwargs({**checked, **injected}, call_id)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise Refused("; ".join(problems), "param_invalid") from None
        # Dropping an argument, such as dry_run, would run another call than the one that was allowed.
        if not args and (dropped := checked.keys() - kwargs.keys() - self._may_vanish):
            raise Refused(f"the function does not take {', '.join(sorted(dropped))}", "param_invalid")
        if clash := checked.keys() & self._awants.of(config, run).keys():
            raise Refused(f"LangChain keeps the argument name {min(clash)} for itself", "param_invalid")
        return either(
            partial(self.tool._run, *args, **kwargs | self._wants.of(config, run)),
            partial(self.tool._arun, *args, **kwargs | self._awants.of(config, run)),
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


class _Wants:
    """Which of LangChain's own arguments a method takes."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._config = _get_runnable_config_param(method)
        self._run_manager = "run_manager" in inspect.signature(method).parameters

    def of(self, config: RunnableConfig, run_manager: Any) -> dict[str, Any]:
        extras: dict[str, Any] = {self._config: config} if self._config else {}
        return extras | {"run_manager": run_manager} if self._run_manager else extras
