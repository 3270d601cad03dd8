"""Reports model steps, so that they count against budgets and show in the audit log."""

import time
import uuid
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, HumanMessage, get_buffer_string
from langchain_core.outputs import LLMResult

from dogwood._client import Client
from dogwood._context import Scope
from dogwood._flow import drive
from dogwood._gateway import GatewayError, encode, logger, segment

# This is far more than the gateway keeps, so the gateway can mask a text before it cuts it. It is also far less than
# the limit on a request's size.
_MAX_TEXT = 100_000


class CallbackHandler(BaseCallbackHandler):
    """Reports each model call's name, duration and tokens. Pass it in a run's `callbacks`.

    With `prompts`, the texts go too; the gateway keeps them only under `audit.record_prompts`. A step that cannot
    be reported is logged, and the run goes on.
    """

    def __init__(self, client: Client, *, prompts: bool = False) -> None:
        self._client = client
        self._prompts = prompts
        self._running: dict[uuid.UUID, tuple[Scope, float, dict[str, Any]]] = {}

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], *, run_id: uuid.UUID, **kwargs: Any
    ) -> None:
        texts = {}
        if self._prompts:
            query = next((m.text for m in reversed(messages[0]) if isinstance(m, HumanMessage)), "")
            texts = {"query": query[:_MAX_TEXT], "prompt": get_buffer_string(messages[0])[:_MAX_TEXT]}
        self._start(run_id, serialized, kwargs.get("metadata") or {}, texts)

    def on_llm_start(self, serialized: dict[str, Any], prompts: list[str], *, run_id: uuid.UUID, **kwargs: Any) -> None:
        texts = {"prompt": prompts[0][:_MAX_TEXT]} if self._prompts else {}
        self._start(run_id, serialized, kwargs.get("metadata") or {}, texts)

    def on_llm_end(self, response: LLMResult, *, run_id: uuid.UUID, **kwargs: Any) -> None:
        self._end(run_id, response)

    def on_llm_error(self, error: BaseException, *, run_id: uuid.UUID, **kwargs: Any) -> None:
        self._end(run_id, kwargs.get("response") or LLMResult(generations=[]))

    def _start(
        self, run_id: uuid.UUID, serialized: dict[str, Any] | None, metadata: dict[str, Any], texts: dict[str, str]
    ) -> None:
        model = metadata.get("ls_model_name") or (serialized or {}).get("name") or "unknown"
        scope = self._client._scope(metadata.get("thread_id"))
        self._running[run_id] = scope, time.monotonic(), {"model": model, **texts}

    def _end(self, run_id: uuid.UUID, response: LLMResult) -> None:
        if run_id not in self._running:
            return
        scope, started, step = self._running.pop(run_id)
        generation = next((g for choices in response.generations for g in choices), None)
        usage = getattr(getattr(generation, "message", None), "usage_metadata", None) or {}
        legacy = (response.llm_output or {}).get("token_usage") or {}
        body = encode(
            **step,
            input_tokens=usage.get("input_tokens", legacy.get("prompt_tokens")),
            output_tokens=usage.get("output_tokens", legacy.get("completion_tokens")),
            execution_duration_ms=round((time.monotonic() - started) * 1000),
            session_id=scope.session,
            response=generation.text[:_MAX_TEXT] if generation and self._prompts else None,
        )
        path = f"/v1/traces/{segment(scope.trace or run_id.hex)}/steps"
        try:
            answer = drive(self._client._gateway.post(path, scope, body))
            problem = None if answer.ok else answer.message
        except GatewayError as error:
            problem = str(error)
        if problem:
            logger.warning("a model step was not recorded: %s", problem)
