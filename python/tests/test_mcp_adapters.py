"""langchain-mcp-adapters reaches the gateway's tools at /mcp, without this package."""

import asyncio

from harness import Thread, call


def test_mcp_adapters(need, gateway):
    need("langchain_mcp_adapters")
    from langchain_mcp_adapters.client import MultiServerMCPClient

    headers = {"X-Dogwood-Agent": "support", "X-Dogwood-User": "u1", "X-Dogwood-Session": "over-mcp"}
    servers = {"dogwood": {"transport": "streamable_http", "url": f"{gateway.url}/mcp", "headers": headers}}
    tools = asyncio.run(MultiServerMCPClient(servers).get_tools())
    assert {each.name: each.description for each in tools}["lookup"] == "Looks up a customer."

    thread = Thread("async", tools)
    own, foreign, refund = thread.send(
        call("lookup", user_id="u1"), call("lookup", user_id="u2"), call("refund", amount=10)
    ).results
    assert own.status == "success" and "138****8000" in own.text
    assert foreign.status == "error" and "user_id" in foreign.text
    assert "Wait for approval" in refund.text

    gateway.settle(gateway.waiting("over-mcp")[0]["id"], "approve")
    assert thread.send(call("refund", amount=10)).results[-1].text == "refunded"
