"""What a task's Dockerfile says about how its container starts."""

import re
from pathlib import Path

from skillprobe_harbor.task import read_text


def last_instruction(dockerfile: Path | None, name: str) -> str | None:
    """The arguments of the last such instruction in the final stage."""
    text = read_text(dockerfile) if dockerfile else ""
    # A line of Python in a here-document may start with `from` too.
    stage = re.split(r"(?im)^[ \t]*FROM[ \t]+(?!\S+[ \t]+import\b)", text)[-1]
    given: list[str] = re.findall(rf"(?im)^[ \t]*{name}[ \t]+(.*\S)", stage)
    return given[-1] if given else None
