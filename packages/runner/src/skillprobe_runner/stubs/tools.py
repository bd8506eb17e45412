"""Answer a call of a stub MCP tool."""

import re
from typing import Any

from skillprobe_runner.checks import input_fits
from skillprobe_schema.patterns import compile_js, run_bounded
from skillprobe_schema.storage import compact_json, map_text
from skillprobe_schema.stubs import InputRule, StubCall, StubTool

JSON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}

_SLOT = re.compile(r"\{\{\s*(?:input\.(?P<field>[^{}\s]+)|file:(?P<file>(?:[^{}]|\{input\.[^{}]+\})+))\s*\}\}")
_NAME_SLOT = re.compile(r"\{input\.([^{}]+)\}")


def listing(tool: StubTool) -> dict[str, Any]:
    schema = {"type": "object", "properties": {}} | tool.schema
    return {"name": tool.name, "description": tool.description, "inputSchema": schema}


def answer_tool(call: StubCall, tool: StubTool | None) -> None:
    """Answer the call, and record in `call` which answer it got."""
    given = call.input or {}
    call.result, call.failed = f"skillprobe: this tool is a stub, and has no answer for: {call}", True
    if tool is None:
        return
    call.breach = next(filter(None, (_breach(wanted, _at(given, wanted.path)) for wanted in tool.expect)), None)
    if call.breach:
        call.result = call.breach
        return
    for number, answer in enumerate(tool.answers, 1):
        if input_fits(answer.input_matches, given, call.name):
            try:
                filled = map_text(answer.result, lambda text: _filled(text, given, tool.files))
                call.answer, call.result, call.failed = number, _as_text(filled), answer.failed
            except FileNotFoundError as missing:
                call.result += f" (it has no file {missing})"
            return


def _filled(template: str, given: dict[str, Any], files: dict[str, str] | None) -> str:
    """Fill a template in one pass, so that nothing in the input is taken for a template."""

    def fill(slot: re.Match[str]) -> str:
        if slot["field"]:
            return _as_text(_at(given, slot["field"]))
        if files is None:
            return slot[0]
        name = _NAME_SLOT.sub(lambda inner: _as_text(_at(given, inner[1])), slot["file"].strip().removeprefix("./"))
        if name not in files:
            raise FileNotFoundError(name)
        return files[name]

    return _SLOT.sub(fill, template)


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        entries = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
        value = entries.get(key) if isinstance(entries, dict) else None
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else compact_json(value)


def _breach(wanted: InputRule, value: Any) -> str | None:
    if wanted.type:
        holds, rule = type(value) in JSON_TYPES[wanted.type], f"be of type {wanted.type}"
    elif wanted.pattern is not None:
        found = run_bounded(compile_js(wanted.pattern, wanted.flags).search, _as_text(value), wanted.pattern)
        holds, rule = value is not None and found is not None, f"match /{wanted.pattern}/{wanted.flags}"
    else:
        holds = any(
            item is value or (None not in (item, value) and _as_text(item) == _as_text(value)) for item in wanted.values
        )
        rule = f"be {' or '.join(map(compact_json, wanted.values))}"
    return (
        None if holds else f"`{wanted.path}` must {rule}, but is {'missing' if value is None else compact_json(value)}"
    )
