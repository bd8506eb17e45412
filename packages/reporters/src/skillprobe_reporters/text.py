"""Phrases that every report shares, and the one way in which others' text is made safe to print."""

import re

from skillprobe_schema import Report
from skillprobe_schema.evidence import ToolCall, Usage
from skillprobe_schema.results import ScenarioResult
from skillprobe_schema.storage import compact_json, map_text

MAIN_INPUTS = {"Bash": "command", "Skill": "skill"} | dict.fromkeys(["Read", "Write", "Edit"], "file_path")
"""For each tool, the input that says most about a call."""

_DIFF = re.compile(r"^(.*):\n(--- .*\n\+\+\+ .*(?:\n(?:[-+].*|\.\.\.$))*)", re.MULTILINE)
# A path starts a word, outside quotes. `ws://` starts an address, and `home: ` a line of YAML.
_ROOTED_PATH = re.compile(r"`[^`]*`|(?<![^\s(])(?:ws|home):(?:[^\s/,]|(?=,|$))")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
# Control characters drive a terminal, and the bidirectional ones reorder what is shown around them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# CI systems obey a log line that starts with `::`, or that holds `##[` anywhere.
_LOG_COMMAND = re.compile(r"^[^\S\n]*(?=::)|(?<=##)(?=\[|vso\[|teamcity\[)", re.MULTILINE)
# What bytes that are no text have become: replacement and control characters, but not those that lay text out.
_JUNK = "\x00-\x07\x0e-\x1a\x1c-\x1f\x7f\ufffd"
_JUNK_CHARACTER = re.compile(f"[{_JUNK}]")
_JUNK_RUN = re.compile(f"[{_JUNK}](?:[^{_JUNK}]{{0,40}}+[{_JUNK}]){{7,}}")

MODE_NOTES = {
    "scripted": "Scripted run: no model was asked. It tests the skills' scripts and the scenarios, not the model.",
    "replay": "Replayed run: the model's replies are recorded ones, and the tools ran again for real.",
}


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def strip_control_chars(text: str) -> str:
    """Make text safe to print: no control characters, and nothing that a CI system takes for a command."""
    return _LOG_COMMAND.sub(lambda found: f"{found[0]}\\", printable(text))


def without_binary(text: str) -> str:
    """Put a note in place of each stretch of binary data. Text with a few undecodable letters stays."""

    def note(run: re.Match[str]) -> str:
        is_dense = len(_JUNK_CHARACTER.findall(run[0])) * 4 >= len(run[0])
        return f"[binary data, {len(run[0]):,} characters]" if is_dense else run[0]

    return _JUNK_RUN.sub(note, text)


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def one_line(text: str, limit: int = 200) -> str:
    flat = " ".join(without_binary(text).split())
    return flat if len(flat) <= limit else f"{flat[: limit - 3]}..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cost(usage: Usage) -> str:
    return "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"


def tally(report: Report) -> str:
    if found := report.improvement:
        return f"{count(found.rewrites, 'rewrite')}, {count(found.trials, 'trial')}"
    totals = report.totals
    parts = [f"{totals.passed} passed", f"{totals.failed} failed"]
    parts += [f"{totals.errors} not measured"] if totals.errors else []
    parts += [f"{totals.skipped} skipped"] if totals.skipped else []
    parts += [f"{len(report.left_out)} left out by the cap"] if report.left_out else []
    parts += [f"{count(len(report.crashed_analysers), 'analyser')} crashed"] if report.crashed_analysers else []
    return ", ".join(parts)


def spending(report: Report) -> str:
    totals, usage = report.totals, report.totals.usage
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    line = f"{count(totals.model_calls, 'model call')}, {tokens}, {cost(usage)}"
    if totals.user_calls:
        line += f". Of that, playing the user took {count(totals.user_calls, 'call')} ({cost(totals.user_usage)})"
    if totals.saved_calls:
        line += f". Replay saved {count(totals.saved_calls, 'call')} ({cost(totals.saved_usage)})"
    return line


def outcome(call: ToolCall) -> str:
    return " (refused)" if call.refused else " (failed)" if call.failed else ""


def tool_call(call: ToolCall) -> str:
    return f"{call.name} {one_line(call_subject(call))}{outcome(call)}"


def call_subject(call: ToolCall) -> str:
    """The command as it was typed, the file or the skill. Any other input is JSON."""
    main = call.input.get(MAIN_INPUTS.get(call.name, ""))
    return main if isinstance(main, str) else compact_json(map_text(call.input, without_binary))


def plain_path(path: str) -> str:
    """`ws:a.md` is `a.md`, and `home:.a` is `~/.a`."""
    root, _, rest = path.partition(":")
    return {"ws": rest or "the workdir", "home": f"~/{rest}"}.get(root, path)


def plain_paths(sentence: str) -> str:
    """What follows a colon at a line's end is quoted from a file, and stays as it is."""
    own, colon, quoted = sentence.partition(":\n")
    return _ROOTED_PATH.sub(lambda found: plain_path(found[0]), own) + colon + quoted


def diffs_in(message: str) -> list[tuple[str, str]]:
    """Each diff, after the line that introduces it."""
    return _DIFF.findall(message)


def without_diffs(message: str) -> str:
    return _DIFF.sub(r"\1.", message)


def title(scenario: ScenarioResult, *, matrix: bool) -> str:
    column = ", ".join(filter(None, [scenario.agent, model_name(scenario.requested_model, scenario.skill_model)]))
    return f"{scenario.name} [{column}]" if matrix else scenario.name


def model_name(asked: str | None, skill_model: str | None) -> str | None:
    if not skill_model:
        return asked
    return f"{skill_model} by the skill's choice" + (f", not {asked}" if asked and asked != skill_model else "")


def untested_note(skills: list[str], *, is_required: bool) -> str | None:
    """They are all named where they fail the run."""
    if not skills:
        return None
    named = ", ".join(skills if is_required or len(skills) <= 5 else [*skills[:5], "..."])
    opening = f"{count(len(skills), 'skill')} {'has' if len(skills) == 1 else 'have'} no test"
    return f"{opening}{', which --require-tests forbids' * is_required}: {named} (`skillprobe init --all` starts some)"
