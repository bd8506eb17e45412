"""A scenario's `tools` and `answers`, and a trigger query's ban on writing, for an agent that asks before it acts."""

import itertools
import re
import shlex
from collections.abc import Iterator, Sequence

from skillprobe_schema import Decision, Job, Scenario, ToolCall, is_read_only, simple_commands

_LOOKING = ("Skill", "Read", "Glob", "Grep", "Agent", "TodoWrite")
_FORMER_NAMES = {"Agent": "Task"}
_COMMAND_RULE = re.compile(r"Bash\((.+)\)", re.DOTALL)
# Inside quotes, these are one word to a reader of shell, but they still run.
_SUBSTITUTION = re.compile(r"\$\((?=([^)]*))|`([^`]*)`")
_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)['"]?(?P<rest>.*)\n(?:.*\n)*?\t*\1$""", re.MULTILINE)
_PREFIX = re.compile(r"\w+=.*|if|while|until|!|time", re.DOTALL)
_SYNTAX = ("fi", "done", "}", "for")


def is_restricted(scenario: Scenario) -> bool:
    has_rules = scenario.allow_tools is not None or bool(scenario.deny_tools)
    return has_rules or scenario.should_trigger is not None or any(answer.tool for answer in scenario.answers)


def unreadable_rule(scenario: Scenario) -> str | None:
    rules = (*(scenario.allow_tools or ()), *scenario.deny_tools)
    return next((rule for rule in rules if "(" in rule and not _COMMAND_RULE.fullmatch(rule)), None)


class Permissions:
    def __init__(self, job: Job, harmless_tools: Sequence[str] = ()) -> None:
        """What only looks needs no rule, as in Claude Code. A tool that is not known may do anything."""
        self._scenario, self._user = job.trial.scenario, job.user
        self._harmless = (*_LOOKING, *harmless_tools)
        self._stubs = [f"mcp__{server.name}" for server in job.mcp_servers]

    def decide(self, calls: Sequence[ToolCall]) -> Decision:
        """Decide on one call of the agent's, which is several if it writes several files."""
        return next((decision for decision in map(self._decide, calls) if not decision.allowed), Decision(True))

    def _decide(self, call: ToolCall) -> Decision:
        scenario, refusal = self._scenario, Decision(False, f"Permission to use {call.name} has been denied.")
        if _is_denied(call, scenario.deny_tools):
            return refusal
        if scenario.should_trigger is not None:
            return Decision(True) if _is_allowed(call, self._harmless) else refusal
        if decision := self._user.permit(call):
            return decision
        rules = (*(scenario.allow_tools or ()), *self._stubs, *self._harmless)
        return Decision(True) if scenario.allow_tools is None or _is_allowed(call, rules) else refusal


def _is_denied(call: ToolCall, rules: Sequence[str]) -> bool:
    return _is_named(call, rules) or any(_matches(words, rules) for words in _commands(call))


def _is_allowed(call: ToolCall, rules: Sequence[str]) -> bool:
    if _is_named(call, rules):
        return True
    if call.name != "Bash":
        return False
    if is_read_only(str(call.input.get("command"))):
        return True
    commands = list(_commands(call))
    is_covered = all(_matches(words, rules) or _only_reads(words) for words in commands)
    return is_covered and any(_matches(words, rules) for words in commands)


def _is_named(call: ToolCall, rules: Sequence[str]) -> bool:
    servers = tuple(f"{rule.removesuffix('__*')}__" for rule in rules if rule.startswith("mcp__"))
    names = (call.name, call.native_name, _FORMER_NAMES.get(call.name))
    return any(name in rules for name in names) or call.name.startswith(servers)


def _commands(call: ToolCall) -> Iterator[list[str]]:
    line = str(call.input.get("command")) if call.name == "Bash" else ""
    line = _HERE_DOCUMENT.sub(r"\g<rest>", line)
    code = re.sub(r"'[^']*'", lambda text: text[0].replace("`", "").replace("$(", ""), line)
    for text in (line, *map("".join, _SUBSTITUTION.findall(code))):
        for words in simple_commands(text):
            if (command := list(itertools.dropwhile(_PREFIX.fullmatch, words))) and command[0] not in _SYNTAX:
                yield command


def _only_reads(words: list[str]) -> bool:
    return is_read_only(shlex.join(words))


def _matches(words: list[str], rules: Sequence[str]) -> bool:
    """`*` stands for any text. At the end, after a space or a colon, it also stands for no further word."""
    for rule in filter(None, map(_COMMAND_RULE.fullmatch, rules)):
        start, is_prefix = re.subn(r"[ :]\*$", "", rule[1])
        pattern = ".*".join(map(re.escape, re.sub("[\"']", "", start).split("*"))) + ("( .*)?" if is_prefix else "")
        if re.fullmatch(pattern, " ".join(words), re.DOTALL):
            return True
    return False
