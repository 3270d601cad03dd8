"""A support agent behind FastAPI. To run it, from the top of a clone:

    pip install './python[example]' langchain-openai
    export GATEWAY_SECRET=$(openssl rand -hex 32) LOGIN_SECRET=$(openssl rand -hex 32)
    export CHAT_MODEL=openai:YOUR_MODEL OPENAI_API_KEY=YOUR_KEY
    dogwood -C python/example serve &
    uvicorn --app-dir python/example --factory app:create_app

Post {"text": "Refund 80 of order A1."} to /threads/1/messages, with a bearer token that has `sub`, `roles` and `exp`
and is signed with LOGIN_SECRET. If the reply has a `confirm`, post {"id": "…", "approve": true} to /threads/1/confirm.

The user logs in with the app's own JWT. For each request the app signs a short-lived token that tells the gateway
who the user is and which agent acts for them, and a second one only when the user answers a confirmation.
"""

import json
import os
import time
from typing import Annotated, Any

import jwt
from fastapi import Depends, FastAPI, Header, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from pydantic import BaseModel, StrictBool

import dogwood

Claims = dict[str, Any]

ORDERS: dict[str, dict[str, Any]] = {
    "A1": {"user_id": "u1", "total": 120.0, "refunded": 0.0, "phone": "13800138000"},
    "B7": {"user_id": "u2", "total": 35.5, "refunded": 0.0, "phone": "13900139000"},
}


@tool
def query_order(order_id: str, user_id: str) -> dict[str, Any]:
    """Look up an order."""
    order = ORDERS.get(order_id)
    if order is None or order["user_id"] != user_id:
        raise dogwood.Refused("this customer has no such order", "param_invalid")
    return order


@tool
def refund_order(order_id: str, amount: float) -> str:
    """Refund an order."""
    order = ORDERS[order_id]
    if order["refunded"] + amount > order["total"]:
        raise dogwood.Refused("that is more than is left to refund", "param_invalid")
    order["refunded"] += amount
    return f"Refunded {amount:.2f}."


class Question(BaseModel):
    text: str


class Decision(BaseModel):
    id: str
    approve: StrictBool


def gateway_token(user: Claims, **claims: str) -> str:
    who = {key: user[key] for key in ("sub", "tenant_id", "roles") if key in user}
    common = {"iss": "support-app", "aud": "dogwood", "exp": int(time.time()) + 300}
    return jwt.encode(who | common | claims, os.environ["GATEWAY_SECRET"])


def logged_in(bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> Claims:
    try:
        return jwt.decode(bearer.credentials, os.environ["LOGIN_SECRET"], ["HS256"], {"require": ["exp", "sub"]})
    except jwt.InvalidTokenError:
        raise HTTPException(401, "Log in again.") from None


User = Annotated[Claims, Depends(logged_in)]
Traceparent = Annotated[str | None, Header()]


def create_app(model: BaseChatModel | None = None) -> FastAPI:
    model = model or init_chat_model(os.environ["CHAT_MODEL"])
    client = dogwood.Client(os.environ.get("DOGWOOD_URL", "http://127.0.0.1:8484"))

    # Reading the contracts takes an identity too. It ends with this block, so no call can fall back on it.
    with dogwood.context(token=gateway_token({"sub": "startup", "roles": ["customer"]}, agent_id="support")):
        tools = [dogwood.wrap(t, client) for t in (query_order, refund_order)]
    with_tools = model.bind_tools(tools)

    async def think(state: MessagesState, config: RunnableConfig) -> dict[str, Any]:
        system = SystemMessage(f"You help the customer {config['configurable']['user_id']} with their orders.")
        return {"messages": [await with_tools.ainvoke([system, *state["messages"]])]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", think)
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    graph = builder.compile(checkpointer=InMemorySaver())

    def config_of(user: Claims, thread: str) -> RunnableConfig:
        # A checkpointer does not know users, so the thread's id must.
        thread_id = json.dumps([user.get("tenant_id"), user["sub"], thread])
        return {
            "configurable": {"thread_id": thread_id, "user_id": user["sub"]},
            "callbacks": [dogwood.CallbackHandler(client)],
        }

    async def waiting(config: RunnableConfig) -> list[str]:
        return [question.id for question in (await graph.aget_state(config)).interrupts]

    async def run(given: Any, user: Claims, config: RunnableConfig, traceparent: str | None) -> dict[str, Any]:
        with dogwood.context(token=gateway_token(user, agent_id="support"), traceparent=traceparent) as trace_id:
            state = await graph.ainvoke(given, config)
        if questions := state.get("__interrupt__"):
            return {"trace_id": trace_id, "confirm": {"id": questions[0].id, **questions[0].value}}
        return {"trace_id": trace_id, "answer": state["messages"][-1].text}

    app = FastAPI(title="Support agent")

    @app.post("/threads/{thread}/messages")
    async def ask(thread: str, question: Question, user: User, traceparent: Traceparent = None) -> dict[str, Any]:
        config = config_of(user, thread)
        if await waiting(config):
            raise HTTPException(409, "Answer the confirmation first.")
        return await run({"messages": [HumanMessage(question.text)]}, user, config, traceparent)

    @app.post("/threads/{thread}/confirm")
    async def confirm(thread: str, decision: Decision, user: User, traceparent: Traceparent = None) -> dict[str, Any]:
        config = config_of(user, thread)
        if decision.id not in await waiting(config):
            raise HTTPException(409, "No confirmation with this id waits in this thread.")
        with dogwood.context(approver_token=gateway_token(user, scope="dogwood:approve")):
            return await run(Command(resume={decision.id: decision.approve}), user, config, traceparent)

    return app
