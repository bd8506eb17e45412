"""Which of the skill's scripts a line of shell runs."""

import posixpath
import re
from collections.abc import Collection, Iterator

from skillprobe_schema import simple_commands

SKILL_DIR = "{{skill_dir}}"

_RUNS_NOTHING = re.compile(r"cat|cd|chmod|cp|diff|echo|export|find|grep|head|ls|mkdir|pwd|rg|sed|stat|tail|test|wc|\[")
_ASSIGNMENT = re.compile(r"\w+=")


def working_commands(command: str) -> Iterator[list[str]]:
    """The words of each command in the line that may run a script."""
    for words in simple_commands(command):
        while words and _ASSIGNMENT.match(words[0]):
            words = words[1:]
        if words and not _RUNS_NOTHING.fullmatch(posixpath.basename(words[0])):
            # As in `bash -c "python x.py"`.
            yield " ".join(words).split()


def scripts_run(command: str, file_names: Collection[str]) -> list[str]:
    """In each command, the first word that is a path in the skill, or names one of its files.

    `command` has placeholders. A bare name counts only beside the skill's folder, which a `cd` or a variable may hold.
    """
    found = []
    for words in working_commands(command) if SKILL_DIR in command else ():
        for before, word in zip(["", *words], words, strict=False):
            name = posixpath.basename(word)
            is_module = before == "-m" and f"{word.rpartition('.')[2]}.py" in file_names
            if name and not name.endswith(".md") and (f"{SKILL_DIR}/" in word or name in file_names or is_module):
                found.append(name)
                break
    return list(dict.fromkeys(found))
