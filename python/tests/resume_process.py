"""Takes a conversation in ./graph.db some steps further: resume_process.py URL sync|async STEP..."""

import asyncio
import json
import os
import sys

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

import dogwood
from harness import call, code, one_node, turn

url, mode, *steps = sys.argv[1:]
ran = []


def note(text: str):
    ran.append("note")


def refund(amount: int):
    ran.append("refund")


def send_email(to: str):
    ran.append("send_email")


client = dogwood.Client(url, agent="support", user="u1", approver_token=os.environ["APPROVER"])
node = ToolNode([dogwood.wrap(function, client) for function in (note, refund, send_email)])
config = {"configurable": {"thread_id": os.getcwd()}}
inputs = {
    "start": {"messages": [turn(call("note", text="n"), call("refund", amount=10), call("send_email", to="a"))]},
    "approve": Command(resume=True),
    "reject": Command(resume=False),
    "look": None,
}


async def run_async():
    async with AsyncSqliteSaver.from_conn_string("graph.db") as saver:
        return [await one_node(node, saver).ainvoke(inputs[step], config) for step in steps]


def run_sync():
    with SqliteSaver.from_conn_string("graph.db") as saver:
        return [one_node(node, saver).invoke(inputs[step], config) for step in steps]


state = (asyncio.run(run_async()) if mode == "async" else run_sync())[-1]
if "__interrupt__" in state:
    print(json.dumps({"asked": state["__interrupt__"][0].value["tool"], "ran": ran}))
else:
    print(json.dumps({"codes": [code(message) for message in state["messages"][1:]], "ran": ran}))
