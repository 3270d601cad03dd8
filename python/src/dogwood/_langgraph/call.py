"""A call from a graph, which interrupts for a confirmation and does not run again when its node does."""

from collections.abc import Callable
from typing import Any

from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand, is_invalid_resume

from dogwood._answer import Answer
from dogwood._call import Call, digest, running
from dogwood._context import Scope
from dogwood._flow import Flow
from dogwood._gateway import Gateway, logger
from dogwood._langgraph.resume import Confirmation, Dialogue
from dogwood._langgraph.task import Task

_REJECTED = Answer("CONFIRMATION_REJECTED", "Do not send this call again: a person rejected it.")


class GraphCall(Call):
    model_errors = (ToolException,)

    def __init__(
        self,
        gateway: Gateway,
        scope: Scope,
        task: Task | None,
        tool: str,
        arguments: dict[str, Any],
        tool_call_id: str | None,
    ) -> None:
        # The name tells the call from the others of its task, in the same way each time that LangGraph runs the node.
        outer = running.get()
        name = digest(outer and outer.name, tool, tool_call_id, arguments)
        if task and not tool_call_id:
            name = digest(name, task.occurrence(name))
        # The gateway knows the call again by this id, even if the process died before it saved the output.
        # Providers reuse their own ids, but not within the one turn that a task stands for.
        super().__init__(gateway, scope, tool, arguments, digest(task.id, name) if task else None)
        self._name, self._task, self._tool_call_id = name, task, tool_call_id

    def _is_pause(self, error: BaseException) -> bool:
        return isinstance(error, GraphInterrupt) or is_invalid_resume(error)

    def _must_reraise(self, error: BaseException) -> bool:
        return isinstance(error, GraphBubbleUp) or super()._must_reraise(error)

    def _outcome_of(self, error: BaseException) -> bytes:
        return b'{"result": null}' if isinstance(error, ParentCommand) else super()._outcome_of(error)

    def once(self, make: Callable[[], Flow[Answer]], finish: Callable[[Answer], Any]) -> Flow[Any]:
        """Make the call and return its output, unless an earlier run of the node has done so."""
        if self._task is None:
            return finish((yield from make()))
        if kept := (yield from self._task.kept(self._name)):
            return kept[0]
        answer = yield from make()
        output = finish(answer)
        if not answer.retryable:
            try:
                yield from self._task.keep(self._name, output)
            except Exception as error:  # The tool has run, so its output must not be lost to this.
                logger.warning("the checkpointer did not take the output of %s: %s", self._tool, type(error).__name__)
        return output

    def _confirmed(self, route: str) -> Flow[Answer]:
        """Send the call, with a person's answer if there is one. Stop the graph if it still needs one."""
        if self._task is None:
            return (yield from self._send(route))
        dialogue = yield from Dialogue.read(self._task)
        shown, said = yield from dialogue.take(self._request_id)
        if shown:
            try:
                answer, problem = yield from self._send_answered(route, shown, said)
            finally:
                self._task.mark_answer_used()
        else:
            yield from dialogue.wait_for_identical_call(self._tool, self._arguments)
            answer, problem = (yield from self._send(route)), None
        if answer.code == "CONFIRMATION_REQUIRED":
            question = Confirmation(
                type="dogwood_confirmation",
                tool=self._tool,
                arguments=self._arguments,
                tool_call_id=self._tool_call_id,
                approval_id=answer.approval_id,
                request_id=self._request_id,
            )
            if problem:
                logger.warning("the answer did not settle %s. %s", self._tool, problem)
                question["problem"] = problem
            yield from dialogue.ask(question)
        return answer

    def _send_answered(self, route: str, shown: str, said: object) -> Flow[tuple[Answer, str | None]]:
        """Relay what a person said of the approval that they were shown. Also return why that settled nothing."""
        if said is False:
            # The call is not sent again: if it has been approved elsewhere meanwhile, it would run.
            yield from self._gateway.answer_approval(self._scope, shown, approve=False)
            return _REJECTED, None
        answer = yield from self._send(route)
        if answer.code != "CONFIRMATION_REQUIRED" or said is None:
            return answer, None
        if said is not True:
            return answer, "Resume with True or False."
        if answer.approval_id != shown:
            return answer, "The approval that was answered has expired, or was for another caller or version."
        if problem := (yield from self._gateway.answer_approval(self._scope, shown, approve=True)):
            return answer, problem
        return (yield from self._send(route)), None
