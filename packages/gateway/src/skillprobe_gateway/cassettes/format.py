"""The cassette file: YAML that reads well in a diff."""

import os
import re
import sys
import tempfile
from datetime import datetime
from pathlib import Path
from typing import Any, Final, Literal, TypeVar

import msgspec
import yaml
from msgspec import Struct, field

from skillprobe_gateway.exchange import MAIN, Block, Stop
from skillprobe_schema.agents import InputPart
from skillprobe_schema.documents import parse_yaml_document
from skillprobe_schema.evidence import Usage
from skillprobe_schema.playing import UserAnswer
from skillprobe_schema.problems import InputError, Unmeasured
from skillprobe_schema.scenario import Requirements
from skillprobe_schema.storage import write_atomically

VERSION: Final = 2
SUFFIX = ".yaml"

T = TypeVar("T", bound=Struct)

_HEADER = "# Recorded by skillprobe. Do not edit: `skillprobe run --mode refresh` records it again when needed.\n"
_FOOTER = "# end of cassette\n"


class RecordedCall(Struct, omit_defaults=True, kw_only=True):
    thread: str = MAIN
    order: tuple[int, int] | None = None
    """Where its request and its reply fall among all requests and replies. Given only if threads overlap."""
    waits_for: list[str] = []
    """Background tasks that must end before this reply does."""
    heard: list[InputPart]
    reply: list[Block]
    stop: Stop = "end"
    stop_reason: str | None = None
    raw: dict[str, Any] | None = None
    tokens: tuple[int, int] = (0, 0)
    """Input and output. The agent decides by them when to compact its context."""


class UserMove(Struct, omit_defaults=True, kw_only=True):
    """One time that a played user was consulted, and what that cost."""

    tool_questions: int = 0
    """How many questions a tool put. With none, it followed a reply of the agent's."""
    answers: list[UserAnswer]
    model_calls: int = 0
    usage: Usage = Usage()


class Cassette(Struct, omit_defaults=True, kw_only=True):
    cassette_version: Literal[1, 2]
    scenario: str
    source: str
    agent: str
    agent_version: str | None = None
    model: str | None = None
    endpoint: Literal["vendor", "custom"]
    credential_kind: str
    recorded_at: str
    platform: dict[str, str] = {}
    usage: Usage
    inputs: dict[str, str]
    """A digest of each thing that shaped what the model saw, by a name fit for a message."""
    skill: str = ""
    """The digest of the list of the skill's files. The list and the files are kept beside the cassettes."""
    skill_ignored: str = ""
    """Likewise for those that git ignores, of which only the list is kept."""
    skill_files: str = ""
    """In version 1, a digest of the distinct lines in the skills' files."""
    requires: Requirements = Requirements()
    """As recorded, for a control to run with."""
    image: str = ""
    """The scenario's own, as recorded: its reference, or the digest of a build."""
    files: dict[str, str] = {}
    """A digest of what each file that the trial wrote holds."""
    checks: dict[str, str] = {}
    """The status of each check."""
    unprompted: dict[str, str] = field(name="own_words", default={})
    """A digest of each passed value that the model said without having been told it."""
    passed_empty: list[str] = []
    """The `pass_env` variables that were empty, and so need no stand-in."""
    started_by: dict[str, str] = {}
    """For each subagent or background command, the tool call that started it."""
    token_counts: list[int] = []
    user: list[UserMove] = []
    calls: list[RecordedCall]

    def __post_init__(self) -> None:
        if datetime.fromisoformat(self.recorded_at).tzinfo is None:
            raise ValueError("`recorded_at` has no time zone")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # These count as line breaks in YAML, so only an escape keeps them as they are.
        style = '"' if re.search("[\r\x85\u2028\u2029\ufeff]", data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        """A tab or a trailing space rules out a block, but such a text should still diff line by line."""
        if not split or "\n" not in text:
            return super().write_double_quoted(text, split)
        lines = (
            yaml.safe_dump(line, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip()[1:-1]
            for line in re.findall(r".*\n|.+", text)
        )
        escaped = (f"\\{line}" if line.startswith(" ") else line for line in lines)
        line_break = "\\\n" + " " * (self.indent or 0)
        return self.write_indicator(f'"{line_break.join(escaped)}"', True)

    def represent_numbers(self, data: tuple[Any, ...]) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(tuple, _Dumper.represent_numbers)


def save(cassette: Struct, path: Path) -> None:
    body = yaml.dump(msgspec.to_builtins(cassette), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)
    write_atomically(path, f"{_HEADER}{body}{_FOOTER}".encode())


def refuse_unwritable(path: Path, shown_as: str) -> None:
    """Raises `InputError` if a cassette could not be saved there. Leaves nothing behind."""
    try:
        if path.is_dir():
            raise InputError(f"{shown_as} cannot be written: it is a folder")
        tempfile.TemporaryFile(dir=next(filter(os.path.lexists, path.parents))).close()
    except OSError as error:
        raise InputError(f"{shown_as} cannot be written: {error.strerror}") from None


def load(path: Path, shown_as: str) -> Cassette:
    return load_as(Cassette, path, shown_as)


def load_as(kind: type[T], path: Path, shown_as: str, newest: int = VERSION) -> T:
    """Raises `Unmeasured`, saying what to do, for a cassette that cannot be used."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise Unmeasured("cassette_missing", f"there is no {shown_as}. Record it with --mode refresh.") from None
    except (OSError, UnicodeDecodeError) as error:
        raise _damaged(shown_as, str(error)) from None
    version = re.search(r"^cassette_version: ([0-9]{1,9})$", text, re.MULTILINE)
    if version and int(version[1]) > newest:
        message = f"{shown_as} has format version {version[1]}, newer than {newest}, which this skillprobe reads"
        raise Unmeasured("unsupported", f"{message}. Upgrade skillprobe.")
    if not text.rstrip().endswith(f"\n{_FOOTER.rstrip()}"):
        raise _damaged(shown_as, "it is truncated")
    try:
        # For its limits on depth and aliases: a cassette may come from a stranger's pull request.
        if problems := parse_yaml_document(text, path).problems:
            raise InputError(*problems)
        return msgspec.convert(yaml.load(text, Loader=yaml.CSafeLoader), kind)
    except InputError as error:
        raise _damaged(shown_as, f"line {error.problems[0].line}: {error.problems[0].message}") from None
    # For a tag such as `!!bool` on the wrong text, PyYAML raises whatever its constructor runs into.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
        raise _damaged(shown_as, str(error)) from None


def source_of(path: Path) -> str | None:
    """The scenario file that a cassette was recorded from. None if this is not a cassette that we can read."""
    try:
        return load(path, path.name).source
    except Unmeasured:
        return None


def _damaged(shown_as: str, why: str) -> Unmeasured:
    return Unmeasured("cassette_stale", f"{shown_as} is damaged ({why}). Restore it, or use --mode refresh.")
