"""A real gateway, and small graphs to put in front of it."""

import asyncio
import os
import uuid
from pathlib import Path

import httpx
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

import dogwood.testing

ROOT = Path(__file__).parents[2]
WORKSPACE = Path(__file__).parent / "workspace"


def environment(**more):
    """The environment of a child process, which imports the same code as the tests."""
    path = os.pathsep.join(str(ROOT / "python" / folder) for folder in ("src", "tests"))
    return os.environ | {"PYTHONPATH": path} | more


class Gateway(dogwood.testing.Gateway):
    """The package's test gateway, with an approver at the approvals page."""

    def client(self, user="u1", **more):
        return super().client("support", user=user, **more)

    def _as_approver(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.approver_token}"}
        return httpx.request(method, self.url + path, headers=headers, trust_env=False, verify=False, **options)

    def waiting(self, session):
        approvals = self._as_approver("GET", "/v1/approvals").json()["approvals"]
        return [approval for approval in approvals if approval["session_id"] == session]

    def settle(self, approval_id, verb, **body):
        self._as_approver("POST", f"/v1/approvals/{approval_id}/{verb}", json=body).raise_for_status()


class ScriptedModel(GenericFakeChatModel):
    """Says what the test tells it to."""

    def bind_tools(self, tools, **_):
        return self


def call(name, id="call_0", **args):
    return {"type": "tool_call", "name": name, "id": id, "args": args}


def turn(*calls):
    """A model's message with these calls, numbered from zero as some providers do in every turn."""
    return AIMessage("", tool_calls=[each | {"id": f"call_{n}"} for n, each in enumerate(calls)])


def one_node(node, saver=None, state=MessagesState):
    return StateGraph(state).add_node("tools", node).add_edge(START, "tools").compile(checkpointer=saver)


def invoke(mode, runnable, *arguments, **options):
    if mode == "async":
        return asyncio.run(runnable.ainvoke(*arguments, **options))
    return runnable.invoke(*arguments, **options)


def code(message):
    return message.response_metadata["dogwood"]["code"]


def masked(message):
    """Return a message's result, and check that the model is told of its masks."""
    result, _, notice = message.content.rpartition("\n\n")
    assert notice.startswith("Sensitive values were masked"), message.content
    return result


class Thread:
    """One conversation with a graph, or with a ToolNode of a list of tools."""

    def __init__(self, mode, graph, **options):
        self.graph = one_node(ToolNode(graph), InMemorySaver()) if isinstance(graph, list) else graph
        self.id = uuid.uuid4().hex
        self.config = {"configurable": {"thread_id": self.id}}
        self._mode, self._options = mode, options

    def run(self, given):
        self.state = invoke(self._mode, self.graph, given, self.config, **self._options)
        return self

    def send(self, *calls):
        return self.run({"messages": [turn(*calls)]})

    def resume(self, answer):
        return self.run(Command(resume=answer))

    @property
    def interrupt(self):
        (only,) = self.state["__interrupt__"]
        return only

    @property
    def asked(self):
        return self.interrupt.value["tool"], self.interrupt.value["arguments"]

    @property
    def results(self):
        assert "__interrupt__" not in self.state
        return [message for message in self.state["messages"] if isinstance(message, ToolMessage)]

    @property
    def codes(self):
        return [code(message) for message in self.results]
