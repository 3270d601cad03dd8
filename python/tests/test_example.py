"""The FastAPI example, with a gateway that checks JWTs."""

import copy
import os
import time
from unittest.mock import patch

import pytest
import yaml
from langchain_core.messages import AIMessage

import dogwood
from harness import ROOT, Gateway, ScriptedModel, call, code, turn

SECRETS = {"GATEWAY_SECRET": "g" * 32, "LOGIN_SECRET": "l" * 32}
LOOKUP, REFUND = call("query_order", order_id="A1", user_id="u1"), call("refund_order", order_id="A1", amount=80)


class Echo(ScriptedModel):
    """Makes the scripted calls, and where the script has None repeats what it was last told."""

    def _generate(self, messages, *rest, **options):
        reply = next(self.messages) or AIMessage(messages[-1].text)
        return ScriptedModel(messages=iter([reply]))._generate(messages)


@pytest.fixture(scope="module")
def gateway(binary):
    workspace = ROOT / "python/example"
    auth = yaml.safe_load((workspace / "dogwood.yaml").read_text())["auth"]
    with patch.dict(os.environ, SECRETS), Gateway(workspace, settings={"auth": auth}) as running:
        yield running


@pytest.fixture
def app(need, gateway, monkeypatch):
    need("fastapi", "jwt", "langchain")
    import app

    for name, value in (SECRETS | {"DOGWOOD_URL": gateway.url}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(app, "ORDERS", copy.deepcopy(app.ORDERS))
    return app


def serve(app, *script):
    import jwt
    from fastapi.testclient import TestClient

    http = TestClient(app.create_app(Echo(messages=iter(script))))

    def post(user, path, secret=SECRETS["LOGIN_SECRET"], **body):
        token = jwt.encode({"sub": user, "roles": ["customer"], "exp": time.time() + 300}, secret)
        return http.post(f"/threads/{path}", json=body, headers={"Authorization": f"Bearer {token}"})

    return post


def test_its_workspace_passes_check(gateway):
    assert "check passed" in gateway.run("check")


@pytest.mark.parametrize(("approve", "said", "refunded"), [(True, "Refunded 80.00.", 80), (False, "rejected", 0)])
def test_only_the_user_confirms_a_large_refund(app, approve, said, refunded):
    post = serve(app, turn(LOOKUP), turn(REFUND), None)
    question = post("u1", f"{approve}/messages", text="Refund 80 of A1.").json()["confirm"]
    assert (question["tool"], question["arguments"]) == ("refund_order", REFUND["args"])
    assert post("u1", f"{approve}/messages", text="Hello?").status_code == 409
    assert post("u2", f"{approve}/confirm", id=question["id"], approve=True).status_code == 409
    assert said in post("u1", f"{approve}/confirm", id=question["id"], approve=approve).json()["answer"]
    assert post("u1", f"{approve}/confirm", id=question["id"], approve=True).status_code == 409
    assert app.ORDERS["A1"]["refunded"] == refunded


def test_the_token_says_whose_orders_are_open(app, gateway):
    post = serve(app, turn(LOOKUP), None, turn(LOOKUP), None)
    assert post("u1", "t/messages", secret="x" * 32, text="Show A1.").status_code == 401
    assert "138****8000" in post("u1", "t/messages", text="Show A1.").json()["answer"]
    trace = post("u2", "t/messages", text="Show A1.").json()["trace_id"]
    rows = gateway.audit(f"trace_id = '{trace}'")
    assert [row["user_id"] for row in rows] == ["u2"] * 3
    assert [row["code"] for row in rows if row["tool_name"]] == ["OWNER_MISMATCH"]


@pytest.mark.parametrize("token", [None, "not.a.token"])
def test_without_a_valid_token_nothing_runs(app, gateway, token):
    with dogwood.Client(gateway.url, token=token) as client:
        assert code(dogwood.wrap(app.refund_order, client).invoke(REFUND)) == "UNAUTHENTICATED"
    assert app.ORDERS["A1"]["refunded"] == 0
