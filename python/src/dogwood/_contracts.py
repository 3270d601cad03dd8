"""Writes contracts from the tools that an app already has."""

import json
import os
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import Any

from dogwood._binary import find_binary

Folder = str | os.PathLike[str]


def import_tools(
    listed: list[dict[str, Any]], workspace: Folder, read_only: Collection[str], update: bool
) -> dict[str, str]:
    """Run `dogwood import tools` on tools as MCP lists them, and return each tool's status."""
    if unknown := set(read_only).difference(tool["name"] for tool in listed):
        raise ValueError(f"read_only names tools that were not given: {', '.join(sorted(unknown))}")
    listed = [tool | {"annotations": {"readOnlyHint": tool["name"] in read_only}} for tool in listed]
    Path(workspace).mkdir(parents=True, exist_ok=True)
    command = [find_binary(), "-C", os.fspath(workspace), "import", "tools", "-", "--format", "json"]
    done = subprocess.run(
        command + ["--update"] * update, input=json.dumps(listed), capture_output=True, encoding="utf-8"
    )
    if done.returncode not in (0, 1):
        raise RuntimeError(done.stderr.strip())
    report = json.loads(done.stdout)["tools"]
    if skipped := [f"{tool['tool']}: {tool['reason']}" for tool in report if tool["status"] == "skipped"]:
        raise RuntimeError(f"the other contracts were written, but not {'; '.join(skipped)}")
    return {tool["tool"]: tool["status"] for tool in report}
