"""Put one of a task's hidden folders into its container, and run its script there as Harbor does."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from skillprobe_schema import CommandResult, GuestShell, Unmeasured

_HOUSEKEEPING_SECONDS = 60
_LOGS = "/logs/agent /logs/verifier /logs/artifacts"
MAKE_LOGS = f"mkdir -p {_LOGS}"
# The scripts were written for the image's own home, where its build may have installed tools.
_OWN_HOME = "unset HOME; export HOME=~; "


def bring_in(guest: GuestShell, folder: Path, place: str, program: str, then: str = "true") -> None:
    """Copy `folder` to `place`, for any user to run `program` from it. `then` is a further command for root."""
    guest.copy_to(folder, place)
    runnable = shlex.quote(f"{place}/{program}")
    opened = f"chmod -R a+rX {place} && {{ [ ! -f {runnable} ] || chmod a+x {runnable}; }}"
    result = as_root(guest, f"{MAKE_LOGS} && chmod a+rwx {_LOGS} && {opened} && {then}")
    if result.exit_code:
        raise Unmeasured("crash", f"{place} could not be set up in the task's container: {result.output.strip()}")


def run_script(
    guest: GuestShell, line: str, env: Mapping[str, str], seconds: float | None, user: str | None = None
) -> CommandResult:
    return guest.run(line if "HOME" in env else _OWN_HOME + line, env=env, timeout=seconds, user=user)


def as_root(guest: GuestShell, line: str) -> CommandResult:
    result = guest.run(line, timeout=_HOUSEKEEPING_SECONDS, user="root")
    if result.timed_out:
        raise Unmeasured("timeout", f"`{line}` had not ended after {_HOUSEKEEPING_SECONDS} s")
    return result


def why_not_runnable(script: Path) -> str | None:
    if not script.is_file():
        return "the task has no such script"
    with script.open("rb") as file:
        first_line = file.readline(1000)
    if first_line.endswith(b"\r\n") or first_line.startswith((b"\xef\xbb\xbf", b"\xff\xfe")):
        return "Linux cannot run this script. Save it as UTF-8 with no byte order mark, and with LF line endings."
    return None
