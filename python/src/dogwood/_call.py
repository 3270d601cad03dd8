"""One call's way through the gateway."""

import hashlib
import traceback
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

from langchain_core.tools import ToolException
from langgraph.errors import GraphBubbleUp, GraphInterrupt, ParentCommand, is_invalid_resume

from dogwood._context import Scope
from dogwood._errors import text_of
from dogwood._flow import Flow, pause
from dogwood._function import Refused
from dogwood._gateway import Answer, Gateway, GatewayError, encode, logger, segment
from dogwood._result import UNREADABLE, Unreadable, outcome_of_result
from dogwood._resume import Confirmation, Dialogue
from dogwood._task import Task

_NOT_RUN = Answer("UNAVAILABLE", "Try again later: this call could not be checked, so it did not run.", retryable=True)
_IN_DOUBT = Answer("OUTCOME_UNKNOWN", "Check whether the call took effect before you send it again: no answer came.")
_WITHHELD = Answer(
    "OUTCOME_UNKNOWN", "Do not send this call again: it ran, but its outcome could not be checked, and is not shown."
)
_TOO_LATE = Answer(
    "TIMEOUT", "Check whether the call took effect before you send it again: it ended too late for its result to count."
)
_REJECTED = Answer("CONFIRMATION_REJECTED", "Do not send this call again: a person rejected it.")


class _Running(NamedTuple):
    name: str
    traceparent: str | None


_running: ContextVar[_Running | None] = ContextVar("dogwood_running", default=None)


def traceparent() -> str | None:
    """Inside a wrapped function, return the W3C `traceparent` of its call, for the requests that it makes."""
    running = _running.get()
    return running.traceparent if running else None


class Call:
    def __init__(
        self,
        gateway: Gateway,
        scope: Scope,
        task: Task | None,
        tool: str,
        arguments: dict[str, Any],
        tool_call_id: str | None,
    ) -> None:
        self._gateway, self._scope, self._task = gateway, scope, task
        self._tool, self._arguments, self._tool_call_id = tool, arguments, tool_call_id
        self._name = self._derive_name()
        # The gateway knows the call again by this id, even if the process died before it saved the output.
        # Providers reuse their own ids, but not within the one turn that a task stands for.
        self._request_id = _digest(task.id, self._name) if task else uuid.uuid4().hex

    def _derive_name(self) -> str:
        """Tell the call from the others of its task, in the same way each time that LangGraph runs the node."""
        outer = _running.get()
        name = _digest(outer and outer.name, self._tool, self._tool_call_id, self._arguments)
        if self._task is None or self._tool_call_id:
            return name
        return _digest(name, self._task.occurrence(name))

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

    def invoke(self) -> Flow[Answer]:
        """Have the gateway check the call and run its tool."""
        try:
            return (yield from self._confirmed("/v1/invoke"))
        except GatewayError as error:
            logger.warning("%s: %s", self._tool, error)
            return _IN_DOUBT if error.sent else _NOT_RUN

    def run_here(self, function: Callable[[dict[str, Any]], Flow[Any]]) -> Flow[Answer]:
        """Have the gateway check the call, run the function with what was checked, and have its outcome masked."""
        try:
            permit = yield from self._confirmed("/v1/authorize")
        except GatewayError as error:
            logger.warning("%s: %s", self._tool, error)
            return _NOT_RUN
        if not (permit.ok and permit.run is True):
            return permit
        _running.set(_Running(self._name, permit.traceparent))  # LangChain gives each call a context of its own.
        try:
            result = yield from function(permit.parameters)
        except GeneratorExit:
            raise
        except BaseException as error:
            answer = yield from self._report(permit, _outcome_of(error))
            if isinstance(error, GraphBubbleUp) or is_invalid_resume(error) or not isinstance(error, Exception):
                raise
            if not isinstance(error, ToolException):
                # The exception's text is left out, since nothing has masked it.
                frames = "".join(traceback.format_tb(error.__traceback__))
                logger.warning("%s raised %s at\n%s", self._tool, type(error).__name__, frames)
            return answer
        try:
            outcome = outcome_of_result(result)
        except Exception as error:  # The function did not fail, and the model must not be told that it did.
            cause = error if isinstance(error, Unreadable) else type(error).__name__
            logger.warning("the result of %s cannot be written as JSON: %s", self._tool, cause)
            outcome = UNREADABLE
        return (yield from self._report(permit, outcome, succeeded=True))

    def _report(self, permit: Answer, outcome: bytes, *, succeeded: bool = False) -> Flow[Answer]:
        path = f"/v1/calls/{segment(permit.call_id)}/result"
        try:
            answer = yield from self._gateway.post(path, self._scope, outcome)
            if answer.code == "INVALID_REQUEST":  # Too large, say. The call still waits for an outcome.
                outcome = UNREADABLE if succeeded else encode(error=answer.message)
                answer = yield from self._gateway.post(path, self._scope, outcome)
        except GatewayError as error:
            logger.warning("%s: %s", self._tool, error)
            return _WITHHELD
        if answer.call_id:
            return answer
        logger.warning("%s ran, but the gateway did not take its outcome: %s", self._tool, answer.message)
        return _TOO_LATE if answer.code == "NOT_FOUND" else _WITHHELD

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
            yield from dialogue.let_twin_go_first(self._tool, self._arguments)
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
            yield from self._gateway.settle(self._scope, shown, approve=False)
            return _REJECTED, None
        answer = yield from self._send(route)
        if answer.code != "CONFIRMATION_REQUIRED" or said is None:
            return answer, None
        if said is not True:
            return answer, "Resume with True or False."
        if answer.approval_id != shown:
            return answer, "The approval that was answered has expired, or was for another caller or version."
        if problem := (yield from self._gateway.settle(self._scope, shown, approve=True)):
            return answer, problem
        return (yield from self._send(route)), None

    def _send(self, route: str) -> Flow[Answer]:
        body = encode(
            tool_name=self._tool,
            parameters=self._arguments,
            session_id=self._scope.session,
            trace_id=self._scope.trace,
            request_id=self._request_id,
            context_tags=self._scope.tags,
        )
        while True:
            answer = yield from self._gateway.post(route, self._scope, body)
            if not answer.call_id:  # Such as an expired token, which the model cannot mend.
                logger.warning("the gateway did not take a call to %s: %s", self._tool, answer.message)
            # An earlier run of the node is still at this call. The contract's time-out ends the wait.
            if answer.code != "OUTCOME_UNKNOWN" or not answer.retryable:
                return answer
            yield from pause(0.25)


def _digest(*parts: object) -> str:
    return hashlib.sha256(encode(parts=parts)).hexdigest()[:32]


def _outcome_of(error: BaseException) -> bytes:
    if isinstance(error, Refused):
        return encode(error={"message": text_of(error), "error_type": error.error_type, "refused": True})
    if isinstance(error, GraphInterrupt) or is_invalid_resume(error):
        # LangGraph starts the function again on resume, so it may not act before it interrupts.
        return encode(error={"message": "it stopped to ask a person", "refused": True})
    if isinstance(error, ParentCommand):
        return b'{"result": null}'
    kind = "" if isinstance(error, ToolException) else f"{type(error).__name__}: "
    return encode(error=kind + text_of(error))
