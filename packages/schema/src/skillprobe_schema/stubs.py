"""Stand-ins for the outside world: commands and MCP tools with set answers, and the calls that they receive."""

import re
import shlex
from typing import Annotated, Any

from msgspec import Meta, Struct

from skillprobe_schema.storage import compact_json


class CommandAnswer(Struct, frozen=True, kw_only=True):
    """What a stub command prints and exits with, for the calls that match."""

    args: str | None = None
    args_matches: str | None = None
    stdin_matches: str | None = None
    reads_stdin: bool = False
    times: int | None = None
    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0


class ToolAnswer(Struct, frozen=True, kw_only=True):
    """What a stub MCP tool returns, for the calls that match."""

    input_matches: str | None = None
    result: Any
    """A template, or JSON whose texts are templates."""
    failed: bool = False


class InputRule(Struct, frozen=True):
    """What one field of a tool's input must be: of a JSON type, matched by a regex, or one of some values."""

    path: str
    type: str | None = None
    pattern: str | None = None
    flags: str = ""
    values: tuple[Any, ...] = ()


class StubTool(Struct, frozen=True, kw_only=True):
    """A stub MCP tool."""

    server: str
    name: str
    description: str = ""
    schema: dict[str, Any] = {}
    answers: tuple[ToolAnswer, ...]
    files: dict[str, str] | None = None
    """What `{{file:NAME}}` stands for. With None, that is plain text."""
    expect: tuple[InputRule, ...] = ()

    @property
    def full_name(self) -> str:
        return f"mcp__{self.server}__{self.name}"


class Stubs(Struct, frozen=True):
    """A scenario's stub commands, by name, and its stub MCP tools."""

    commands: dict[str, tuple[CommandAnswer, ...]] = {}
    tools: tuple[StubTool, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.commands or self.tools)

    @property
    def names(self) -> list[str]:
        return [*self.commands, *(tool.full_name for tool in self.tools)]

    @property
    def servers(self) -> list[str]:
        return list(dict.fromkeys(tool.server for tool in self.tools))


class StubCall(Struct, kw_only=True):
    """One call that a stub received."""

    name: str
    """A command, or `mcp__<server>__<tool>`."""
    args: list[str] = []
    """A command's arguments."""
    stdin: str | None = None
    """A command's stdin, or None if that was not read."""
    input: dict[str, Any] | None = None
    """A tool's input."""
    answer: int | None = None
    """Which of the stub's answers it got, from 1. None if it was unmatched."""
    result: str = ""
    """What the caller was given."""
    failed: bool = False
    """Whether that was a failure."""
    breach: str | None = None
    """How the input fell short of a mock's `expect`."""

    def __str__(self) -> str:
        return shlex.join([self.name, *self.args]) if self.input is None else f"{self.name} {compact_json(self.input)}"


def _command_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
        raise ValueError(f"`{name}` is not the bare name of a program. Its arguments go in `args`.")
    if name in ("sh", "bash", "zsh", "env", "cd", "echo", "printf", "test", "kill", "pwd", "true", "false"):
        raise ValueError(f"`{name}` belongs to the shell, and cannot be stubbed")
    return name


def mcp_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise ValueError(f"`{name}` may hold only letters, digits, `_` and `-`")
    return name


CommandName = Annotated[str, Meta(extra={"validate": _command_name})]
McpName = Annotated[str, Meta(extra={"validate": mcp_name})]


# As the first release named it.
Expectation = InputRule
