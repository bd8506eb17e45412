"""A stand-in for Claude's sign-in service, as an HTTPS proxy on loopback that answers everything itself."""

import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

TOKEN = "sk-ant-oat01-" + "MadeUp_0123456789-" * 5 + "endAA"
GOOD_CODE = "made-up-code"


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.authority.issue_cert(self.path.partition(":")[0]).configure_cert(context)
        with contextlib.suppress(OSError), context.wrap_socket(self.connection, server_side=True) as tunnel:
            _Handler(tunnel, self.client_address, self.server)

    def do_GET(self):
        self._reply(200, {})

    def do_POST(self):
        if GOOD_CODE.encode() in self.rfile.read(int(self.headers.get("content-length", 0))):
            self._reply(200, {"access_token": TOKEN, "expires_in": 31_536_000, "scope": "user:inference"})
        else:
            self._reply(401, {"error": "invalid_grant"})

    def _reply(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def sign_in_service(folder):
    """Yields the variables that send Claude Code to it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.authority = trustme.CA()
        server.authority.cert_pem.write_to_path(folder / "ca.pem")
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            proxy = f"http://127.0.0.1:{server.server_port}"
            yield {"HTTPS_PROXY": proxy, "NODE_EXTRA_CA_CERTS": str(folder / "ca.pem"), "BROWSER": "true"}
        finally:
            server.shutdown()
