"""Converts a function's result to JSON.

Each value must stay under its field or column name, because the gateway's masks find sensitive values by name.
"""

import json
from collections.abc import Collection, ItemsView, Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from copy import copy
from dataclasses import fields, is_dataclass
from datetime import tzinfo
from enum import Enum
from io import IOBase
from numbers import Number
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic_core import to_json, to_jsonable_python

from dogwood._errors import text_of

UNREADABLE = b'{"unreadable": true}'


class Unreadable(Exception):
    """A result cannot be converted with its field names. The message quotes none of it, and so may be logged."""


def outcome_of_result(result: Any) -> bytes:
    """Write the outcome of a function that succeeded. It raises if the result cannot be JSON."""
    return to_json({"result": _plain(result)}, inf_nan_mode="null")


def drain(items: Iterator[Any]) -> Any:
    """Read an iterator to its end. A file stays one text, and a cursor's bare rows get its columns' names."""
    if isinstance(items, IOBase):
        return items.read()
    if hasattr(items, "fetchall") and (columns := getattr(items, "description", None)):
        return [_object([column[0] for column in columns], row) if type(row) is tuple else row for row in items]
    return list(items)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, (str, int, float, bytes, bytearray)):
        return value
    if isinstance(value, Mapping):
        return _object(value, value.values())
    kind = type(value)
    if hasattr(kind, "__pydantic_serializer__"):
        value = _recording(value, set())
        return _with_names(value, json.loads(to_json(value, inf_nan_mode="null", fallback=_plain)))
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, ItemsView):
        return _plain(dict(value))
    if isinstance(value, memoryview):
        return bytes(value)
    if hasattr(kind, "__array__"):  # Before keys(), which for a pandas Series gives values and not names.
        return _plain(_table(value))
    if isinstance(value, Iterator):
        return _plain(drain(value))
    if names := _columns(value):
        return _object(names, value)
    if hasattr(kind, "_asdict"):
        return _plain(value._asdict())
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__") and (names := list(value.keys())):
        return _object(names, (value[name] for name in names))
    if (attributes := _attributes(value)) is not None:
        return _object(attributes, (getattr(value, name) for name in attributes))
    if isinstance(value, Sequence | Set | ValuesView):
        return list(map(_plain, value))
    if kind.__name__ in ("NAType", "NaTType"):  # pandas's missing values
        return None
    return to_jsonable_python(value, fallback=_text)


def _object(names: Collection[Any], values: Iterable[Any]) -> dict[Any, Any]:
    made = dict(zip(names, map(_plain, values), strict=True))
    if len(made) != len(names):
        raise Unreadable("two of a row's columns have the same name")
    _check_keys(made)
    return made


def _check_keys(keys: Iterable[Any]) -> None:
    if any(not isinstance(key, str) and b"{" in to_json(_plain(key)) for key in keys):
        raise Unreadable("a key has fields of its own")


def _columns(row: Any) -> Sequence[Any]:
    """Return the names of a named tuple, or of a database's row that is a tuple or a list."""
    if not isinstance(row, (tuple, list)) or type(row) in (tuple, list):
        return ()
    if hasattr(row, "keys") and callable(row.keys):
        return list(row.keys())
    declared = (getattr(row, name, ()) for name in ("_fields", "__fields__", "__match_args__"))
    return next((names for names in declared if len(names) == len(row)), ())


def _attributes(value: Any) -> Sequence[str] | None:
    """Return the fields of an object that declares them as its data."""
    if is_dataclass(value):
        return [field.name for field in fields(value)]
    if isinstance(value, SimpleNamespace):
        return [name for name in vars(value) if not name.startswith("_")]
    if declared := getattr(type(value), "__attrs_attrs__", None):
        return [field.name for field in declared if field.repr and not field.name.startswith("_")]
    return None


def _table(value: Any) -> Any:
    """Return the rows of a table or an array.

    A pivoted or transposed table is refused: its labels may be data, and its field names may be in its cells.
    """
    kind = type(value)
    if hasattr(kind, "to_dicts"):  # Polars
        return value.to_dicts()
    if hasattr(kind, "itertuples") and value.columns.names == [None]:  # pandas
        named = all(value.index.names)
        if named or value.index.dtype.kind == "i" or value.empty:
            table = value.reset_index(drop=not named).astype(object)
            return [_object(list(table), row) for row in table.where(table.notna(), None).to_numpy()]
    if kind.__module__.startswith("numpy") and not value.dtype.names:
        return (value.astype(str) if value.dtype.kind in "mM" else value).tolist()
    raise Unreadable(f"this {kind.__name__} is not a table of rows with named columns")


def _text(value: Any) -> str:
    """Return the str() of a scalar. Other objects are refused, since their str() may show fields without names."""
    if isinstance(value, BaseException):
        return text_of(value)
    if isinstance(value, Number | tzinfo) or type(value).__name__ in ("ObjectId", "Decimal128", "URL"):
        return str(value)
    raise Unreadable(f"the type {type(value).__name__} has no JSON form")


# Pydantic writes its own models, so that their serialisers and exclusions hold. It writes a named tuple as a list,
# so the names are put back afterwards, from the model.


class _Recorded(Iterator[Any]):
    """An iterator that remembers what pydantic took from it."""

    def __init__(self, source: Iterator[Any]) -> None:
        self._source = source
        self.taken: list[Any] = []

    def __next__(self) -> Any:
        self.taken.append(_recording(next(self._source), set()))
        return self.taken[-1]


def _recording(value: Any, seen: set[int]) -> Any:
    """Return a copy of the value with each iterator wrapped in `_Recorded`, or the value itself if it has none."""
    if isinstance(value, Iterator) and not isinstance(value, IOBase):
        return _Recorded(value)
    if isinstance(value, RootModel):  # Copying it would copy its root, which an iterator does not allow.
        root = _recording(value.root, seen)
        return value if root is value.root else value.model_construct(root)
    has_fields = isinstance(value, BaseModel) or is_dataclass(type(value))
    if id(value) in seen or not (has_fields or type(value) in (dict, list)):
        return value
    seen.add(id(value))
    parts = getattr(value, "__dict__", {}) if has_fields else value
    original = value
    for key, item in parts.items() if isinstance(parts, dict) else enumerate(parts):
        if (recorded := _recording(item, seen)) is not item:
            value = copy(value) if value is original else value
            (vars(value) if has_fields else value)[key] = recorded
    return value


def _with_names(value: Any, written: Any) -> Any:
    if not isinstance(written, list | dict):
        return written
    if isinstance(value, RootModel):
        return _with_names(value.root, written)
    if isinstance(value, Enum):
        return _with_names(value.value, written)
    if isinstance(written, list):
        if isinstance(value, Iterator):  # A computed field makes a new one each time.
            value = value.taken if isinstance(value, _Recorded) else list(value)
        if not isinstance(value, Collection):
            return written
        if len(value) != len(written):
            used_up = len(value) == 0 and any(isinstance(item, list | dict) for item in written)
            if used_up or (any(map(_columns, value)) and any(isinstance(item, list) for item in written)):
                raise Unreadable("a model's rows cannot be matched with their names")
            return written
        items = list(map(_with_names, value, written))
        return _object(names, items) if (names := _columns(value)) else items
    if isinstance(value, Mapping):
        _check_keys(value)
        sources = value.values() if len(value) == len(written) else map(value.get, written)
        return dict(zip(written, map(_with_names, sources, written.values()), strict=True))
    if isinstance(value, BaseModel) or is_dataclass(value):
        kind = type(value)
        named = {f.alias or name: name for name, f in getattr(kind, "__pydantic_computed_fields__", {}).items()}
        named |= {f.serialization_alias or name: name for name, f in getattr(kind, "__pydantic_fields__", {}).items()}
        return {key: _with_names(getattr(value, named.get(key) or key, None), item) for key, item in written.items()}
    return written
