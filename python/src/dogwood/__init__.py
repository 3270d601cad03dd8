"""Puts a Dogwood gateway between a LangGraph agent and its tools. Every decision stays in the gateway."""

from dogwood._call import traceparent
from dogwood._callbacks import CallbackHandler
from dogwood._client import Client, wrap
from dogwood._context import context
from dogwood._contracts import write_contracts
from dogwood._function import Refused
from dogwood._gateway import GatewayError
from dogwood._resume import Confirmation

__all__ = [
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
