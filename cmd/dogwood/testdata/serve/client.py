"""Drives a gateway with the official Python client, and prints what it saw.

usage: python3 client.py legacy|auto CALLS URL|COMMAND...
"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import Client, MCPError, StdioServerParameters, types


async def main(mode: str, calls: str, target: str, *args: str) -> None:
    seen: dict[str, Any] = {"questions": [], "results": []}

    async def accept(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        seen["questions"].append(params.message)
        return types.ElicitResult(action="accept", content={"approve": True})

    command = StdioServerParameters(command=target, args=list(args), env=dict(os.environ))
    server = target if target.startswith("http") else command
    async with Client(server, mode=mode, elicitation_callback=accept) as client:
        seen["revision"] = client.protocol_version
        listed = await client.list_tools()
        seen["tools"] = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in listed.tools]
        for call in json.loads(calls):
            try:
                result = await client.call_tool(call["name"], call["arguments"])
                seen["results"].append(result.model_dump(mode="json", by_alias=True, exclude_none=True))
            except MCPError as error:
                seen["results"].append({"error": str(error)})
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
