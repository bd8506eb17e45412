"""The `stubs` of a scenario file."""

from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from skillprobe_schema import Regex
from skillprobe_schema.settings import Positive
from skillprobe_schema.stubs import CommandAnswer, CommandName, McpName, Stubs, StubTool, ToolAnswer


class AnswerEntry(Struct, kw_only=True):
    args: Annotated[str | None, Meta(description="All the arguments, joined by spaces. `*` is any text.")] = None
    args_matches: Regex | None = None
    stdin_matches: Regex | None = None
    reads_stdin: Annotated[bool, Meta(description="Read stdin, though no argument is `-`.")] = False
    times: Annotated[Positive | None, Meta(description="Answer only this many calls.")] = None
    stdout: str = ""
    stderr: str = ""
    exit_code: Annotated[int, Meta(ge=0, le=255)] = 0


class ResultEntry(Struct, kw_only=True):
    exclusive_keys = ("result", "error")  # Where defaults give one, a scenario may give the other.
    result: Annotated[Any, Meta(description="Text or JSON. `{{input.FIELD}}` is filled in.")] = None
    error: Annotated[str | None, Meta(description="Fail with this text.")] = None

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

    def answers(self) -> list[ToolAnswer]:
        return [structs.replace(answer, input_matches=self.input_matches) for answer in super().answers()]


class ToolEntry(ResultEntry, kw_only=True):
    description: str = ""
    schema: Annotated[dict[str, Any], Meta(description="The JSON Schema of its input.")] = {}
    when: Annotated[tuple[WhenEntry, ...], Meta(description="Answers for particular inputs, tried first.")] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_schema(self.schema)

    def answers(self) -> list[ToolAnswer]:
        return [*(answer for entry in self.when for answer in entry.answers()), *super().answers()]


class StubsEntry(Struct):
    commands: Annotated[dict[CommandName, tuple[AnswerEntry, ...]], Meta(description="Each one's answers.")] = {}
    mcp: Annotated[dict[McpName, dict[McpName, ToolEntry]], Meta(description="Each server's tools.")] = {}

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
