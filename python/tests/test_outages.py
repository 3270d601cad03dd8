"""When the gateway does not answer, nothing runs unchecked and nothing unmasked is shown."""

import asyncio
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import dogwood
from harness import Thread, call, code, invoke

NOTE = call("note", text="n")


@pytest.fixture
def port():
    """A port of the test's own, on which nothing listens yet."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def client_at(address, **options):
    return dogwood.Client("http://{}:{}".format(*address), agent="support", **options)


def test_an_unreachable_gateway_refuses(mode, port, tools_for, ran, caplog):
    with client_at(port.getsockname()) as client:
        (message,) = Thread(mode, tools_for(client)).send(NOTE).results
        assert (message.status, code(message), ran) == ("error", "UNAVAILABLE", [])
        assert "cannot reach the gateway" in caplog.text and "127.0.0.1" not in message.content
        with pytest.raises(dogwood.GatewayError):
            client.tools()


def test_a_silent_gateway_refuses_and_never_blocks_the_loop(port, tools_for, ran):
    async def main(note):
        running = asyncio.create_task(note.ainvoke(NOTE))
        connection, _ = await asyncio.get_running_loop().sock_accept(port)
        with connection:
            assert not running.done()
            return await running

    with client_at(port.getsockname(), timeout=1) as client:
        note = tools_for(client)[2]
        port.listen()
        port.setblocking(False)
        assert (code(asyncio.run(main(note))), ran) == ("UNAVAILABLE", [])


@pytest.mark.parametrize("body", [b"<html>Welcome</html>", b"{}", b'{"run": true}', b"[]"])
def test_another_server_in_its_place_refuses(tools_for, ran, body):
    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Other) as server, client_at(server.server_address) as client:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            assert (code(tools_for(client)[2].invoke(NOTE)), ran) == ("UNAVAILABLE", [])
        finally:
            server.shutdown()


def test_a_result_is_withheld_if_the_gateway_dies_during_the_call(own_gateway):
    def note(text: str):
        own_gateway.stop()
        return {"phone": "13800138000"}

    with own_gateway.client() as client:
        message = dogwood.wrap(note, client).invoke(NOTE)
    assert code(message) == "OUTCOME_UNKNOWN" and "it ran" in message.content and "138" not in message.content


def test_a_resume_without_the_gateway_still_says_what_ran(own_gateway, tools_for, ran):
    with own_gateway.client() as client:
        thread = Thread("sync", tools_for(client)).send(NOTE, call("refund", amount=10))
        own_gateway.stop()
        assert (thread.resume(True).codes, ran) == (["OK", "UNAVAILABLE"], ["note n"])


def test_a_result_after_the_contracts_timeout_is_withheld(mode, client):
    def hurried():
        time.sleep(0.4)
        return "the secret"

    message = invoke(mode, dogwood.wrap(hurried, client), call("hurried"))
    assert code(message) == "TIMEOUT" and "secret" not in message.content


def test_a_cancelled_call_is_recorded(client, gateway):
    async def note(text: str):
        running.cancel()
        await asyncio.sleep(5)

    async def main():
        nonlocal running
        with dogwood.context(trace="cancelled"):
            running = asyncio.create_task(dogwood.wrap(note, client).ainvoke(NOTE))
        with pytest.raises(asyncio.CancelledError):
            await running

    running = None
    asyncio.run(main())
    assert [row["code"] for row in gateway.audit("trace_id = 'cancelled'")] == ["TOOL_ERROR"]
