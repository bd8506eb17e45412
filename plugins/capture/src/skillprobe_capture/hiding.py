"""Gather the secrets that a conversation could show."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from skillprobe_capture.conversation import SavedConversation
from skillprobe_capture.files import RebuiltFiles
from skillprobe_capture.script import map_values
from skillprobe_capture.secrets import is_secret_file, secrets_in
from skillprobe_capture.texts import as_checks_read
from skillprobe_runner.trial import known_secrets
from skillprobe_sandbox import Redactor


def hider(
    conversation: SavedConversation, declared: Iterable[str], files: RebuiltFiles | None = None
) -> Callable[[str], str]:
    """What takes them out of a text. Plugins `declared` the variables that hold theirs."""
    texts = [f"{name}={value}" for name, value in os.environ.items()]
    of_secret_files = files.secret_texts if files else []
    for key, data in (*files.start.items(), *files.end.items()) if files else ():
        texts += [key, as_checks_read(key, data or b"") or ""]

    def collect(text: str) -> str:
        texts.append(text)
        return text

    map_values([[turn.prompt, turn.replies] for turn in conversation.turns], collect)
    for call in conversation.calls:
        # "Which password?" gives its answer away.
        texts += [f'{question.rstrip("?")}: "{answer}"' for question, answer in call.detail("answers").items()]
        start = len(texts)
        map_values([call.input, call.output, call.subagent], collect, keys=True)
        if any(map(is_secret_file, [Path(str(call.input.get("file_path"))).as_posix(), *call.command.split()])):
            of_secret_files += texts[start:] if call.tool != "Bash" or call.command.startswith("cat ") else []
    return Redactor(secrets_in(texts, of_secret_files) | known_secrets(os.environ, declared)).text
