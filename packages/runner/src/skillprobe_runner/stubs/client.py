"""What runs inside the sandbox for a stub. It reads and prints what `socket_program.py` tells it to.

It is copied there and run by a bare Python, so it imports only the standard library.
"""

import json
import os
import signal
import socket
import sys

SOCKET_NAME = "socket"
BYTES_AS_TEXT = "latin-1"


def main(*args: str) -> int:
    if sys.platform == "win32":
        raise NotImplementedError("this needs a POSIX system")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # A socket's address holds only about 100 bytes.
    os.chdir(os.path.dirname(__file__))
    with socket.socket(socket.AF_UNIX) as line:

        def send(message: object) -> None:
            line.sendall(json.dumps(message).encode() + b"\n")

        line.connect(SOCKET_NAME)
        send([[os.fsencode(arg).decode(errors="replace") for arg in args], list(os.environ)])
        for order in map(json.loads, line.makefile("rb")):
            if isinstance(order, int):
                return order
            if order == "read":
                send(os.read(0, 65536).decode(BYTES_AS_TEXT) if sys.stdin else "")
                continue
            for stream, text in zip((sys.stdout, sys.stderr), order, strict=True):
                if stream:
                    stream.buffer.write(text.encode(BYTES_AS_TEXT))
                    stream.flush()
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
