"""What a function returned, as the gateway is told of it."""

import json
from collections.abc import Collection, Mapping
from dataclasses import is_dataclass
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic_core import to_json

UNREADABLE = b'{"unreadable": true}'


def outcome_of_result(result: Any) -> bytes:
    """Write the outcome of a function that succeeded. It raises if the result cannot be JSON."""
    text = to_json(result, inf_nan_mode="null", fallback=_fallback)
    if b"[" in text:  # JSON has a named tuple as a list, in which no mask could find a field.
        text = to_json(_with_names(result, json.loads(text)))
    return b'{"result":' + text + b"}"


def _fallback(value: Any) -> Any:
    """A database's row may have a named tuple's methods without being one."""
    return value._asdict() if hasattr(value, "_asdict") else str(value)


def _with_names(value: Any, written: Any) -> Any:
    """Give the named tuples their names back. Pydantic has written the value, so its serialisers have had their say."""
    if not isinstance(written, list | dict):
        return written
    if isinstance(value, RootModel):
        return _with_names(value.root, written)
    if isinstance(written, list):
        if not isinstance(value, Collection) or len(value) != len(written):
            return written
        items = list(map(_with_names, value, written))
        names = getattr(value, "_fields", ())
        return dict(zip(names, items, strict=True)) if names and len(names) == len(items) else items
    if isinstance(value, Mapping) and len(value) == len(written):
        return dict(zip(written, map(_with_names, value.values(), written.values()), strict=True))
    if isinstance(value, BaseModel) or is_dataclass(value):
        fields = getattr(type(value), "__pydantic_fields__", {})
        named: dict[str, str] = {field.serialization_alias or name: name for name, field in fields.items()}
        return {key: _with_names(getattr(value, named.get(key) or key, None), item) for key, item in written.items()}
    return written
