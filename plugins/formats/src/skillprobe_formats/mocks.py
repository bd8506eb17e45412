"""The `mocks/` of `claude plugin eval` cases, as stub MCP tools."""

import contextlib
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from skillprobe_formats.grader_entries import UnsupportedError
from skillprobe_formats.reading import ForeignEntry, Reader, inside
from skillprobe_runner.checks import compile_js
from skillprobe_runner.collect import PLUGIN_MANIFEST, BoolOrText, check_schema, read_text
from skillprobe_runner.stubs import JSON_TYPES
from skillprobe_schema import InputRule, Plugin, Stubs, StubTool, ToolAnswer

_SERVER_FILE, _TOOLS_FILE = "_server.md", "_tools.json"
_NEEDS_A_MODEL = "its MCP mock `{}` is played by a model (`type: agent`), which is not supported"


class Mock(ForeignEntry):
    others = ("abort_when",)
    type: Literal["fixed", "agent"] = "fixed"
    description: str = ""
    error: BoolOrText = False
    expect: dict[str, Any] = {}


class _Listed(msgspec.Struct, rename="camel"):
    name: str
    description: str = ""
    input_schema: dict[str, Any] = {}


class _Listing(msgspec.Struct):
    tools: list[_Listed]


class Mocks:
    def __init__(self, reader: Reader, markdown: Callable[[Path], tuple[Reader, str]]) -> None:
        self._reader, self._markdown = reader, markdown

    def read(self, folders: Sequence[Path], plugins: Sequence[Plugin]) -> Stubs:
        """`folders` go from the case's own outwards, and a nearer file wins. Raises `UnsupportedError`."""
        servers: dict[str, dict[str, Path]] = {}
        for folder in reversed(folders):
            for server in sorted(folder.glob("mocks/[!.]*")):
                for file in sorted(filter(Path.is_file, server.rglob("[!.]*"))):
                    if inside(folders[-1], str(file.absolute())):
                        servers.setdefault(server.name, {})[file.relative_to(server).as_posix()] = file
                    else:
                        self._error(file, "it is a link that leads out of the suite")
        return Stubs(tools=tuple(tool for name in servers for tool in self._tools(name, servers[name], plugins)))

    def _tools(self, server: str, files: dict[str, Path], plugins: Sequence[Plugin]) -> list[StubTool]:
        own = {file.stem: file for name, file in files.items() if re.fullmatch(r"[^/]+\.md", name)}
        if own.pop("_server", None):
            reader, _ = self._markdown(files[_SERVER_FILE])
            played = node.plain() if (node := reader.root.get("tools")) else None
            if not isinstance(played, list) or not set(map(str, played)) <= own.keys():
                raise UnsupportedError(_NEEDS_A_MODEL.format(f"{server}/{_SERVER_FILE}"))
        listed, tools = self._listed(files.get(_TOOLS_FILE)), []
        for name, file in own.items():
            reader, body = self._markdown(file)
            mock = reader.entry(reader.root, Mock, "the mock") or Mock()
            if mock.type == "agent":
                raise UnsupportedError(_NEEDS_A_MODEL.format(f"{server}/{file.name}"))
            about = listed.get(name) or _Listed(name, mock.description)
            result = mock.error if isinstance(mock.error, str) and mock.error else body
            tool = StubTool(
                server=_plain(_full_name(server, plugins)),
                name=_plain(name),
                description=about.description,
                schema=about.input_schema,
                answers=(ToolAnswer(result=result, failed=bool(mock.error)),),
                files=_fixtures(files) if "file:" in result else {},
                expect=_expectations(mock, reader),
            )
            tools.append(tool)
        return tools

    def _listed(self, file: Path | None) -> dict[str, _Listed]:
        try:
            saved = msgspec.json.decode(read_text(file), type=_Listing | list[_Listed]) if file else []
            tools = saved.tools if isinstance(saved, _Listing) else saved
            for tool in tools:
                check_schema(tool.input_schema)
        except (msgspec.MsgspecError, ValueError) as error:
            self._error(file, f"it is not a saved `tools/list` result: {error}")
            return {}
        return {tool.name: tool for tool in tools}

    def _error(self, file: Path | None, message: str) -> None:
        self._reader.error(self._reader.root, f"the mock file {file}: {message}")


def _fixtures(files: dict[str, Path]) -> dict[str, str]:
    return {name: file.read_text("utf-8-sig", "replace") for name, file in files.items() if "/" in name}


def _expectations(mock: Mock, reader: Reader) -> tuple[InputRule, ...]:
    try:
        return tuple(_expectation(path, wanted) for path, wanted in mock.expect.items())
    except ValueError as error:
        reader.error(reader.root.get("expect") or reader.root, f"`expect`: {error}")
        return ()


def _expectation(path: str, wanted: Any) -> InputRule:
    if isinstance(wanted, str) and wanted in JSON_TYPES:
        return InputRule(path, type=wanted)
    if isinstance(wanted, str) and (literal := re.fullmatch(r"/(.+)/([is]*)", wanted, re.DOTALL)):
        compile_js(literal[1], literal[2])
        return InputRule(path, pattern=literal[1], flags=literal[2])
    return InputRule(path, values=tuple(wanted) if isinstance(wanted, list) else (wanted,))


def _full_name(server: str, plugins: Sequence[Plugin]) -> str:
    """Return the name that Claude Code gives to a plugin's own server."""
    if not plugins or any(server.startswith(_plain(f"plugin_{plugin.name}_")) for plugin in plugins):
        return server
    owner = next((plugin for plugin in plugins if _declares(plugin, server)), plugins[0])
    return f"plugin_{owner.name}_{server}"


def _declares(plugin: Plugin, server: str) -> bool:
    for name in (".mcp.json", PLUGIN_MANIFEST):
        with contextlib.suppress(OSError, ValueError, TypeError):
            config = dict(json.loads((plugin.path / name).read_bytes()))
            if server in config.get("mcpServers", config):
                return True
    return False


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)
