"""Contracts written from an app's tools load, lint and serve those tools."""

import json
from datetime import date
from typing import Annotated, Literal

import pytest
from langchain_core.tools import tool
from langgraph.prebuilt import InjectedState
from pydantic import BaseModel, Field

import dogwood
from harness import Gateway, call, code


class Line(BaseModel):
    sku: str = Field(description="The product's code.")
    count: int = Field(1, ge=1, le=99)


@tool(parse_docstring=True)
def find_orders(since: date, status: Literal["open", "paid"] | None = None) -> str:
    """查询订单: lists the customer's orders.

    Args:
        since: The first day.
        status: Which orders to list.
    """
    return f"{since:%A} {status}"


def place_order(lines: list[Line], state: Annotated[dict, InjectedState]) -> str:
    """Places an order."""
    return "placed"


pytestmark = pytest.mark.usefixtures("binary")


def test_the_contracts_pass_lint_and_fit_their_tools(tmp_path):
    written = dogwood.write_contracts([find_orders, place_order], tmp_path, read_only=["find_orders"])
    assert written == {"find_orders": "added", "place_order": "added"}
    assert "state" not in (tmp_path / "contracts/place_order.yaml").read_text()
    (tmp_path / "policies").mkdir()
    (tmp_path / "policies/all.cedar").write_text('@id("all") permit (principal, action, resource);')
    with Gateway(tmp_path) as gateway, gateway.client() as client:
        assert json.loads(gateway.run("lint", "--format", "json"))["summary"]["errors"] == 0
        find, place = dogwood.wrap(find_orders, client), dogwood.wrap(place_order, client)
        assert find.description == "查询订单: lists the customer's orders."
        assert find.invoke({"since": "2026-01-31"}) == "Saturday None"
        assert code(find.invoke(call("find_orders", since="下周三"))) == "INVALID_ARGUMENTS"
        assert code(place.invoke(call("place_order", lines=[{"sku": "a", "count": 100}]))) == "INVALID_ARGUMENTS"
        assert code(place.invoke(call("place_order", lines=[{"sku": "a"}]))) == "CONFIRMATION_REQUIRED"


def test_a_persons_edits_are_kept(tmp_path):
    dogwood.write_contracts([find_orders], tmp_path)
    contract = tmp_path / "contracts/find_orders.yaml"
    contract.write_text(edited := contract.read_text() + "allowed_roles: [staff]\n")
    changed = find_orders.model_copy(update={"description": "Lists orders."})
    dogwood.write_contracts([changed], tmp_path)
    assert contract.read_text() == edited
    assert dogwood.write_contracts([changed], tmp_path, update=True) == {"find_orders": "updated"}
    assert "Lists orders." in contract.read_text() and "allowed_roles" in contract.read_text()


def test_mistakes_are_named(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="find_order$"):
        dogwood.write_contracts([find_orders], tmp_path, read_only=["find_order"])
    monkeypatch.setenv("DOGWOOD_BIN", str(tmp_path / "absent"))
    with pytest.raises(RuntimeError, match="DOGWOOD_BIN"):
        dogwood.write_contracts([find_orders], tmp_path)
