"""A real gateway, and small graphs to put in front of it."""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import httpx
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

import dogwood

ROOT = Path(__file__).parents[2]
WORKSPACE = Path(__file__).parent / "workspace"
APPROVER = "the-approver-token-of-these-tests"


def environment(**more):
    """The environment of a child process, which imports the same code as the tests."""
    path = os.pathsep.join(str(ROOT / "python" / folder) for folder in ("src", "tests"))
    return os.environ | {"PYTHONPATH": path} | more


class Gateway:
    """`dogwood serve` on a copy of a workspace."""

    def __init__(self, binary, workspace=WORKSPACE, **variables):
        self.folder = Path(tempfile.mkdtemp(prefix="dogwood-test-"))
        own = {"DOGWOOD_APPROVER_TOKEN": APPROVER, "XDG_CONFIG_HOME": str(self.folder / ".config")}
        self._binary, self._variables = binary, own | variables
        shutil.copytree(workspace, self.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
        self._http = httpx.Client(headers={"Authorization": f"Bearer {APPROVER}"}, trust_env=False)
        self.url = "http://127.0.0.1:0"
        self.start()

    def start(self):
        log = self.folder / ".log"
        command = ["serve", "--mock", "--listen", self.url.removeprefix("http://"), "--format", "json"]
        with log.open("w") as sink:
            self._process = subprocess.Popen(
                [self._binary, "-C", self.folder, *command], stderr=sink, env=os.environ | self._variables
            )
        give_up = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < give_up:
            for line in log.read_text().splitlines(keepends=True):
                if '"listening"' in line and line.endswith("\n"):
                    self.url = json.loads(line)["url"]
                    return
            time.sleep(0.01)
        self.kill()
        raise RuntimeError(f"the gateway did not start:\n{log.read_text()}")

    def kill(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._http.close()
        shutil.rmtree(self.folder)

    def client(self, user="u1", **more):
        return dogwood.Client(self.url, **{"agent": "support", "user": user, "approver_token": APPROVER} | more)

    def waiting(self, session):
        approvals = self._http.get(f"{self.url}/v1/approvals").json()["approvals"]
        return [approval for approval in approvals if approval["session_id"] == session]

    def settle(self, approval_id, verb, **body):
        self._http.post(f"{self.url}/v1/approvals/{approval_id}/{verb}", json=body).raise_for_status()

    def run(self, *arguments):
        done = subprocess.run([self._binary, "-C", self.folder, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def audit(self, where):
        return json.loads(self.run("audit", "query", f"SELECT * FROM audit WHERE {where}", "--format", "json"))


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
