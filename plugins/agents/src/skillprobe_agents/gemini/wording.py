"""Tell Gemini CLI's own wording in a model request from what the user's files and tools put there."""

import re

from msgspec import structs

from skillprobe_runner.replay import INSTRUCTIONS
from skillprobe_schema import InputPart

_MEMORY_FILE = re.compile(r"^--- Context from: ([^\n]*) ---\n(.*?)\n--- End of Context from: \1 ---$", re.DOTALL | re.M)
_HOOK_CONTEXT = re.compile(r"<hook_context>.*?</hook_context>", re.DOTALL)
_FRAME = re.compile(r"\A<untrusted_context[^>\n]*>\n(.*)\n</untrusted_context>", re.DOTALL)
_COMMAND = re.compile(
    r"\AOutput: (?P<output>.*?)(?P<failure>(?:\n(?:Exit Code|Signal): \w+)*)(?:\nBackground PIDs: [\d, ]+)?"
    r"\nProcess Group PGID: \d+",
    re.DOTALL,
)
_SHORTENED = re.compile(r"\A(Output too large\. Showing first [^\n]*\n)(.*)", re.DOTALL)
_GAP = re.compile(r"\n\.\.\. \[[\d,.\s]+ characters omitted\] \.\.\.\n")
_SURE_TAIL = 31_000


def tool_result(text: str) -> tuple[str, bool]:
    """A result without its frame and process ids, and whether it is that of a command that failed."""
    if shortened := _SHORTENED.match(text):
        rest, failed = tool_result(shortened[2])
        return shortened[1] + rest, failed
    text = _FRAME.sub(r"\1", text)
    found = _COMMAND.match(text)
    if not found:
        return text, False
    return found["output"] + found["failure"] + text[found.end() :], bool(found["failure"])


def without_own_words(heard: InputPart) -> list[InputPart]:
    if heard.kind == "result":
        text, failed = tool_result(heard.text)
        if _SHORTENED.match(text) and (gap := _GAP.search(text)):
            # The last 32,000 characters count the process id, so where they start depends on its length.
            text = f"{text[: gap.start()]}\n...\n{text[gap.end() :][-_SURE_TAIL:]}"
        return [structs.replace(heard, text=text.rstrip(), failed=heard.failed or failed)]
    if heard.kind == "context" or heard.text.lstrip().startswith(("<session_context>", "<loaded_context>")):
        files = _MEMORY_FILE.findall(heard.text)
        kept = [InputPart(kind="text", id=INSTRUCTIONS, text=f"{path}\n{body}") for path, body in files]
        hooks = [] if heard.kind == "context" else _HOOK_CONTEXT.findall(heard.text)
        return kept + [InputPart(kind="text", text=text) for text in hooks]
    return [heard]
