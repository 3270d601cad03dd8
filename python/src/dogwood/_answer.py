"""What the gateway answers to a call."""

import json
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self


class Image(NamedTuple):
    base64: str
    media_type: str


@dataclass(frozen=True)
class Answer:
    """How a call ended. The fields are those of the HTTP API."""

    code: str
    message: str = ""
    retryable: bool = False
    truncated: bool = False
    notices: list[str] = field(default_factory=list)
    result: Any = None
    content: list[dict[str, Any]] | None = None
    trace_id: str = ""
    call_id: str = ""
    approval_id: str = ""
    approval_is_new: bool = False
    run: bool = False
    traceparent: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def read(cls, body: dict[str, Any]) -> Self:
        return cls(**{each.name: body[each.name] for each in fields(cls) if each.name in body})

    @property
    def ok(self) -> bool:
        return self.code == "OK"

    @property
    def text(self) -> str:
        """What to show the model: the refusal, or the masked result followed by any notice."""
        if not self.ok:
            return self.message
        shown = self.result if isinstance(self.result, str) else json.dumps(self.result, ensure_ascii=False)
        return f"{shown}\n\n{self.message}" if self.message else shown


def parts_of(answer: Answer) -> list[str | Image]:
    """Return an MCP result's parts as texts and images, followed by any notice."""
    parts = [_part(part) for part in answer.content or ()]
    return [*parts, answer.message] if answer.message else parts


def _part(part: dict[str, Any]) -> str | Image:
    if part.get("type") == "image":
        return Image(part.get("data", ""), part.get("mimeType", ""))
    if part.get("type") == "text":
        return str(part.get("text", ""))
    return json.dumps({key: value for key, value in part.items() if key != "data"}, ensure_ascii=False)
