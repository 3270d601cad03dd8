"""Model steps reach the audit log and the budgets."""

import pytest
from langchain_core.messages import AIMessage

import dogwood
from harness import ScriptedModel, Thread, call, code, invoke, one_node


def model(tokens):
    usage = {"input_tokens": tokens, "output_tokens": 7, "total_tokens": tokens + 7}
    return ScriptedModel(messages=iter([AIMessage("Hello.", usage_metadata=usage)]))


def test_a_step_is_recorded_in_its_trace_and_session(mode, client, gateway):
    prompts = mode == "async"
    thread = Thread(mode, one_node((lambda state: state["messages"]) | model(12) | (lambda reply: {"messages": reply})))
    thread.config["callbacks"] = [dogwood.CallbackHandler(client, prompts=prompts)]
    with dogwood.context(trace=f"steps/../{mode}", tags={"app": "shop"}) as trace:
        thread.run({"messages": ["Where is my parcel?"]})
    (row,) = gateway.audit(f"trace_id = '{trace}'")
    assert (row["model"], row["input_tokens"], row["output_tokens"]) == ("ScriptedModel", 12, 7)
    assert (row["user_id"], row["session_id"]) == ("u1", thread.id)
    assert ("Where is my parcel?" in str(row)) == prompts


def test_tokens_count_against_the_budget(mode, client, tools):
    config = {"callbacks": [dogwood.CallbackHandler(client)]}
    with dogwood.context(agent="thrifty"):
        invoke(mode, model(10), "Hi.", config)
        assert code(tools[2].invoke(call("note", text="a"))) == "OK"
        invoke(mode, model(90), "Hi.", config)
        assert code(tools[2].invoke(call("note", text="b"))) == "BUDGET_EXCEEDED"


def test_a_failed_model_call_leaves_nothing_behind(client):
    handler = dogwood.CallbackHandler(client)
    with pytest.raises((StopIteration, RuntimeError)):
        ScriptedModel(messages=iter([])).invoke("Hi.", {"callbacks": [handler]})
    assert not handler._running


def test_a_lost_step_is_logged_and_the_run_goes_on(own_gateway, caplog):
    own_gateway.stop()
    with own_gateway.client() as client:
        assert model(1).invoke("Hi.", {"callbacks": [dogwood.CallbackHandler(client)]}).content == "Hello."
    assert "a model step was not recorded" in caplog.text
