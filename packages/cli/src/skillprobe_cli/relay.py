"""Run a terminal program for the user, and filter all that it prints."""

import contextlib
import os
import select
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

Show = Callable[[bytes], None]

_KEYBOARD = 0
# The program may ask the terminal for either of two newer ways to report keys.
_CTRL_C = (b"\x03", b"\x1b[99;5u", b"\x1b[27;5;99~")
# Undoes what a program that was cut short leaves on: colour, a hidden cursor, and reports of pastes, focus and keys.
_RESET = b"\x1b[0m\x1b[?25h\x1b[?2004l\x1b[?1004l\x1b[?2031l\x1b[>4m\x1b[<u"


def relay(argv: list[str], show: Show, needs_a_key: Callable[[], bool]) -> int:
    """Returns the program's exit code. Ctrl-C ends it, and raises KeyboardInterrupt.

    It is also ended if our input runs out while `needs_a_key` says that nothing else can move it on.
    """
    try:
        if sys.platform == "win32":
            return through_pipe(argv, show)
        else:  # noqa: RET505 - mypy skips a branch for another platform, but not what follows one
            return _through_pty(argv, show, needs_a_key)
    finally:
        if sys.stdout.isatty():
            os.write(sys.stdout.fileno(), _RESET)


def through_pipe(argv: list[str], show: Show) -> int:
    """For Windows, which has no pty: the program reads the console itself."""
    with _stopping(subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)) as child:
        assert child.stdout
        while output := os.read(child.stdout.fileno(), 65536):
            show(output)
        return child.wait()


@contextlib.contextmanager
def _stopping(child: "subprocess.Popen[bytes]") -> "Iterator[subprocess.Popen[bytes]]":
    """Stop the program on leaving, but not a browser that it opened."""
    with child:
        try:
            yield child
        finally:
            child.kill()


if sys.platform != "win32":
    import termios
    import tty

    def _through_pty(argv: list[str], show: Show, needs_a_key: Callable[[], bool]) -> int:
        ours, theirs = os.openpty()
        with contextlib.ExitStack() as stack:
            # Holding their end open keeps the last output readable after they exit.
            for descriptor in (ours, theirs):
                stack.callback(os.close, descriptor)
            _match_size(ours)
            if os.isatty(_KEYBOARD):
                stack.callback(termios.tcsetattr, _KEYBOARD, termios.TCSAFLUSH, termios.tcgetattr(_KEYBOARD))
                tty.setraw(_KEYBOARD)
            # As its controlling terminal, the pty hangs up on the program if we are killed.
            child = stack.enter_context(_stopping(subprocess.Popen(argv, preexec_fn=lambda: os.login_tty(theirs))))
            _pump(child, ours, show, needs_a_key)
            return child.wait()

    def _pump(child: "subprocess.Popen[bytes]", pty: int, show: Show, needs_a_key: Callable[[], bool]) -> None:
        sources = [pty, _KEYBOARD] if sys.stdin else [pty]
        while True:
            has_ended = child.poll() is not None
            ready = select.select([pty] if has_ended else sources, [], [], 0.1)[0]
            if pty in ready and (output := os.read(pty, 65536)):
                show(output)
            elif has_ended:
                return
            if _KEYBOARD in ready and not _forward_keys(pty):
                sources.remove(_KEYBOARD)  # The sign-in can still be finished in the browser.
            if _KEYBOARD not in sources and needs_a_key():
                child.kill()
            _match_size(pty)

    def _forward_keys(pty: int) -> bool:
        """False at the end of the input."""
        keys = os.read(_KEYBOARD, 1024)
        if any(spelling in keys for spelling in _CTRL_C):
            raise KeyboardInterrupt
        if os.isatty(_KEYBOARD):
            os.write(pty, keys)
            return bool(keys)
        for line in keys.splitlines(keepends=True):
            os.write(pty, text := line.rstrip(b"\r\n"))
            if text != line:
                time.sleep(0.3)  # An Enter that arrives with the text is taken for part of a paste.
                os.write(pty, b"\r")
        return bool(keys)

    def _match_size(pty: int) -> None:
        columns, rows = shutil.get_terminal_size()
        with contextlib.suppress(termios.error):  # macOS takes the pty away when the program exits.
            termios.tcsetwinsize(pty, (rows, columns))
