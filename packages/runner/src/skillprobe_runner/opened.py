"""Which of a skill's files were opened during a trial, by the agent or by anything that it ran."""

import os
from pathlib import Path

from skillprobe_sandbox.copying import FIXED_TIME


def opened_files(folder: Path) -> list[str] | None:
    """By their access times, which were set far back when they were installed. None where that cannot tell."""
    # Without O_NOATIME our own snapshots would have opened them all.
    if not hasattr(os, "O_NOATIME"):
        return None
    files = (Path(above, name) for above, _, names in os.walk(folder) for name in names)
    opened = [file.relative_to(folder).as_posix() for file in files if file.lstat().st_atime > FIXED_TIME]
    # Every agent reads SKILL.md, so if it is not among them, this file system keeps no access times.
    return sorted(name for name in opened if "__pycache__" not in name) if "SKILL.md" in opened else None
