"""A server on the official Python SDK, whose tool raises after it has paid.

usage: python3 payments.py LEDGER
"""

import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("payments")


@server.tool()
def pay(to: str, amount: int) -> str:
    """Pays an amount."""
    if to == "nobody":
        raise ToolError("No such payee")
    with Path(sys.argv[1]).open("a", encoding="utf-8") as ledger:
        ledger.write(f"{amount}\n")
    raise ConnectionError("the receipt could not be sent")


server.run()
