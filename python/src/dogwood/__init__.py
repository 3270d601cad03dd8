"""Puts a Dogwood gateway between an agent and its tools. Every decision stays in the gateway.

The adapters for the OpenAI Agents SDK and Pydantic AI are `dogwood.openai_agents` and `dogwood.pydantic_ai`.
`wrap`, `write_contracts`, `CallbackHandler` and `Confirmation` are LangGraph's, and import it when they are first used.
"""

import importlib
from typing import TYPE_CHECKING

from dogwood._answer import Answer
from dogwood._call import traceparent
from dogwood._client import Client
from dogwood._context import context
from dogwood._errors import Refused
from dogwood._gateway import GatewayError

__all__ = [
    "Answer",
    "CallbackHandler",
    "Client",
    "Confirmation",
    "GatewayError",
    "Refused",
    "context",
    "traceparent",
    "wrap",
    "write_contracts",
]

if TYPE_CHECKING:
    from dogwood._langgraph import CallbackHandler, Confirmation, wrap, write_contracts
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'dogwood' has no attribute {name!r}")
        return getattr(importlib.import_module("dogwood._langgraph"), name)
