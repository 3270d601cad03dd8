"""What the calls of one LangGraph task share.

All use of LangGraph's private configuration is here. It has no public way to reach a node's checkpointer, or the
resume value of one interrupt.
"""

import asyncio
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any
from weakref import WeakKeyDictionary

from langchain_core.runnables import RunnableConfig
from langgraph._internal import _constants as keys
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.serde.types import INTERRUPT, RESUME
from langgraph.runtime import ExecutionInfo, get_runtime
from langgraph.types import Interrupt

from dogwood._flow import Flow, either, pause

_MAX_WAIT = 2.0  # seconds to wait for a step of another thread, such as LangGraph's saving of a resume value
_KEPT = "dogwood:output:1"  # a channel that no graph has, so LangGraph ignores its writes


@dataclass
class _Sibling:
    idle: asyncio.Event = field(default_factory=asyncio.Event)  # it has ended, or is waiting to ask a question
    ended: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class _Run:
    """One run of a task. A resumed task starts a new one."""

    occurrences: Counter[tuple[int, str]] = field(default_factory=Counter)
    siblings: list[_Sibling] = field(default_factory=list)
    answer_used: bool = False
    may_clear: Iterator[bool] = field(default_factory=lambda: iter([True]))  # true for one thread only


_runs: WeakKeyDictionary[object, _Run] = WeakKeyDictionary()
_joined: ContextVar[tuple[_Run, _Sibling] | None] = ContextVar("dogwood_joined", default=None)
_trace_lock = threading.Lock()


@lru_cache(maxsize=16384)  # A `RunControl` takes no weak reference, and its address is used again once it is gone.
def _trace_of(_control: object) -> str:
    return uuid.uuid4().hex


class Task:
    """The run of a node from which a tool is called."""

    def __init__(self, config: RunnableConfig) -> None:
        self._config = configurable = config["configurable"]
        self._unaddressed_answer = configurable[keys.CONFIG_KEY_SCRATCHPAD].get_null_resume
        self._saver: BaseCheckpointSaver[Any] | None = configurable.get(keys.CONFIG_KEY_CHECKPOINTER) or None
        # LangGraph makes that closure anew for each run of a task and then drops it, so it identifies the run.
        self._run = _runs.setdefault(self._unaddressed_answer, _Run())
        # This is the task's position in the step. Unlike its id, `update_state` does not change it.
        self._path = config.get("metadata", {}).get("langgraph_path")
        self._resuming = self._saver is not None and bool(configurable.get(keys.CONFIG_KEY_RESUMING))

    @classmethod
    def of(cls, config: RunnableConfig | None) -> "Task | None":
        return cls(config) if config and keys.CONFIG_KEY_SCRATCHPAD in config.get("configurable", {}) else None

    @property
    def id(self) -> str:
        """The task's id, which is the same on resume and different in every other turn."""
        return _execution().task_id

    def trace(self) -> str:
        """Return a trace id for this run of the graph. Its nodes and subgraphs share one `RunControl`."""
        with _trace_lock:
            return _trace_of(get_runtime().control or object())

    def occurrence(self, call: str) -> int:
        """Count identical calls that have no id to tell them apart. Each attempt of a `RetryPolicy` counts anew."""
        key = _execution().node_attempt, call
        self._run.occurrences[key] += 1
        return self._run.occurrences[key]

    @contextmanager
    def join(self) -> Iterator[None]:
        """Mark an async call as running, for `wait_for_siblings`."""
        outer = _joined.get()
        if outer and outer[0] is self._run:  # One tool calls another, which must not wait for its caller.
            yield
            return
        sibling = _Sibling()
        self._run.siblings.append(sibling)
        previous = _joined.set((self._run, sibling))
        try:
            yield
        finally:
            _joined.reset(previous)
            sibling.idle.set()
            sibling.ended.set()

    async def wait_for_siblings(self) -> None:
        """Wait until the earlier calls have ended, and the later ones have ended or are waiting to ask too.

        An async ToolNode ends at the first interrupt and abandons its other calls, part of the way through.
        """
        joined = _joined.get()
        if not joined or joined[0] is not self._run:
            return
        run, own = joined
        own.idle.set()
        earlier = True
        for sibling in run.siblings:
            earlier = earlier and sibling is not own
            await (sibling.ended if earlier else sibling.idle).wait()

    def mark_answer_used(self) -> None:
        self._run.answer_used = True

    def wait_until_answer_used(self) -> Flow[None]:
        give_up = time.monotonic() + _MAX_WAIT
        while not self._run.answer_used and time.monotonic() < give_up:
            yield from pause(0.01)

    def keep(self, call: str, output: object) -> Flow[None]:
        """Save a call's output with the checkpoint. LangGraph saves only what a whole node returns."""
        if self._saver is not None:
            write = (self._checkpoint_configs()[-1], [(_KEPT, [output])], self._writer(call))
            yield from either(partial(self._saver.put_writes, *write), partial(self._saver.aput_writes, *write))

    def kept(self, call: str) -> Flow[list[Any]]:
        """Return the output that an earlier run of the node saved, in a list, or an empty list."""
        place = self._checkpoint_configs()[-1] if self._resuming else None
        while place and (saved := (yield from self._read(place))):
            for writer, channel, value in saved.pending_writes or ():
                if channel == _KEPT and str(writer) == self._writer(call):
                    return list(value)
            place = saved.parent_config if saved.metadata.get("source") == "update" else None
        return []

    def _writer(self, call: str) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self._path or self.id} {call}"))

    def last_question(self) -> Flow[tuple[Interrupt | None, Any]]:
        """Return the interrupt at which this task last stopped, and the resume value that is meant for it."""
        if not self._resuming:
            return None, None
        checkpoints = yield from self._checkpoints()
        question = next((q for saved in checkpoints for task, q in _interrupts(saved) if task == self.id), None)
        if question is None:
            return None, None
        if (by_id := self._config.get(keys.CONFIG_KEY_RESUME_MAP)) is not None:
            return question, by_id.get(question.id)
        # Of several subgraphs that stop inside one node, only one has its question shown.
        shown = all(any(q.id == question.id for _, q in _interrupts(saved)) for saved in checkpoints)
        return question, self._unaddressed_answer(False) if shown else None

    def clear_unaddressed_answer(self, *, take: bool) -> Flow[None]:
        """Clear the saved resume value that names no interrupt. With `take`, hide it from this run's other tools.

        LangGraph leaves it in the checkpoint, and offers it again to the next question after `invoke(None)`.
        """
        if self._saver is None or self._unaddressed_answer(False) is None:
            return
        saved_on_exit = self._config.get(keys.CONFIG_KEY_DURABILITY) == "exit"
        if take or saved_on_exit:
            self._unaddressed_answer(True)
        if not next(self._run.may_clear, False):
            return
        give_up = time.monotonic() + (0 if saved_on_exit else _MAX_WAIT)
        while True:
            holders = [saved for saved in (yield from self._checkpoints()) if _holds_unaddressed_answer(saved)]
            if holders or time.monotonic() >= give_up:
                break
            yield from pause(0.01)
        for saved in holders:
            blank = (saved.config, [(RESUME, None)], keys.NULL_TASK_ID)
            yield from either(partial(self._saver.put_writes, *blank), partial(self._saver.aput_writes, *blank))

    def _checkpoint_configs(self) -> list[RunnableConfig]:
        """Return configs for the checkpoints of the enclosing graphs, and last for the one this task started from."""
        return [
            RunnableConfig(configurable={**self._config, "checkpoint_ns": namespace, "checkpoint_id": checkpoint})
            for namespace, checkpoint in sorted(self._config["checkpoint_map"].items())
        ]

    def _checkpoints(self) -> Flow[list[CheckpointTuple]]:
        found = []
        for place in self._checkpoint_configs():
            if saved := (yield from self._read(place)):
                found.append(saved)
        return found

    def _read(self, place: RunnableConfig) -> Flow[CheckpointTuple | None]:
        assert self._saver is not None
        return either(partial(self._saver.get_tuple, place), partial(self._saver.aget_tuple, place))


def _execution() -> ExecutionInfo:
    execution = get_runtime().execution_info
    assert execution is not None  # LangGraph sets it before a node runs.
    return execution


def _interrupts(saved: CheckpointTuple) -> Iterator[tuple[str, Interrupt]]:
    for task, channel, value in saved.pending_writes or ():
        if channel == INTERRUPT:
            yield from ((task, question) for question in value)


def _holds_unaddressed_answer(saved: CheckpointTuple) -> bool:
    return any(
        task == keys.NULL_TASK_ID and channel == RESUME and value is not None
        for task, channel, value in saved.pending_writes or ()
    )
