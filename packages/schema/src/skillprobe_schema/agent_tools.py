"""Translate between the common tool names, which are Claude Code's, and an agent's own."""

from collections.abc import Mapping
from typing import Any

from skillprobe_schema.agents import NativeCall, Offer
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.problems import Unmeasured


class ToolTable:
    """Translates tools that differ only in their names and the names of their arguments."""

    def __init__(self, agent: str, tools: Mapping[str, tuple[str, Mapping[str, str]]]) -> None:
        """By common name: the agent's name, and its name for each common argument that it calls otherwise."""
        self._agent, self._tools = agent, tools

    def native(self, call: ToolCall, offer: Offer) -> NativeCall:
        """A script may also call a tool by the agent's own name."""
        tool, names = self._tools.get(call.name, (call.name, {}))
        if tool not in offer.tools:
            raise no_such_tool(self._agent, call.name)
        return NativeCall(tool, _renamed(call.input, names))

    def common(self, tool: str, arguments: Any) -> ToolCall:
        given = arguments if isinstance(arguments, dict) else {"input": arguments}
        for common, (native, names) in self._tools.items():
            if native == tool:
                return ToolCall(common, _renamed(given, {own: name for name, own in names.items()}), native_name=tool)
        return ToolCall(tool, given)


def no_such_tool(agent: str, tool: str) -> Unmeasured:
    return Unmeasured("unsupported", f"the script calls `{tool}`, and the agent `{agent}` offers no such tool here")


def _renamed(arguments: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in arguments.items()}
