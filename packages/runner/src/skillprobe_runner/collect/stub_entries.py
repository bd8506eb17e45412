"""The `stubs` of a scenario file."""

from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from skillprobe_schema import Regex
from skillprobe_schema.settings import Positive
from skillprobe_schema.stubs import CommandAnswer, CommandName, McpName, Stubs, StubTool, ToolAnswer


class AnswerEntry(Struct, kw_only=True):
    args: str | None = None
    """All the arguments, joined by spaces and without quotes. `*` is any text, and a final ` *` also fits no further
    arguments. Without it, any arguments fit.
    """
    args_matches: Regex | None = None
    """A regex that is found in the arguments, joined by spaces."""
    stdin_matches: Regex | None = None
    """A regex that is found in stdin."""
    reads_stdin: bool = False
    """Always read stdin. Otherwise it is read only if an argument names it (`-`, `--file=-`, `@-`, `/dev/stdin`), or an
    answer or check that fits the arguments asks about it.
    """
    times: Positive | None = None
    """Answer only this many calls, so that a later answer can follow: first `pending`, then `done`."""
    stdout: str = ""
    """What the command prints."""
    stderr: str = ""
    """What it prints on stderr."""
    exit_code: Annotated[int, Meta(ge=0, le=255)] = 0
    """What it exits with."""


class ResultEntry(Struct, kw_only=True):
    exclusive_keys = ("result", "error")  # Where defaults give one, a scenario may give the other.
    result: Any = None
    """Text, or a mapping or list to send as JSON. `{{input.issue.id}}` stands for that field of the input, or for
    nothing if it is missing.
    """
    error: str | None = None
    """Fail with this text instead."""

    def __post_init__(self) -> None:
        if self.result is not None and self.error is not None:
            raise ValueError("give `result` or `error`, but not both")
        if not self.answers():
            raise ValueError("it needs a `result` or an `error`")

    def answers(self) -> list[ToolAnswer]:
        if self.error is not None:
            return [ToolAnswer(result=self.error, failed=True)]
        return [] if self.result is None else [ToolAnswer(result=self.result)]


class WhenEntry(ResultEntry, kw_only=True):
    input_matches: Regex
    """A regex that is found in one of the input's strings, or in its compact JSON."""

    def answers(self) -> list[ToolAnswer]:
        return [structs.replace(answer, input_matches=self.input_matches) for answer in super().answers()]


class ToolEntry(ResultEntry, kw_only=True):
    description: str = ""
    """What the model is told about the tool."""
    schema: dict[str, Any] = {}
    """The JSON Schema that the model is shown. The input is not checked against it."""
    when: tuple[WhenEntry, ...] = ()
    """Answers for particular inputs, tried first."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_schema(self.schema)

    def answers(self) -> list[ToolAnswer]:
        return [*(answer for entry in self.when for answer in entry.answers()), *super().answers()]


class StubsEntry(Struct):
    commands: dict[CommandName, tuple[AnswerEntry, ...]] = {}
    """Each command's answers, by its name. A call gets the first answer that fits."""
    mcp: dict[McpName, dict[McpName, ToolEntry]] = {}
    """Each server's tools, by their names. To stand in for a plugin's server, call it `plugin_PLUGIN_SERVER`."""

    def __post_init__(self) -> None:
        if empty := [server for server, tools in self.mcp.items() if not tools]:
            raise ValueError(f"the server `{empty[0]}` needs a tool")

    def build(self) -> Stubs:
        commands = {
            name: tuple(CommandAnswer(**structs.asdict(entry)) for entry in entries)
            for name, entries in self.commands.items()
        }
        tools = (
            StubTool(server=server, name=name, description=it.description, schema=it.schema, answers=(*it.answers(),))
            for server, entries in self.mcp.items()
            for name, it in entries.items()
        )
        return Stubs(commands, tuple(tools))


def check_schema(schema: dict[str, Any]) -> None:
    """Refuse an input schema that would make an agent silently drop all of the server's tools."""
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if schema.get("type", "object") != "object":
        raise ValueError("the `type` of a tool's schema must be `object`")
    if not isinstance(properties, dict) or not all(isinstance(item, dict) for item in properties.values()):
        raise ValueError("each of a schema's `properties` is a mapping, such as `id: {type: string}`")
    if not isinstance(required, list) or not all(isinstance(item, str) for item in required):
        raise ValueError("a schema's `required` is a list of names")
