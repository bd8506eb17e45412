"""Find the conversations that Claude Code saved in a folder."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from skillprobe_capture.conversation import SavedConversation, read_conversation
from skillprobe_schema import InputError


def saved_in() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"


def recent_conversations(folder: Path) -> Iterator[tuple[Path, SavedConversation | InputError]]:
    """Those begun in or under the folder that used a skill, latest first. One that cannot be read comes as why."""
    files = (file for file in saved_in().glob("*/*.jsonl") if file.is_file())
    for file in sorted(files, key=os.path.getmtime, reverse=True):
        # The name of the folder that it is saved in fits many paths, so a line has to say.
        if (cwd := _begun_in(file)) and cwd.is_relative_to(folder.resolve()):
            try:
                conversation = read_conversation(file)
            except InputError as error:
                if b"Base directory for this skill" in file.read_bytes():
                    yield file, error
            else:
                if conversation.skills:
                    yield file, conversation


def _begun_in(file: Path) -> Path | None:
    with contextlib.suppress(OSError), file.open("rb") as lines:
        for line in lines:
            with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
                return Path(json.loads(line)["cwd"]).resolve()
    return None
