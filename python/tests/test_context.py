"""Each call goes out under the identity, session and trace of its own request."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

import dogwood
from harness import Thread, call, code, invoke, one_node, turn

USERS = [f"user-{n}" for n in range(12)]
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"


def test_parallel_requests_keep_their_own_identity(mode, tools):
    graph = one_node(ToolNode(tools))

    def question(user):
        return {"messages": [turn(call("lookup", user_id=user), call("lookup", user_id="u1"))]}

    def in_thread(user, barrier):
        with dogwood.context(user=user, trace=user):
            barrier.wait(30)
            return graph.invoke(question(user))

    async def in_task(user, barrier):
        with dogwood.context(user=user, trace=user):
            await barrier.wait()
            return await graph.ainvoke(question(user))

    async def all_tasks(barrier):
        return await asyncio.gather(*(in_task(user, barrier) for user in USERS))

    if mode == "async":
        states = asyncio.run(all_tasks(asyncio.Barrier(len(USERS))))
    else:
        with ThreadPoolExecutor(len(USERS)) as pool:
            states = list(pool.map(in_thread, USERS, [threading.Barrier(len(USERS))] * len(USERS)))
    for user, state in zip(USERS, states, strict=True):
        own, foreign = state["messages"][1:]
        assert (code(own), code(foreign), own.response_metadata["dogwood"]["trace_id"]) == (
            "OK",
            "OWNER_MISMATCH",
            user,
        )


def test_blocks_nest_and_end(client):
    def may_wipe():
        return "wipe" in [each.name for each in client.tools()]

    with dogwood.context(roles=["staff", "admin"]) as trace:
        with dogwood.context(session="s") as inner:
            assert may_wipe() and inner == trace
        with dogwood.context(roles=[]):
            assert not may_wipe()
    assert not may_wipe()


def test_the_session_is_the_thread_unless_one_is_given(mode, tools, gateway):
    thread = Thread(mode, tools)
    with dogwood.context(user="用户", tenant="acme", roles="staff"):
        thread.send(call("refund", amount=1))
    assert [(each["user_id"], each["tenant_id"]) for each in gateway.waiting(thread.id)] == [("用户", "acme")]
    with dogwood.context(session=f"not {thread.id}"):
        thread.send(call("refund", amount=2))
    assert [each["parameters"] for each in gateway.waiting(f"not {thread.id}")] == [{"amount": 2}]


def test_a_traceparent_reaches_the_function(mode, client):
    def note(text: str):
        return dogwood.traceparent()

    with dogwood.context(traceparent=f"00-{TRACE}-00f067aa0ba902b7-01") as trace:
        assert (trace, invoke(mode, dogwood.wrap(note, client), {"text": "n"}).split("-")[1]) == (TRACE, TRACE)
        assert dogwood.traceparent() is None


@pytest.mark.parametrize(
    "given",
    [
        {"user": "u1 "},
        {"user": "u1\r\nX-Dogwood-Roles: admin"},
        {"user": 7},
        {"roles": ["staff,admin"]},
        {"token": "Bearer abc"},
        {"token": "abc", "user": "u1"},
    ],
)
def test_an_identity_that_would_arrive_changed_is_an_error(given):
    with pytest.raises(ValueError):
        dogwood.Client(**given)
    with pytest.raises(ValueError), dogwood.context(**given):
        pass


@pytest.mark.parametrize("url", ["localhost:8484", "http://", "http://me:secret@127.0.0.1", "http://127.0.0.1/?a=1"])
def test_a_bad_address_is_an_error(url):
    with pytest.raises(ValueError, match="url must be like"):
        dogwood.Client(url)


def test_an_address_may_be_pasted_loosely(gateway):
    with dogwood.Client(f" {gateway.url}/\n", agent="support") as client:
        assert client.tools()


def test_a_run_with_no_thread_keeps_its_own_facts_and_gets_no_others(mode, client):
    def order(number: str):
        return "open"

    def cancel(number: str):
        return "cancelled"

    def step(name):
        tools = ToolNode([dogwood.wrap(order, client), dogwood.wrap(cancel, client)])
        return one_node((lambda _: {"messages": [turn(call(name, number=mode))]}) | tools)

    def run(*names):
        graph = StateGraph(MessagesState).add_sequence([(name, step(name)) for name in names]).add_edge(START, names[0])
        return [code(message) for message in invoke(mode, graph.compile(), {"messages": []})["messages"]]

    assert run("order", "cancel") == ["OK", "OK"]
    assert run("cancel") == ["RULE_VIOLATION"]
