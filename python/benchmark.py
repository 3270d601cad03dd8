"""Times a wrapped tool beside the bare one, against a real gateway on loopback.

    python python/benchmark.py [--calls 1000]

The gateway is DOGWOOD_BIN, or else dogwood on the PATH. Its state and audit log are in a temporary folder.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.tools import BaseTool, tool

import dogwood
from dogwood.testing import Gateway

WARM_UP = 50
CALL = ToolCall(type="tool_call", name="query_order", id="call_0", args={"order_id": "A1"})
CONTRACT = """
name: query_order
version: 1
description: Looks up an order.
permission: read
input_schema: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
sensitive_fields: [phone]
rate_limit: {rate: 100000}
"""


@tool
def query_order(order_id: str) -> dict[str, object]:
    """Look up an order."""
    return {"order_id": order_id, "status": "shipped", "total": 199.0, "phone": "13800138000"}


@contextmanager
def gateway() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {
            "contracts/a.yaml": CONTRACT,
            "policies/a.cedar": "permit (principal, action, resource);",
        }.items():
            Path(folder, name).parent.mkdir()
            Path(folder, name).write_text(text)
        with Gateway(folder) as running:
            yield running.url


async def milliseconds(subject: BaseTool, mode: str) -> float:
    started = time.perf_counter()
    message: ToolMessage = await subject.ainvoke(CALL) if mode == "async" else subject.invoke(CALL)
    taken = time.perf_counter() - started
    if message.status != "success":
        raise SystemExit(f"the call was refused: {message.text}")
    return taken * 1000


async def compare(wrapped: BaseTool, calls: int) -> None:
    print(f"{'ms a call':10}{'bare p50':>10}{'wrap p50':>10}{'added p50':>11}{'added p99':>11}")
    for mode in ("sync", "async"):
        # The two take turns, so that a busy moment falls on both.
        pairs = [
            (await milliseconds(query_order, mode), await milliseconds(wrapped, mode)) for _ in range(WARM_UP + calls)
        ]
        bare, guarded = zip(*pairs[WARM_UP:], strict=True)
        added = statistics.quantiles([b - a for a, b in pairs[WARM_UP:]], n=100, method="inclusive")
        print(
            f"{mode:10}{statistics.median(bare):10.2f}{statistics.median(guarded):10.2f}{added[49]:11.2f}{added[98]:11.2f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1000)
    count = max(2, parser.parse_args().calls)
    with gateway() as address, dogwood.Client(address, agent="bench", user="u1") as client:
        asyncio.run(compare(dogwood.wrap(query_order, client), count))
