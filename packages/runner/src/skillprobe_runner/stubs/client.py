"""What runs inside the sandbox for a stub: it passes the call to the stub server, and passes the answer back.

It is copied there and run by a bare Python, so it imports only the standard library.
"""

import json
import os
import signal
import socket
import sys
import threading
from typing import Any

SOCKET_NAME = "socket"


def _send(line: socket.socket, message: Any) -> None:
    line.sendall(json.dumps(message).encode() + b"\n")


def _act_as_command(line: socket.socket, args: list[str]) -> int:
    _send(line, {"args": [os.fsencode(arg).decode(errors="replace") for arg in args], "variables": list(os.environ)})
    replies = line.makefile("rb")
    if json.loads(replies.readline()):
        _send(line, sys.stdin.buffer.read().decode(errors="replace") if sys.stdin else "")
    stdout, stderr, exit_code = json.loads(replies.readline())
    for stream, text in ((sys.stdout, stdout), (sys.stderr, stderr)):
        if stream:
            stream.buffer.write(text.encode())
            stream.flush()
    return int(exit_code)


def _act_as_server(line: socket.socket) -> int:
    def pass_requests() -> None:
        while data := os.read(0, 65536):
            line.sendall(data)
        line.shutdown(socket.SHUT_WR)

    threading.Thread(target=pass_requests, daemon=True).start()
    while data := line.recv(65536):
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    return 0


def main(kind: str, name: str, *args: str) -> int:
    if sys.platform == "win32":
        raise NotImplementedError("this needs a POSIX system")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # A socket's address holds only about 100 bytes.
    os.chdir(os.path.dirname(__file__))
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(SOCKET_NAME)
        _send(line, [kind, name])
        return _act_as_server(line) if kind == "mcp" else _act_as_command(line, list(args))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
