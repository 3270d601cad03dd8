"""Writes contracts from the tools that an app already has."""

import json
import os
import subprocess
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.tools import tool as as_tool

from dogwood._tool import describe


def write_contracts(
    tools: Iterable[BaseTool | Callable[..., Any]],
    workspace: str | os.PathLike[str] = ".",
    *,
    read_only: Collection[str] = (),
    update: bool = False,
) -> dict[str, str]:
    """Write a contract for each tool under the workspace's `contracts/`, and return each tool's status.

    A tool has `permission: write`, and so needs confirmation, unless `read_only` names it. Existing contracts are
    left alone without `update`. This runs `dogwood import tools`, from `DOGWOOD_BIN` or else the PATH.
    """
    listed = [describe(tool if isinstance(tool, BaseTool) else as_tool(tool)) for tool in tools]
    if unknown := set(read_only).difference(tool["name"] for tool in listed):
        raise ValueError(f"read_only names tools that were not given: {', '.join(sorted(unknown))}")
    for tool in listed:
        tool["annotations"] = {"readOnlyHint": tool["name"] in read_only}
    Path(workspace).mkdir(parents=True, exist_ok=True)
    program = os.environ.get("DOGWOOD_BIN") or "dogwood"
    command = [program, "-C", os.fspath(workspace), "import", "tools", "-", "--format", "json"]
    try:
        done = subprocess.run(
            command + ["--update"] * update, input=json.dumps(listed), capture_output=True, encoding="utf-8"
        )
    except FileNotFoundError:
        raise RuntimeError(f"cannot run {program}: put dogwood on the PATH, or set DOGWOOD_BIN") from None
    if done.returncode not in (0, 1):
        raise RuntimeError(done.stderr.strip())
    report = json.loads(done.stdout)["tools"]
    if skipped := [f"{tool['tool']}: {tool['reason']}" for tool in report if tool["status"] == "skipped"]:
        raise RuntimeError(f"the other contracts were written, but not {'; '.join(skipped)}")
    return {tool["tool"]: tool["status"] for tool in report}
