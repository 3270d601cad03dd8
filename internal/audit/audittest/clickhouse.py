"""Serves chDB on loopback as ClickHouse's HTTP interface serves one statement.

The query string holds settings and the body holds the SQL. The address is printed.
"""

from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import chdb  # type: ignore[import-not-found,import-untyped,unused-ignore]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        settings = dict(parse_qsl(urlsplit(self.path).query))
        output = settings.pop("default_format", "TSV")
        settings.pop("wait_end_of_query", None)  # an answer is always whole here
        sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        connection = chdb.connect("data")
        try:
            if settings:
                pairs = (f"{name} = '{value}'" for name, value in settings.items())
                connection.query("SET " + ", ".join(pairs))
            status, body = HTTPStatus.OK, connection.query(sql, output).bytes()
        except RuntimeError as error:
            status, body = HTTPStatus.BAD_REQUEST, str(error).encode()
        finally:
            connection.close()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    engine = chdb.connect("data")  # keeps the engine running between requests
    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    try:
        server.serve_forever()
    finally:
        engine.close()


if __name__ == "__main__":
    main()
