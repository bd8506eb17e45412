"""Bring two tellings of a tool's result into line, where order or length is down to the machine."""

import re
from collections.abc import Callable

from skillprobe_gateway.exchange import Block

_SEARCH_TOOLS = ("grep", "glob", "grep_search", "search_file_content")
_QUOTED = re.compile(r"'[^']*'|\"[^\"$`]*\"|\\[;\n]")
_WALKS_FOLDERS = re.compile(
    r"(?:^|[|(`{]|\b(?:do|then|else|xargs|time|command) )\s*(?:\S*/)?"
    r"(?:(?:find|fd|fdfind|rg|ag|ack|du|rgrep)(?:\s|$)"
    r"|[efu]?grep\s(?:[^|]*\s)?(?:-[a-zA-Z]*[rR]|--(?:dereference-)?recursive)"
    r"|ls\s(?:[^|]*\s)?-[a-zA-Z]*[Uf])"
)
_SORTS = re.compile(r"\|\s*sort\b|--sort")
_PREVIEW = re.compile(
    r"(<persisted-output>\n[^\n(]*)\(([\d.]+) ?([KMG])B\)(.*?\nPreview[^\n]*\n)(.*)</persisted-output>", re.DOTALL
)
_WORD = re.compile(r"[^\s,;:\"']+[\s,;:\"']*")
_SIZE_SLACK = 0.05


def is_unordered(call: Block | None) -> bool:
    """Whether the call lists files in the order in which the file system, or a race of threads, yields them."""
    if call is None or not isinstance(call.input, dict):
        return False
    if str(call.tool).lower() in _SEARCH_TOOLS:
        return True
    command = call.input.get("command") or call.input.get("cmd") or ""
    script = str(command[-1] if isinstance(command, list) else command)
    pipelines = re.split(r"[;\n]|&&|\|\|", _QUOTED.sub("_", script))
    return any(_WALKS_FOLDERS.search(pipeline) and not _SORTS.search(pipeline) for pipeline in pipelines)


def sorted_lines(text: str, without_noise: Callable[[str], str]) -> str:
    return "\n".join(sorted(text.split("\n"), key=lambda line: (without_noise(line), line)))


def same_cut(then: str, now: str) -> tuple[str, str]:
    """A large output's size, and how much of it fits the preview, depend on the length of the paths in it."""
    old, new = (_PREVIEW.fullmatch(text) for text in (then, now))
    if not (old and new and "{{@" in old[5] and "{{@" in new[5]):
        return then, now
    sizes = [float(found[2]) * 1024 ** "KMG".index(found[3]) for found in (old, new)]
    if old[5] == new[5] and min(sizes) < max(sizes) * (1 - _SIZE_SLACK):
        return then, now
    words = [_WORD.findall(found[5].removesuffix("...\n")) for found in (old, new)]
    whole = min(map(len, words)) - 1  # The last may be cut in two.
    if whole < 1:
        return then, now
    return old[1] + old[4] + "".join(words[0][:whole]), new[1] + new[4] + "".join(words[1][:whole])
