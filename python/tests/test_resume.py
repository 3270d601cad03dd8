"""An answer settles the one call that was shown, and no call runs twice."""

import asyncio
import itertools
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime
from langgraph.types import Command, RetryPolicy, interrupt

import dogwood
from harness import ScriptedModel, Thread, call, environment, one_node, turn

REFUND, EMAIL, NOTE = call("refund", amount=10), call("send_email", to="a"), call("note", text="n")


@pytest.fixture(params=["async", "exit"], ids=["saved as it goes", "saved on exit"])
def durability(request):
    return request.param


@pytest.fixture(params=["flat", "subgraph"])
def thread(request, mode, durability, tools):
    node = ToolNode(tools) if request.param == "flat" else one_node(ToolNode(tools))
    return Thread(mode, one_node(node, InMemorySaver()), durability=durability)


def test_true_approves_and_runs_the_call_once(mode, tools, ran, gateway):
    thread = Thread(mode, tools).send(REFUND)
    assert (thread.asked, ran) == (("refund", {"amount": 10}), [])
    assert [each["id"] for each in gateway.waiting(thread.id)] == [thread.interrupt.value["approval_id"]]
    assert (thread.resume(True).results[0].content, ran) == ("refunded 10", ["refund 10"])
    # The next turn has the same call with the same id. It is a new call all the same.
    assert (thread.send(REFUND).asked, ran) == (("refund", {"amount": 10}), ["refund 10"])


def test_false_rejects(mode, tools, ran, gateway):
    thread = Thread(mode, tools).send(REFUND).resume(False)
    assert (thread.codes, ran, gateway.waiting(thread.id)) == (["CONFIRMATION_REJECTED"], [], [])
    assert (thread.send(REFUND).codes, ran) == (["CONFIRMATION_REJECTED"] * 2, [])


@pytest.mark.parametrize("answer", ["no", "False", 1, {"approve": False}])
def test_no_other_answer_approves(tools, ran, answer):
    thread = Thread("sync", tools).send(REFUND).resume(answer)
    assert (thread.interrupt.value["problem"], ran) == ("Resume with True or False.", [])
    assert thread.resume(True).codes == ["OK"]


def test_only_the_refund_is_approved_and_the_email_still_waits(thread, ran):
    thread.send(NOTE, REFUND, EMAIL)
    assert (thread.asked[0], ran) == ("refund", ["note n"])
    assert (thread.resume(True).asked[0], ran) == ("send_email", ["note n", "refund 10"])
    # LangGraph still holds the last True, and offers it again.
    assert (thread.run(None).asked[0], ran) == ("send_email", ["note n", "refund 10"])
    assert [each.content for each in thread.resume(True).results] == ["noted n", "refunded 10", "sent"]
    assert ran == ["note n", "refund 10", "email a"]


@pytest.mark.parametrize("by_id", [False, True], ids=["bare", "by id"])
def test_each_answer_goes_to_the_call_that_was_shown(mode, tools, ran, by_id):
    amounts = (10, 900, 30)
    for answers in itertools.product([True, False], repeat=3):
        ran.clear()
        thread = Thread(mode, tools).send(*(call("refund", amount=amount) for amount in amounts))
        for amount, answer in zip(amounts, answers, strict=True):
            assert thread.asked == ("refund", {"amount": amount})
            thread.resume({thread.interrupt.id: answer} if by_id else answer)
        assert ran == [f"refund {amount}" for amount in itertools.compress(amounts, answers)]
        assert thread.codes == ["OK" if answer else "CONFIRMATION_REJECTED" for answer in answers]


def test_an_answer_sent_twice_does_not_approve_the_next_call(mode, tools, ran):
    thread = Thread(mode, tools).send(REFUND, call("refund", amount=900))
    answer = {thread.interrupt.id: True}
    assert (thread.resume(answer).resume(answer).asked, ran) == (("refund", {"amount": 900}), ["refund 10"])


def test_identical_calls_need_an_approval_each(mode, tools, ran):
    thread = Thread(mode, tools).send(REFUND, REFUND).resume(True)
    assert (thread.asked[0], ran) == ("refund", ["refund 10"])
    assert (thread.resume(True).codes, ran) == (["OK", "OK"], ["refund 10"] * 2)


def test_calls_that_share_an_id_are_told_apart(mode, tools, ran):
    thread = Thread(mode, tools).run({"messages": [AIMessage("", tool_calls=[REFUND, call("refund", amount=900)])]})
    assert (thread.resume(True).asked, ran) == (("refund", {"amount": 900}), ["refund 10"])


def test_a_call_that_was_approved_elsewhere_does_not_pass_its_answer_on(thread, ran, gateway):
    thread.send(REFUND, call("refund", amount=900))
    gateway.settle(thread.interrupt.value["approval_id"], "approve")
    assert (thread.resume(True).asked, ran) == (("refund", {"amount": 900}), ["refund 10"])


def test_false_outranks_an_approval_from_elsewhere(thread, ran, gateway):
    thread.send(REFUND, EMAIL)
    gateway.settle(thread.interrupt.value["approval_id"], "approve")
    assert (thread.resume(False).resume(True).codes, ran) == (["CONFIRMATION_REJECTED", "OK"], ["email a"])


def test_without_an_approver_token_only_the_queue_approves(mode, gateway, tools_for, ran):
    with gateway.client(approver_token=None) as client:
        thread = Thread(mode, tools_for(client)).send(REFUND, EMAIL).resume(True)
        assert "approver_token" in thread.interrupt.value["problem"] and ran == []
        gateway.settle(thread.interrupt.value["approval_id"], "approve")
        assert (thread.run(None).asked[0], ran) == ("send_email", ["refund 10"])
        gateway.settle(thread.interrupt.value["approval_id"], "reject", reason="wrong address")
        assert "wrong address" in thread.run(None).results[1].content and ran == ["refund 10"]


def test_an_expired_approval_is_asked_for_again(client, ran):
    def expiring() -> None:
        ran.append("expiring")

    thread = Thread("sync", [dogwood.wrap(expiring, client)]).send(call("expiring"))
    time.sleep(0.06)
    assert "expired" in thread.resume(True).interrupt.value["problem"] and ran == []


def test_another_users_answer_does_not_approve(tools, ran):
    thread = Thread("sync", tools).send(REFUND)
    with dogwood.context(user="u2"):
        assert "another caller" in thread.resume(True).interrupt.value["problem"] and ran == []


def test_edited_arguments_are_asked_about_and_siblings_do_not_run_again(mode, tools, ran):
    thread = Thread(mode, tools).send(NOTE, REFUND)
    edited = turn(NOTE, call("refund", amount=900))
    edited.id = thread.state["messages"][0].id
    thread.graph.update_state(thread.config, {"messages": [edited]}, as_node="__start__")
    assert (thread.resume(True).asked, ran) == (("refund", {"amount": 900}), ["note n"])
    assert (thread.resume(True).codes, ran) == (["OK", "OK"], ["note n", "refund 900"])


def test_a_slow_sibling_ends_before_the_graph_stops(mode, client, tools, ran):
    def note(text: str) -> str:
        time.sleep(0.15)
        ran.append("note")
        return "late"

    thread = Thread(mode, [tools[0], dogwood.wrap(note, client)]).send(REFUND, NOTE)
    assert [each.content for each in thread.resume(True).results] == ["refunded 10", "late"]
    assert ran == ["note", "refund 10"]


def test_a_sibling_that_failed_does_not_run_again(mode, client, tools, ran):
    def lookup(user_id: str, limit: int) -> None:
        ran.append("lookup")
        raise OSError("the disk is away")

    thread = Thread(mode, [tools[0], dogwood.wrap(lookup, client)]).send(call("lookup", user_id="u1"), REFUND)
    assert "the disk is away" in thread.resume(True).results[0].content and ran == ["lookup", "refund 10"]


def test_a_siblings_update_and_artifact_outlive_the_resume(mode, durability, client, tools, ran):
    class State(MessagesState):
        notes: int

    def note(text: str, runtime: ToolRuntime) -> Command:
        ran.append("note")
        return Command(update={"notes": 1, "messages": [ToolMessage("done", tool_call_id=runtime.tool_call_id)]})

    @tool(response_format="content_and_artifact", description="Its own.")
    def lookup(user_id: str, limit: int):
        return "found", {"rows": [1, 2]}

    node = ToolNode([tools[0], dogwood.wrap(note, client), dogwood.wrap(lookup, client)])
    thread = Thread(mode, one_node(node, InMemorySaver(), State), durability=durability)
    thread.send(NOTE, call("lookup", user_id="u1"), REFUND).resume(True)
    assert (thread.state["notes"], thread.results[1].artifact, ran) == (1, {"rows": [1, 2]}, ["note", "refund 10"])


def test_a_sibling_runs_once_even_if_the_gateway_has_forgotten_it(mode, own_gateway, tools_for, ran):
    with own_gateway.client() as client:
        thread = Thread(mode, tools_for(client)).send(NOTE, REFUND)
        own_gateway.stop()
        for file in own_gateway._folder.glob("state.db*"):
            file.unlink()
        own_gateway.start()
        assert (thread.resume(True).resume(True).codes, ran) == (["OK", "OK"], ["note n", "refund 10"])


def test_a_sibling_runs_once_even_if_the_checkpointer_loses_its_output(mode, tools, ran, caplog):
    class Forgetful(InMemorySaver):
        def put_writes(self, config, writes, *rest):
            if writes[0][0].startswith("dogwood"):
                raise OSError
            super().put_writes(config, writes, *rest)

    thread = Thread(mode, one_node(ToolNode(tools), Forgetful())).send(NOTE, REFUND).resume(True)
    assert ([each.content for each in thread.results], ran) == (["noted n", "refunded 10"], ["note n", "refund 10"])
    assert "did not take the output" in caplog.text


def test_an_answer_to_another_tools_question_approves_nothing(mode, durability, tools, ran):
    @tool(description="Asks.")
    def ask() -> bool:
        return interrupt("Go on?")

    thread = Thread(mode, [ask, *tools], durability=durability).send(call("ask"), REFUND)
    assert thread.interrupt.value == "Go on?"
    assert (thread.resume(True).asked[0], thread.run(None).asked[0], ran) == ("refund", "refund", [])
    assert ([each.content for each in thread.resume(True).results], ran) == (["true", "refunded 10"], ["refund 10"])


def test_a_wrapped_function_may_ask_its_own_question(mode, client, ran):
    def refund(amount: int) -> None:
        ran.append(interrupt("To which card?"))

    thread = Thread(mode, [dogwood.wrap(refund, client)]).send(REFUND).resume(True)
    assert thread.interrupt.value == "To which card?"
    assert (thread.resume("visa").codes, ran) == (["OK"], ["visa"])


def test_a_node_may_call_tools_itself(tools, ran):
    def node(state):
        for _ in range(2):
            tools[2].invoke({"text": "n"})
        return {"messages": [AIMessage(tools[0].invoke({"amount": 10}))]}

    thread = Thread("sync", one_node(node, InMemorySaver())).run({"messages": []}).resume(True)
    assert (thread.state["messages"][-1].content, ran) == ("refunded 10", ["note n", "note n", "refund 10"])


@pytest.mark.parametrize("saved", [True, False], ids=["checkpointer", "none"])
@pytest.mark.parametrize("through", ["invoke", "ToolNode"])
def test_a_retried_node_does_not_repeat_its_calls(mode, tools, ran, saved, through):
    failures = [ConnectionError(), ConnectionError()]

    def node(state):
        if through == "invoke":
            for _ in range(2):
                tools[2].invoke({"text": "n"})
        else:
            ToolNode(tools).invoke(state)
        if failures:
            raise failures.pop()

    builder = StateGraph(MessagesState).add_node(node, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
    Thread(mode, builder.add_edge(START, "node").compile(InMemorySaver() if saved else None)).send(NOTE, NOTE)
    assert (failures, ran) == ([], ["note n", "note n"])


def test_a_wrapped_function_may_call_other_tools(client, tools, ran):
    def refund(amount: int) -> str:
        return tools[2].invoke({"text": "n"})

    thread = Thread("sync", [dogwood.wrap(refund, client)]).send(REFUND, call("refund", amount=20))
    assert (thread.resume(True).resume(True).codes, ran) == (["OK", "OK"], ["note n", "note n"])


def test_create_agent_asks_about_all_calls_at_once(mode, need, tools, ran):
    need("langchain")
    from langchain.agents import create_agent

    model = ScriptedModel(messages=iter([turn(NOTE, REFUND, EMAIL), "Done."]))
    thread = Thread(mode, create_agent(model, tools, checkpointer=InMemorySaver())).run({"messages": ["Go."]})
    ids = {each.value["tool"]: each.id for each in thread.state["__interrupt__"]}
    assert (thread.resume({ids["refund"]: True}).asked[0], ran) == ("send_email", ["note n", "refund 10"])
    assert thread.resume(False).codes == ["OK", "OK", "CONFIRMATION_REJECTED"]
    assert (thread.state["messages"][-1].content, ran) == ("Done.", ["note n", "refund 10"])


def test_the_functional_api(tools, ran):
    @task
    def pay(amount):
        return tools[0].invoke({"amount": amount})

    @entrypoint(checkpointer=InMemorySaver())
    def flow(amounts):
        return [tools[2].invoke({"text": "n"}), *(pay(amount).result() for amount in amounts)]

    thread = Thread("sync", flow).run([10, 900]).resume(True)
    assert (thread.asked, thread.run(None).asked) == (("refund", {"amount": 900}),) * 2
    assert (thread.resume(False).state[:2], ran) == (["noted n", "refunded 10"], ["note n", "refund 10"])


def test_outside_a_graph_the_model_is_told_to_wait(tools, ran, gateway):
    with dogwood.context(session="no-graph"):
        assert "Wait for approval" in tools[0].invoke(REFUND).content and ran == []
        gateway.settle(gateway.waiting("no-graph")[0]["id"], "approve")
        assert asyncio.run(tools[0].ainvoke(REFUND)).content == "refunded 10"


def test_a_new_process_resumes_from_sqlite(need, gateway, tmp_path):
    need("langgraph.checkpoint.sqlite")

    def process(*arguments):
        command = [sys.executable, Path(__file__).with_name("resume_process.py"), gateway.url, *arguments]
        return json.loads(
            subprocess.check_output(command, cwd=tmp_path, env=environment(APPROVER=gateway.approver_token))
        )

    assert process("sync", "start") == {"asked": "refund", "ran": ["note"]}
    assert process("async", "approve", "look") == {"asked": "send_email", "ran": ["refund"]}
    assert process("sync", "look", "reject") == {"codes": ["OK", "OK", "CONFIRMATION_REJECTED"], "ran": []}
