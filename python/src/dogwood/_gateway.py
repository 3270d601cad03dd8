"""The gateway's HTTP API."""

import asyncio
import json
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

import httpcore
from pydantic_core import to_jsonable_python

from dogwood._answer import Answer
from dogwood._context import Scope
from dogwood._flow import Flow, either

logger = logging.getLogger("dogwood")

_MAX_REQUESTS = 256  # in flight from one client
_CONNECT_TIMEOUT = 5.0
_KEEP_ALIVE = 5.0  # short, so that a proxy does not close a connection just as a call is sent on it
_NOT_SENT = (httpcore.ConnectError, httpcore.ConnectTimeout, httpcore.PoolTimeout)
_NOT_ANSWERED = (httpcore.NetworkError, httpcore.TimeoutException, httpcore.ProtocolError)


class GatewayError(Exception):
    """The gateway could not be reached, or would not list its tools."""

    def __init__(self, message: str, *, sent: bool = True) -> None:
        super().__init__(message)
        self.sent = sent


def segment(text: str) -> str:
    """Escape one segment of a URL's path. Dots are escaped too, since `..` would change the path."""
    return quote(text, safe="").replace(".", "%2E")


def encode(**body: Any) -> bytes:
    present = {key: value for key, value in body.items() if value is not None}
    return json.dumps(present, default=to_jsonable_python).encode()


class Gateway:
    """Connections to one gateway. They hold no identity: each request brings its own."""

    def __init__(self, url: str, timeout: float) -> None:
        parsed = urlsplit(url.strip())
        plain = url.isascii() and not (parsed.username or parsed.password or parsed.query or parsed.fragment)
        if parsed.scheme not in ("http", "https") or not parsed.hostname or parsed.port == 0 or not plain:
            raise ValueError("url must be like http://127.0.0.1:8484, with no password or query")
        self.url = parsed.geturl().rstrip("/")
        self._headers = [(b"Host", parsed.netloc.encode()), (b"Content-Type", b"application/json")]
        self._timeout = {"connect": min(timeout, _CONNECT_TIMEOUT), "read": timeout, "write": timeout, "pool": timeout}
        # A bare pool keeps no cookies, which would pass from one user to the next, and follows no redirects.
        self._pool = httpcore.ConnectionPool(max_connections=_MAX_REQUESTS, keepalive_expiry=_KEEP_ALIVE)
        # Async callers borrow these threads, so a client belongs to no one event loop. They are not the loop's
        # own threads, which blocking tools may fill while a result is due.
        self._threads = ThreadPoolExecutor(_MAX_REQUESTS, thread_name_prefix="dogwood")

    def close(self) -> None:
        self._threads.shutdown()
        self._pool.close()

    def tools(self, scope: Scope) -> Flow[list[dict[str, Any]]]:
        query = f"?session_id={segment(scope.session)}" if scope.session else ""
        body = yield from self._request("GET", f"/v1/tools{query}", scope.headers())
        if not isinstance(tools := body.get("tools"), list):
            raise GatewayError(f"the gateway at {self.url} did not list its tools: {body.get('message')}")
        # Some providers refuse a schema that has no properties.
        return [tool | {"inputSchema": {"type": "object", "properties": {}} | tool["inputSchema"]} for tool in tools]

    def post(self, path: str, scope: Scope, body: bytes) -> Flow[Answer]:
        answer = yield from self._request("POST", path, scope.headers(), body)
        if not isinstance(answer.get("code"), str) or not isinstance(answer.get("ok"), bool):
            raise GatewayError(f"what answers at {self.url} is not a Dogwood gateway")
        return Answer.read(answer)

    def answer_approval(self, scope: Scope, approval_id: str, *, approve: bool) -> Flow[str | None]:
        """Relay a person's answer. Return why that failed, or None."""
        if not scope.approver_token:
            return "This app has no approver_token. Answer on the approvals page or with `dogwood approvals`."
        headers = {"Authorization": f"Bearer {scope.approver_token}", "X-Dogwood-User": scope.user}
        path = f"/v1/approvals/{segment(approval_id)}/{'approve' if approve else 'reject'}"
        try:
            answer = yield from self._request("POST", path, headers, b"{}")
        except GatewayError as error:
            logger.warning("%s", error)
            return "The gateway could not be reached. Answer again."
        return None if answer.get("id") == approval_id else str(answer.get("message"))

    def _request(
        self, method: str, path: str, headers: Mapping[str, str | None], body: bytes | None = None
    ) -> Flow[dict[str, Any]]:
        own = [(name.encode(), value.encode()) for name, value in headers.items() if value]
        send = partial(self._send, method, self.url + path, self._headers + own, body)
        return either(send, lambda: asyncio.get_running_loop().run_in_executor(self._threads, send))

    def _send(self, method: str, url: str, headers: list[tuple[bytes, bytes]], content: bytes | None) -> dict[str, Any]:
        try:
            response = self._pool.request(
                method, url, headers=headers, content=content, extensions={"timeout": self._timeout}
            )
        except _NOT_SENT as error:
            raise GatewayError(f"cannot reach the gateway at {self.url}: {error}", sent=False) from None
        except _NOT_ANSWERED as error:
            # Only the error's type is reported, since such an error may quote a header.
            raise GatewayError(f"no answer from the gateway at {self.url}: {type(error).__name__}") from None
        try:
            body = json.loads(response.content)
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise GatewayError(f"what answers at {self.url} is not a Dogwood gateway: status {response.status}")
        return body
