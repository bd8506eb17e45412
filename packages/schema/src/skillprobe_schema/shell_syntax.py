"""Take a line of shell apart, as far as that can be done without running it."""

import contextlib
import posixpath
import re
import shlex
from collections.abc import Iterator

_HARMLESS = ("cat", "cd", "echo", "grep", "head", "ls", "nl", "pwd", "stat", "tail", "test", "true", "wc")
_READERS = ("cat", "nl", "head", "tail", "less", "more", "bat", "sed", "awk")
_GIT_QUERIES = ("status", "log", "diff", "show", "ls-files", "rev-parse")
_SILENCING = re.compile(r"(?<=\s)2>(?:&1|\s*/dev/null)(?=[\s;|&]|$)")
# Redirection, and whatever the shell would expand into words that cannot be seen here.
_OPAQUE = re.compile(r"[<>`{#\\]|\$(?!HOME/)")
# Once its quotes are gone, such an argument would pass for the end of a command.
_QUOTED_SEPARATOR = re.compile(r"""(['"])[();|&\n]+\1""")
_ACTING_OPTION = re.compile(r"-(?:delete|exec|ok|fprint|fls|-pre\b|-hostname-bin|-out|-ext-diff)")


def simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each command in a line of shell. What follows the opening of a here-document is left out."""
    lexer = shlex.shlex(
        re.sub(r"(<<-?\s*['\"]?\w+['\"]?[^\n]*)\n.*", r"\1", command, flags=re.DOTALL),
        posix=True,
        punctuation_chars="();<>|&\n",
    )
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    with contextlib.suppress(ValueError):
        for word in lexer:
            if word.strip("();|&\n") or not word:
                words += [word] if words or word not in ("then", "do", "else", "{") else []
            elif words:
                yield words
                words = []
    if words:
        yield words


def files_read(command: str, workdir: str = "") -> list[str]:
    files = []
    for program, *words in simple_commands(command):
        if program == "cd" and words:
            workdir = _joined(workdir, words[-1])
        elif (reader := posixpath.basename(program)) in _READERS:
            files += [_joined(workdir, word) for word in _operands(reader, words)]
    return files


def _operands(reader: str, words: list[str]) -> list[str]:
    text = re.sub(r"(?:^|\0)2\0>&?\0[^\0]*", "", "\0".join(words))
    words = text.split("\0")
    # What is sent to a file is not shown, and a here-document is no file.
    if any(word.startswith((">", "<<", "&>")) or (reader == "sed" and word.startswith("-i")) for word in words):
        return []
    operands = [word for word in words if word and not re.fullmatch(r"-.*|\+?\d+|<", word)]
    return operands[1:] if reader in ("sed", "awk") else operands


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(path if path.startswith(("~", "$")) else posixpath.join(folder, path))


def is_read_only(command: str) -> bool:
    """Say whether a line of shell surely only reads."""
    command = _SILENCING.sub("", command)
    is_plain = not (_OPAQUE.search(command) or _QUOTED_SEPARATOR.search(command))
    return is_plain and all(_reads_only(*words) for words in simple_commands(command))


def _reads_only(program: str, *words: str) -> bool:
    if program == "sed":
        is_range = len(words) > 1 and words[0] == "-n" and re.fullmatch(r"\d+(,\d+)?p", words[1])
        return bool(is_range) and not any(word.startswith("-") for word in words[2:])
    if program in ("find", "rg") or (program == "git" and words and words[0] in _GIT_QUERIES):
        return not any(_ACTING_OPTION.match(word) for word in words)
    return program in _HARMLESS
