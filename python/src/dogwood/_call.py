"""The steps of one call through the gateway, which every framework's adapter shares."""

import hashlib
import traceback
import uuid
from collections.abc import Callable, Collection
from contextvars import ContextVar
from typing import Any, NamedTuple

from dogwood._answer import Answer
from dogwood._context import Scope
from dogwood._errors import Refused, text_of
from dogwood._flow import Flow, pause
from dogwood._gateway import Gateway, GatewayError, encode, logger, segment
from dogwood._result import UNREADABLE, Unreadable, outcome_of_result

_NOT_RUN = Answer("UNAVAILABLE", "Try again later: this call could not be checked, so it did not run.", retryable=True)
_OUTCOME_UNKNOWN = Answer(
    "OUTCOME_UNKNOWN", "Check whether the call took effect before you send it again: no answer came."
)
_WITHHELD = Answer(
    "OUTCOME_UNKNOWN", "Do not send this call again: it ran, but its outcome could not be checked, and is not shown."
)
_TOO_LATE = Answer(
    "TIMEOUT", "Check whether the call took effect before you send it again: it ended too late for its result to count."
)


class Running(NamedTuple):
    name: str
    traceparent: str | None


running: ContextVar[Running | None] = ContextVar("dogwood_running", default=None)


def traceparent() -> str | None:
    """Inside a wrapped function, return the W3C `traceparent` of its call, for the requests that it makes."""
    call = running.get()
    return call.traceparent if call else None


def digest(*parts: object) -> str:
    return hashlib.sha256(encode(parts=parts)).hexdigest()[:32]


def refuse_dropped(checked: dict[str, Any], taken: Collection[str | None]) -> None:
    """Refuse arguments that the function does not take. Dropping one, such as dry_run, would change the call."""
    # An idempotent contract may declare request_id for the gateway's use alone.
    if dropped := checked.keys() - {"request_id", *taken}:
        raise Refused(f"the function does not take {', '.join(sorted(dropped))}", "param_invalid")


class Call:
    """A call to one tool. The gateway runs a `request_id` once, and `approved` says that a person has said yes."""

    # A framework's exceptions whose text is meant for the model, and those that stop the run to ask a person.
    model_errors: tuple[type[Exception], ...] = ()
    pauses: tuple[type[Exception], ...] = ()

    def __init__(
        self,
        gateway: Gateway,
        scope: Scope,
        tool: str,
        arguments: dict[str, Any],
        request_id: str | None = None,
        *,
        approved: bool = False,
    ) -> None:
        self._gateway, self._scope, self._tool, self._arguments = gateway, scope, tool, arguments
        self._name = self._request_id = request_id or uuid.uuid4().hex
        self._approved = approved

    def needs_approval(self) -> Flow[bool]:
        """Ask whether the call must wait for a person. Nothing runs, and the call is checked again when it is made."""
        try:
            return (yield from self._send("/v1/ask")).code == "CONFIRMATION_REQUIRED"
        except GatewayError as error:
            logger.warning("%s: %s", self._tool, error)
            return False

    def reject(self) -> Flow[None]:
        """Relay a person's no to the approval that waits for this call, if there is one. Nothing runs."""
        if not self._scope.approver_token:
            return
        try:
            answer = yield from self._send("/v1/ask")
        except GatewayError as error:
            logger.warning("%s: %s", self._tool, error)
            return
        if answer.code == "CONFIRMATION_REQUIRED":
            yield from self._relay(answer, approve=False)

    def invoke(self) -> Flow[Answer]:
        """Have the gateway check the call and run its tool."""
        try:
            return (yield from self._confirmed("/v1/invoke"))
        except GatewayError as error:
            logger.warning("%s: %s", self._tool, error)
            return _OUTCOME_UNKNOWN if error.sent else _NOT_RUN

    def run_here(self, function: Callable[[dict[str, Any]], Flow[Any]]) -> Flow[Answer]:
        """Have the gateway check the call, run the function with what was checked, and have its outcome masked."""
        try:
            permit = yield from self._confirmed("/v1/authorize")
        except GatewayError as error:
            logger.warning("%s: %s", self._tool, error)
            return _NOT_RUN
        if not (permit.ok and permit.run is True):
            return permit
        outer = running.get()
        running.set(Running(self._name, permit.traceparent))
        try:
            result = yield from function(permit.parameters)
        except GeneratorExit:
            raise
        except BaseException as error:
            answer = yield from self._report(permit, self._outcome_of(error))
            if self._must_reraise(error):
                raise
            if not isinstance(error, (Refused, *self.model_errors)):
                # The exception's text is left out, since nothing has masked it.
                frames = "".join(traceback.format_tb(error.__traceback__))
                logger.warning("%s raised %s at\n%s", self._tool, type(error).__name__, frames)
            return answer
        finally:
            running.set(outer)
        try:
            outcome = outcome_of_result(result)
        except Exception as error:  # The function did not fail, and the model must not be told that it did.
            cause = error if isinstance(error, Unreadable) else type(error).__name__
            logger.warning("the result of %s cannot be written as JSON: %s", self._tool, cause)
            outcome = UNREADABLE
        return (yield from self._report(permit, outcome, succeeded=True))

    def _is_pause(self, error: BaseException) -> bool:
        return isinstance(error, self.pauses)

    def _must_reraise(self, error: BaseException) -> bool:
        return self._is_pause(error) or not isinstance(error, Exception)

    def _outcome_of(self, error: BaseException) -> bytes:
        if isinstance(error, Refused):
            return encode(error={"message": text_of(error), "error_type": error.error_type, "refused": True})
        if self._is_pause(error):
            # The framework starts the function again on resume, so it may not act before it pauses.
            return encode(error={"message": "it stopped to ask a person", "refused": True})
        kind = "" if isinstance(error, self.model_errors) else f"{type(error).__name__}: "
        return encode(error=kind + text_of(error))

    def _report(self, permit: Answer, outcome: bytes, *, succeeded: bool = False) -> Flow[Answer]:
        path = f"/v1/calls/{segment(permit.call_id)}/result"
        try:
            answer = yield from self._gateway.post(path, self._scope, outcome)
            if answer.code == "INVALID_REQUEST":  # It may be too large. The call still needs an outcome.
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
        """Send the call, and relay a person's yes to the approval that was waiting for it."""
        answer = yield from self._send(route)
        # Nobody has been asked about a new approval, so the yes was not for it.
        if answer.code != "CONFIRMATION_REQUIRED" or not self._approved or answer.approval_is_new:
            return answer
        yield from self._relay(answer, approve=True)
        # Even if that failed, the first answer may be out of date: an identical call may have used the approval.
        return (yield from self._send(route))

    def _relay(self, waiting: Answer, *, approve: bool) -> Flow[None]:
        if problem := (yield from self._gateway.answer_approval(self._scope, waiting.approval_id, approve=approve)):
            logger.warning("the answer did not settle %s. %s", self._tool, problem)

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
            if not answer.ok and not answer.call_id:  # Such as an expired token, which the model cannot mend.
                logger.warning("the gateway did not take a call to %s: %s", self._tool, answer.message)
            # A retryable OUTCOME_UNKNOWN means that an earlier attempt is still running. It ends by its time-out.
            if answer.code != "OUTCOME_UNKNOWN" or not answer.retryable:
                return answer
            yield from pause(0.25)
