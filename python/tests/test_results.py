"""Whatever form a result or an error has, its values reach the gateway under their names or not at all."""

import asyncio
import io
import json
import sqlite3
import threading
from collections import ChainMap, Counter, deque
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from ipaddress import ip_network
from types import MappingProxyType, SimpleNamespace
from typing import Any, NamedTuple
from xml.etree import ElementTree

import pytest
from langchain_core.tools import ToolException, tool
from pydantic import BaseModel, Field, RootModel, ValidationError, computed_field, field_serializer, field_validator

import dogwood
from harness import call, code, invoke, masked

PHONE, MASKED = "13800138000", "138****8000"
ROW = {"name": "Wei", "phone": MASKED}


@pytest.fixture
def send(client):
    def through_gateway(function, mode="sync", **options):
        wrapped = dogwood.wrap(tool("note", description="Its own.", **options)(function), client)
        return invoke(mode, wrapped, call("note", text="a"))

    return through_gateway


class Person(NamedTuple):
    name: str
    phone: str


WEI = Person("Wei", PHONE)


def people():
    yield WEI


@dataclass(frozen=True, slots=True)
class Page:
    rows: Any


class Box(BaseModel):
    rows: Any


class Stream(BaseModel, frozen=True):
    rows: Iterable[Person]


class Computed(BaseModel):
    @computed_field(alias="rows")
    def found(self) -> Iterable[Person]:
        return people()


class Guarded(BaseModel):
    rows: Iterable[Person]
    key: str = "private"
    owner: Any = Field(None, exclude=True)

    @field_serializer("key", when_used="json")
    def hide(self, key):
        return "hidden"


def guarded():
    made = Guarded(rows=people())
    made.owner = made
    return made


class Filtered(BaseModel):
    rows: list[Person]

    @field_serializer("rows")
    def first(self, rows):
        return rows[:1]


class Staff(Enum):
    FIRST = WEI


class ListRow(list):
    """As psycopg2's DictRow."""

    def keys(self):
        return iter(Person._fields)


class Plain:
    def __init__(self):
        self.name, self.phone = WEI


class Printable(Plain):
    def __str__(self):
        return f"name  phone\n{self.name}  {self.phone}"


class Column(Printable):
    """As a pandas Series, whose keys are its rows' labels."""

    def __array__(self): ...

    def keys(self):
        return [0]

    def __getitem__(self, label):
        return self.phone


def query(columns=f"'Wei' name, '{PHONE}' phone"):
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        return database.execute(f"SELECT {columns}").fetchall()


ROWS = {
    "generator": people,
    "map": lambda: map(Person._make, [WEI]),
    "deque": lambda: deque([WEI]),
    "values": lambda: {1: WEI}.values(),
    "items": lambda: [WEI._asdict().items()],
    "enum": lambda: [Staff.FIRST],
    "sqlite": query,
    "list with keys": lambda: [ListRow(WEI)],
    "mapping proxy": lambda: [MappingProxyType(WEI._asdict())],
    "chain map": lambda: [ChainMap(WEI._asdict())],
    "namespace": lambda: [SimpleNamespace(**WEI._asdict(), _key="private")],
    "root model": lambda: RootModel[Iterable[Person]](people()),
}


@pytest.mark.parametrize("holder", [dict, Page, Box, SimpleNamespace])
@pytest.mark.parametrize("rows", ROWS)
def test_rows_keep_their_names(send, holder, rows):
    assert json.loads(masked(send(lambda text: holder(rows=ROWS[rows]())))) == {"rows": [ROW]}


@pytest.mark.parametrize(
    ("make", "shown"),
    [
        (query, [ROW]),
        (lambda: Stream(rows=[WEI]), {"rows": [ROW]}),
        (Computed, {"rows": [ROW]}),
        (guarded, {"rows": [ROW], "key": "hidden"}),
        (lambda: Box(rows={"a": [Stream(rows=people())]}), {"rows": {"a": [{"rows": [ROW]}]}}),
        (lambda: Box(rows=(people() for _ in "a")), {"rows": [[ROW]]}),
        (lambda: {"file": io.StringIO(f"a: 1\nphone: {PHONE}")}, {"file": f"a: 1\nphone: {MASKED}"}),
        (lambda: [Fraction(1, 3), ip_network("10.0.0.0/8"), range(2)], ["1/3", "10.0.0.0/8", [0, 1]]),
        (lambda: {"error": ValueError("late")}, {"error": "late"}),
    ],
)
def test_other_forms_of_result(send, make, shown):
    message = send(lambda text: make())
    assert json.loads(masked(message) if MASKED in str(shown) else message.content) == shown


def test_a_cursor_names_its_rows(send):
    with closing(sqlite3.connect(":memory:")) as database:
        message = send(lambda text: database.execute("SELECT ? name, ? phone", WEI))
    assert json.loads(masked(message)) == [ROW]


def test_an_attrs_class_shows_what_its_repr_shows(send, need):
    need("attrs")
    import attrs

    kind = attrs.make_class("Kind", {name: attrs.field(repr=name != "key") for name in ("name", "phone", "key", "_id")})
    assert json.loads(masked(send(lambda text: kind(*WEI, "private", 1)))) == ROW


def test_a_data_frame_is_its_rows(send, need):
    need("pandas")
    import pandas

    frame = pandas.DataFrame([WEI]).assign(day=pandas.NaT)

    def returning(value):
        return send(lambda text: value)

    for rows in frame, frame.set_index("phone"), frame.to_dict("records"):
        assert json.loads(masked(returning(rows))) == [ROW | {"day": None}]
    for other in frame.T, frame["phone"], frame.to_records():
        assert code(returning(other)) == "OUTPUT_INVALID"


async def later():
    yield WEI


UNREADABLE = {
    "plain class": Plain,
    "table as text": Printable,
    "in a model": lambda: Box(rows=Printable()),
    "series": Column,
    "element": lambda: ElementTree.fromstring(f"<a><phone>{PHONE}</phone></a>"),
    "key with fields": lambda: Counter([WEI]),
    "key with fields in a model": lambda: Box(rows={WEI: 1}),
    "keys that collide": lambda: {1: WEI, "1": WEI},
    "columns that collide": lambda: query("1 id, 2 id"),
    "rows that a serialiser chose": lambda: Filtered(rows=[WEI, WEI]),
    "generator in a model's tuple": lambda: Box(rows=(people(),)),
    "nested async generator": lambda: {"rows": later()},
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_result_that_would_lose_its_names_is_withheld(send, caplog, name):
    message = send(lambda text: UNREADABLE[name]())
    assert (message.status, code(message)) == ("error", "OUTPUT_INVALID")
    assert PHONE not in message.content + caplog.text


def test_the_log_names_the_type_that_was_withheld(send, caplog):
    send(lambda text: [Plain()])
    assert "the type Plain has no JSON form" in caplog.text


class Contact(BaseModel):
    phone: str | list[str] = ""
    age: int = 0

    @field_validator("phone")
    @classmethod
    def known(cls, phone):
        raise ValueError(f"sorry, {phone} is unknown")


class Family(BaseModel):
    members: list[Contact]


def invalid(phone=int(PHONE)):
    try:
        Family(members=[{"phone": phone, "age": "old"}])
    except ValidationError as error:
        return error


WRAPPERS = {
    "itself": lambda error: error,
    "text": lambda error: RuntimeError(f"bad row: {error}"),
    "argument": lambda error: RuntimeError("bad row", error),
    "errors": lambda error: ToolException(error.errors()),
    "refusal": lambda error: dogwood.Refused(error.json()),
    "group": lambda error: RuntimeError(repr(ExceptionGroup("rows", [error]))),
}


@pytest.mark.parametrize("phone", [int(PHONE), [int(PHONE)], PHONE], ids=["type", "item", "validator"])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_validation_error_does_not_show_a_sensitive_input(send, gateway, wrapper, phone):
    def function(text: str):
        try:
            raise invalid(phone)
        except ValidationError as error:
            raise WRAPPERS[wrapper](error) from None

    message = send(function)
    (record,) = gateway.audit(f"trace_id = '{message.response_metadata['dogwood']['trace_id']}'")
    assert code(message) == "TOOL_ERROR" and "invalid Family" in message.content
    assert PHONE not in message.content + json.dumps(record)


def test_a_validation_error_still_says_what_is_wrong(send):
    assert 'int_parsing {"age": "Input should be a valid integer' in send(lambda text: Contact(age="old")).content


def test_a_validation_errors_text_loses_its_inputs_without_the_exception(send):
    def function(text: str):
        raise KeyError(str(invalid()))

    content = send(function).content
    assert "validation errors for Family" in content and PHONE not in content


async def streams(text: str):
    await asyncio.sleep(0)
    yield WEI


async def fetch():
    await asyncio.sleep(0)
    return [WEI]


async def forgets_to_await():
    return fetch()


@pytest.mark.parametrize("function", [streams, lambda text: fetch(), lambda text: forgets_to_await()])
def test_async_work_is_run(mode, send, function):
    message = send(function, mode)
    assert (message.status, json.loads(masked(message))) == ("success", [ROW])


def test_async_work_may_come_with_an_artifact(mode, send):
    async def pair():
        return later(), "for the app"

    message = send(lambda text: pair(), mode, response_format="content_and_artifact")
    assert (json.loads(masked(message)), message.artifact) == ([ROW], "for the app")


def test_an_async_generator_fails_like_a_function(mode, send):
    async def function(text: str):
        yield 1
        raise ValueError(f"phone={PHONE}")

    message = send(function, mode)
    assert code(message) == "TOOL_ERROR" and f"phone={MASKED}" in message.content


@pytest.mark.parametrize("function", [streams, lambda text: fetch()])
def test_async_work_that_would_block_the_loop_is_refused(send, function):
    async def main():
        return send(function)

    message = asyncio.run(main())
    assert (message.status, code(message)) == ("error", "TOOL_ERROR") and "ainvoke" in message.content


def test_a_generator_does_not_run_on_the_loop(send):
    def function(text: str):
        yield threading.current_thread() is threading.main_thread()

    assert send(function, "async").content == "[false]"
