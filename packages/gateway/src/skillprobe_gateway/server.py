"""The HTTP server: loopback only, and only for requests that show a live trial's token."""

import contextlib
import logging
import socketserver
import threading
from collections.abc import Iterator, Mapping
from http.server import BaseHTTPRequestHandler
from typing import Any

from skillprobe_gateway.exchange import HttpRequest
from skillprobe_gateway.session import Session
from skillprobe_schema.crashes import CRASHES, describe_crash
from skillprobe_schema.problems import Fault

MAX_REQUEST_BYTES = 100_000_000
CREDENTIAL_HEADERS = ("x-api-key", "authorization", "x-goog-api-key")
_log = logging.getLogger(__name__)


class Gateway(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port: int = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._sessions: dict[str, Session] = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True, name="gateway").start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    @contextlib.contextmanager
    def serving(self, session: Session) -> Iterator[None]:
        self._sessions[session.token] = session
        try:
            yield
        finally:
            del self._sessions[session.token]
            session.close()

    def session_for(self, headers: Mapping[str, str]) -> Session | None:
        for name in CREDENTIAL_HEADERS:
            session = self._sessions.get(headers.get(name, "").removeprefix("Bearer "))
            if session and not session.closed.is_set():
                return session
        return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Gateway

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The agent was killed in the middle of a call.
            super().handle()

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        session = self.server.session_for(headers)
        length = headers.get("content-length", "")
        if session is None:
            return self._reject(401, "this is the skillprobe gateway, and that is no live trial's token")
        if self.command != "POST":
            return self._reject(404, "the skillprobe gateway serves model endpoints only")
        if not length.isdecimal() or len(length) > 12 or int(length) > MAX_REQUEST_BYTES:
            return self._reject(413, f"a request needs a Content-Length of at most {MAX_REQUEST_BYTES}")
        try:
            return session.serve(HttpRequest(self.path, headers, self.rfile.read(int(length))), self)
        except ConnectionError:
            raise
        except CRASHES as error:  # Our own fault must not pass for the model's, or the skill's.
            _log.info("the gateway crashed", exc_info=True)
            self.close_connection = True
            return session.stop(Fault("crash", f"the gateway failed: {describe_crash(error)}"))

    do_GET = do_HEAD = do_PUT = do_PATCH = do_DELETE = do_CONNECT = do_POST  # noqa: N815

    def send(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        self._head(status, {**headers, "content-length": str(len(body))})
        self.wfile.write(body)

    def start_stream(self, headers: Mapping[str, str]) -> None:
        self._head(200, {**headers, "transfer-encoding": "chunked"})

    def stream(self, piece: bytes) -> None:
        if piece:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def end_stream(self, *, complete: bool) -> None:
        if complete:
            self.wfile.write(b"0\r\n\r\n")
        else:
            self.close_connection = True

    def _head(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _reject(self, status: int, message: str) -> None:
        # Without the path, whose query may hold a token.
        _log.info("refused a %s request with HTTP %d: %s", self.command, status, message)
        self.send(status, {"content-type": "text/plain", "connection": "close"}, message.encode())
