"""A SKILL.md with one part replaced and every other byte kept, and the diff that leads there."""

import difflib
import json
import re
import shutil
import textwrap
from pathlib import Path

from skillprobe_improve.cases import Texts
from skillprobe_runner.collect import SkillText, parse_skill
from skillprobe_runner.store import write_atomically
from skillprobe_schema import InputError

_BOM = "\ufeff"
_DESCRIPTION = re.compile(r"""^(["']?description["']?[ \t]*:)(.*(?:(?:\n[ \t\r]*)*\n[ \t]+\S.*)*)""", re.MULTILINE)
"""The key, and its value with every indented line that follows."""
_BLOCK_HEADER = re.compile(r"[ \t]*([>|])[-+\d]*[ \t]*(?:#.*)?\n")
_QUOTED = re.compile(r"""\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')""", re.DOTALL)
_PLAIN = re.compile(r"[^\W\d_](?!.*(?:: | #|:$)).* .*")
"""What every YAML reader takes for text, with no quotes."""


class SkillFile:
    def __init__(self, path: Path, shown: str) -> None:
        self.path, self.shown, self._saved = path, shown, path.read_bytes()
        try:
            self.text = self._saved.decode()
        except UnicodeDecodeError:
            raise InputError(f"{shown} is not saved as UTF-8, so it cannot be rewritten") from None
        self.parsed = read(self.text)
        if self.parsed.flaw:
            raise InputError(f"{shown} cannot be improved until this is mended: {self.parsed.flaw}")
        self.parts: Texts = {"description": self.parsed.description, "body": self.parsed.body.strip()}

    def with_parts(self, texts: Texts) -> str:
        head, body = _head_and_body(self.text)
        ending = "\r\n" if head.partition("\n")[0].endswith("\r") else "\n"
        if (description := texts.get("description", self.parts["description"])) != self.parts["description"]:
            head = _DESCRIPTION.sub(lambda found: self._entry(found, description, ending), head, count=1)
        if (new := texts.get("body", self.parts["body"])) != self.parts["body"]:
            start = len(body) - len(body.lstrip())
            before, after = (body[:start], body[len(body.rstrip()) :]) if body.strip() else (body, ending)
            before = before if "\n" in before else ending + before
            body = before + _keeping_endings(body.strip(), new, ending) + after
        return head + body

    def patch(self, texts: Texts) -> str:
        old, new = (_name_in_diff(f"{side}/{self.shown}") for side in "ab")
        lines = difflib.unified_diff(_lines(self.text), _lines(self.with_parts(texts)), old, new)
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)

    def apply(self, texts: Texts) -> bool:
        """False, with nothing written, if the file has changed since it was read."""
        if not self.path.is_file() or self.path.read_bytes() != self._saved:
            return False
        real = self.path.resolve()
        staged = real.with_name(f".{real.name}.new")
        try:
            write_atomically(staged, self.with_parts(texts).encode())
            shutil.copymode(real, staged)
            staged.replace(real)
        finally:
            staged.unlink(missing_ok=True)
        return True

    def _entry(self, found: re.Match[str], description: str, ending: str) -> str:
        """In the style that the author chose, with any comment."""
        value = found[2].replace("\r\n", "\n").removesuffix("\r")
        if header := _BLOCK_HEADER.match(value):
            indent = min(re.findall(r"^[ \t]+(?=\S)", value[header.end() :], re.MULTILINE), key=len, default="  ")
            wrapped = textwrap.wrap(description, 100, break_long_words=False, break_on_hyphens=False)
            new = header[0] + "\n".join(indent + line for line in (wrapped if header[1] == ">" else [description]))
        else:
            quoted, comment = _QUOTED.match(value), re.search(r"\s+#.*", value, re.DOTALL)
            rest = value[quoted.end() :] if quoted else comment[0] if comment else ""
            rest = "" if self.parsed.description.endswith(" ".join(rest.split())) and rest.strip() else rest
            is_plain = not quoted and _PLAIN.fullmatch(description)
            new = f" {description if is_plain else json.dumps(description, ensure_ascii=False)}{rest}"
        return found[1] + new.replace("\n", ending) + "\r" * found[2].endswith("\r")


def read(text: str) -> SkillText:
    return parse_skill(text.removeprefix(_BOM))


def _head_and_body(text: str) -> tuple[str, str]:
    """Divided just after the dashes that close the frontmatter."""
    end = text.index("---", text.index("\n")) + 3
    return text[:end], text[end:]


def _keeping_endings(old: str, new: str, ending: str) -> str:
    """A line that stays keeps its own ending, so that a file with both kinds gets no needless diff."""
    endings = {line.rstrip("\r\n"): line[len(line.rstrip("\r\n")) :] for line in _lines(old)}
    *lines, last = new.split("\n")
    return "".join(line + (endings.get(line) or ending) for line in lines) + last


def _lines(text: str) -> list[str]:
    """As git divides them: at line feeds alone."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _name_in_diff(name: str) -> str:
    if re.search(r'["\\\t\n]', name):
        return json.dumps(name, ensure_ascii=False)
    return name + "\t" * (" " in name)
