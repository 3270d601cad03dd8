"""A real gateway for tests, which answers from a workspace's mocks."""

import json
import os
import secrets
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from dogwood._binary import find_binary
from dogwood._client import Client
from dogwood._contracts import Folder

__all__ = ["Gateway"]

_START_TIMEOUT = 60.0


class Gateway:
    """`dogwood serve --mock` on a free port, with its state and audit log in a temporary folder.

    It enforces the workspace's rules, also under `mode: observe`. It leaves out the settings that reach other
    systems, and `auth`, so a client names its own agent and user. `settings` is merged over that.
    """

    def __init__(self, workspace: Folder = ".", *, settings: Mapping[str, Any] | None = None) -> None:
        self.workspace = Path(workspace).resolve()
        self.approver_token = secrets.token_hex()
        self.url = "http://127.0.0.1:0"
        self._command = [find_binary(), "-C", str(self.workspace)]
        self._clients: list[Client] = []
        self._folder = Path(tempfile.mkdtemp(prefix="dogwood-"))
        isolated = {
            "mode": "enforce",
            "auth": None,
            "server": None,
            "telemetry": None,
            "approvals": {"webhook": None},
            "state": {"url": None, "ca_file": None, "prefix": None, "file": str(self._folder / "state.db")},
            "audit": {"archive": None, "dir": str(self._folder / "audit")},
        }
        for name, overlay in ("isolated.json", isolated), ("settings.json", dict(settings or {})):
            (self._folder / name).write_text(json.dumps(overlay), encoding="utf-8")
            self._command += ["--config", str(self._folder / name)]
        # DOGWOOD_ variables would override those settings, and the user's own folder holds their keys.
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(("DOGWOOD_", "OTEL_"))}
        self._env |= dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "APPDATA"], str(self._folder))
        self._env["DOGWOOD_APPROVER_TOKEN"] = self.approver_token
        try:
            self.start()
        except BaseException:
            shutil.rmtree(self._folder)
            raise

    def client(self, agent: str, **options: Any) -> Client:
        """Return a client that may also relay a person's answers. The options are those of `dogwood.Client`."""
        options.setdefault("approver_token", self.approver_token)
        self._clients.append(Client(self.url, agent=agent, **options))
        return self._clients[-1]

    def audit(self, where: str = "true") -> list[dict[str, Any]]:
        """Return the audit log's records that meet an SQL condition, oldest first."""
        query = f"SELECT * FROM audit WHERE {where} ORDER BY timestamp, call_id"
        records: list[dict[str, Any]] = json.loads(self.run("audit", "query", query, "--format", "json"))
        return records

    def run(self, *arguments: str) -> str:
        """Run another dogwood command on this gateway's workspace and log, and return what it prints."""
        done = subprocess.run([*self._command, *arguments], env=self._env, capture_output=True, encoding="utf-8")
        if done.returncode != 0:
            raise RuntimeError(f"dogwood {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def start(self) -> None:
        """Start again after `stop`, with the same address and state."""
        log = self._folder / "log"
        serve = ["serve", "--mock", "--listen", self.url.removeprefix("http://"), "--format", "json"]
        with log.open("w") as sink:
            self._process = subprocess.Popen([*self._command, *serve], env=self._env, stderr=sink)
        give_up = time.monotonic() + _START_TIMEOUT
        while self._process.poll() is None and time.monotonic() < give_up:
            for line in log.read_bytes().splitlines(keepends=True):
                if line.startswith(b"{") and line.endswith(b"\n") and (entry := json.loads(line))["msg"] == "listening":
                    self.url = entry["url"]
                    return
            time.sleep(0.01)
        self.stop()
        raise RuntimeError(f"the gateway did not start:\n{log.read_text(encoding='utf-8')}")

    def stop(self) -> None:
        """Kill the gateway, as an outage would."""
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        """Stop the gateway, close its clients, and delete its state and log."""
        self.stop()
        for client in self._clients:
            client.close()
        shutil.rmtree(self._folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
