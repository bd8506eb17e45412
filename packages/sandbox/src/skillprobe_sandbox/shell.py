"""The shell that runs a command line."""

import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from skillprobe_sandbox.environment import find_program, search_path


def shell() -> list[str]:
    """Bash where there is one, as agents use it, so that one command line serves every system."""
    if bash := find_bash():
        return [bash, "-c"]
    return [os.environ.get("COMSPEC", "cmd.exe"), "/c"] if sys.platform == "win32" else ["/bin/sh", "-c"]


def find_bash(platform: str = sys.platform) -> str | None:
    if platform != "win32":
        return find_program("bash")
    return next((str(path) for path in _windows_bashes(os.environ) if os.path.isfile(path)), None)


def _windows_bashes(outer: Mapping[str, str]) -> Iterator[Path]:
    """Git's first. Never WSL's launchers: they run the line on another system, without the sandbox's variables."""
    folders = [Path(entry) for entry in search_path(outer)]
    for folder in folders:
        if os.path.isfile(folder / "git.exe"):  # In Git's cmd, bin or mingw64/bin.
            yield from (top / "bin" / "bash.exe" for top in folder.parents[:2])
    for variable, below in (("PROGRAMFILES", "Git"), ("LOCALAPPDATA", "Programs/Git")):
        if outer.get(variable):
            yield Path(outer[variable], below, "bin", "bash.exe")
    yield from (item / "bash.exe" for item in folders if item.name.lower() not in ("system32", "windowsapps"))
