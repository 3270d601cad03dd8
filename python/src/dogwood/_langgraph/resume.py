"""Asks a person through LangGraph, and ties their answer to the one call that they were shown.

`interrupt()` hands out resume values in the order in which it is called. That order changes between runs of a node,
as calls race, finish or are approved elsewhere, so one call would get the `True` that was meant for another. The
question is therefore raised with an id of its own, and the checkpoint says which question an answer belongs to.
"""

import hashlib
from dataclasses import dataclass
from typing import Literal, NotRequired, Self, TypedDict

from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt

from dogwood._flow import Flow, either
from dogwood._langgraph.task import Task


class Confirmation(TypedDict):
    """The value of the interrupt for a call that needs a person."""

    type: Literal["dogwood_confirmation"]
    tool: str
    arguments: dict[str, object]
    tool_call_id: str | None
    approval_id: str
    request_id: str
    problem: NotRequired[str]  # why the last answer did not settle the call


@dataclass
class Dialogue:
    """The last question that one task asked, and what a person said to it."""

    task: Task
    asked: Confirmation | None = None
    answer: object = None
    foreign: bool = False  # the last question was another tool's own interrupt

    @classmethod
    def read(cls, task: Task) -> Flow[Self]:
        question, answer = yield from task.last_question()
        if question is None:
            return cls(task)
        asked = question.value
        if not isinstance(asked, dict) or asked.get("type") != "dogwood_confirmation":
            return cls(task, foreign=True)
        return cls(task, question.value, answer)

    def take(self, request_id: str) -> Flow[tuple[str | None, object]]:
        """Return the id of the approval that was last shown and the answer to it, if it was for this call."""
        if self.asked is None or self.asked["request_id"] != request_id:
            return None, None
        yield from self.task.clear_unaddressed_answer(take=True)
        return self.asked["approval_id"], self.answer

    def wait_for_identical_call(self, tool: str, arguments: dict[str, object]) -> Flow[None]:
        """Wait until an identical call has used its answer, since identical calls share one approval at a time."""
        if (
            self.asked
            and self.answer is not None
            and (self.asked["tool"], self.asked["arguments"]) == (tool, arguments)
        ):
            yield from self.task.wait_until_answer_used()

    def ask(self, question: Confirmation) -> Flow[None]:
        """Interrupt the graph with a question."""
        yield from either(lambda: None, self.task.wait_for_siblings)
        yield from self.task.clear_unaddressed_answer(take=not self.foreign)
        # LangGraph takes a dict for answers by id only if its keys are 32 hexadecimal digits.
        name = hashlib.sha256(f"{question['request_id']} {question['approval_id']}".encode()).hexdigest()[:32]
        raise GraphInterrupt((Interrupt(value=question, id=name),))
