"""Splits a function's return value for the gateway to check, and rebuilds it from the gateway's answer."""

from dataclasses import replace
from typing import Any

from langchain_core.messages import ToolMessage, convert_to_messages
from langchain_core.tools.base import TOOL_MESSAGE_BLOCK_TYPES
from langgraph.types import Command

from dogwood._answer import Answer, Image, parts_of

Content = str | list[str | dict[Any, Any]]


class Output:
    """One call's output. The part for the model goes through the gateway, and the part for the app waits here."""

    def __init__(self, tool: str, tool_call_id: str | None) -> None:
        self._tool, self._tool_call_id = tool, tool_call_id
        self._artifact: Any = None
        self._command: Command[Any] | None = None
        self._message_at: tuple[str | None, list[Any], int] | None = None  # where it is in the command's update

    def split(self, returned: Any, *, has_artifact: bool) -> Any:
        """Return the part that is meant for the model."""
        if has_artifact:
            returned, self._artifact = returned
        if isinstance(returned, list) and any(isinstance(item, Command | ToolMessage) for item in returned):
            raise TypeError("a wrapped tool may return one Command or ToolMessage, but not a list of them")
        if isinstance(returned, Command):
            self._command = returned
            returned = self._find_message(returned.update)
        if isinstance(returned, ToolMessage):
            if returned.status == "error":
                raise RuntimeError(returned.text)
            self._artifact = returned.artifact
            return returned.content
        return returned

    def _find_message(self, update: Any) -> Any:
        if update is not None and not isinstance(update, dict | list):
            raise TypeError("a wrapped tool's Command.update must be a dict or a list of messages")
        for key, items in update.items() if isinstance(update, dict) else [(None, update)]:
            items = list(items) if isinstance(items, list | tuple) else [items]
            for at, item in enumerate(items):
                if isinstance(item, dict) and "tool_call_id" in item and "content" in item:
                    item = convert_to_messages([item])[0]
                if isinstance(item, ToolMessage) and item.tool_call_id == self._tool_call_id:
                    self._message_at = key, items, at
                    return item
        return None

    def join(self, answer: Answer) -> Any:
        """Return what the wrapped tool returns."""
        if self._tool_call_id is None:
            # The notice of masks is for a model. A program that calls with plain arguments gets the result itself.
            plain = answer.ok and (not answer.message or answer.notices == ["masked"])
            return (self._command or answer.result) if plain else _content(answer)
        message = ToolMessage(
            _content(answer),
            name=self._tool,
            tool_call_id=self._tool_call_id,
            status="success" if answer.ok else "error",
            artifact=self._artifact if answer.ok else None,
            response_metadata={
                "dogwood": {"code": answer.code, "trace_id": answer.trace_id, "call_id": answer.call_id}
            },
        )
        if self._command is None or not answer.ok:
            return message
        if self._message_at is None:
            return self._command
        key, items, at = self._message_at
        items[at] = message
        update: Any = self._command.update
        return replace(self._command, update=items if key is None else {**update, key: items})


def _content(answer: Answer) -> Content:
    if answer.ok and answer.content:
        return [_block(part) for part in parts_of(answer)]
    if answer.ok and _are_blocks(answer.result):
        return [*answer.result, _block(answer.message)] if answer.message else answer.result
    return answer.text


def _are_blocks(result: Any) -> bool:
    """Report whether a function returned LangChain's content blocks, which a ToolMessage holds as they are."""
    items = result if isinstance(result, list) else []
    return bool(items) and all(isinstance(i, dict) and i.get("type") in TOOL_MESSAGE_BLOCK_TYPES for i in items)


def _block(part: str | Image) -> dict[str, Any]:
    if isinstance(part, Image):
        return {"type": "image", "base64": part.base64, "mime_type": part.media_type}
    return {"type": "text", "text": part}
