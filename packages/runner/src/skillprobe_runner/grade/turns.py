"""Grade a dialogue: what each turn's checks see, and which failures a missing answer or lack of time may explain."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import NoReturn

from msgspec import structs

from skillprobe_runner.checks import ToolNotUsed
from skillprobe_runner.grade.evaluation import run_check
from skillprobe_schema import Check, Context, Unmeasured
from skillprobe_schema.answers import QUESTION_TOOL
from skillprobe_schema.evidence import Asked, Evidence, Turn, Write
from skillprobe_schema.files import Files
from skillprobe_schema.results import CheckResult
from skillprobe_schema.scenario import Scenario

# What breaks one of these stays done, however long the agent goes on.
_PAST_UNDOING = ("tool_not_used", "stub_not_called", "skill_not_used", "max_turns_used", "max_tokens_used")


class _NotKept(Files):
    def __init__(self, number: int) -> None:
        self._number = number

    def __getattr__(self, name: str) -> NoReturn:
        raise Unmeasured("unsupported", f"turn {self._number} had no checks when it ran, so its files were not kept")


def context_of_turn(number: int | None, whole: Context, evidence: Evidence, files: Mapping[int, Files]) -> Context:
    """`files` holds those of the earlier turns. The last turn's are the final ones."""
    if number is None or not evidence.dialogue:
        return whole
    turn = evidence.dialogue[number - 1]
    messages = evidence.messages[slice(*turn.messages)]
    return structs.replace(
        whole,
        prompt=turn.prompt,
        output=turn.output,
        tool_calls=evidence.tool_calls[slice(*turn.calls)],
        messages=[structs.replace(item, after_calls=item.after_calls - turn.calls[0]) for item in messages],
        asked=[item for item in evidence.asked if item.turn == number],
        stub_calls=evidence.stub_calls[slice(*turn.stub_calls)],
        turns=turn.turns,
        skills_used=turn.skills_used,
        changes=turn.changes,
        redated=turn.redated,
        writes={path: _during(turn, writes) for path, writes in evidence.writes.items()},
        commits=turn.commits,
        tokens=turn.tokens,
        files=whole.files if number == len(evidence.dialogue) else files.get(number) or _NotKept(number),
    )


def _during(turn: Turn, writes: Sequence[Write]) -> list[Write]:
    start, end = turn.calls
    own = (write for write in writes if start <= max(write.calls[0], 0) < end)
    return [structs.replace(write, calls=(write.calls[0] - start, write.calls[1] - start)) for write in own]


def without_false_failures(
    results: Sequence[CheckResult], contexts: Sequence[Context], scenario: Scenario, evidence: Evidence
) -> list[CheckResult]:
    """Turn a failure into an error where we, and not the skill, may have caused it."""
    results = [_after_background(*pair, evidence) for pair in zip(results, scenario.check_turns, strict=True)]
    gap = next((item for item in evidence.asked if item.outcome == "unanswered"), None)
    if gap is None or not needs_answers(scenario):
        return list(results)
    message = f"it does not hold, perhaps because {unanswered(gap)}"
    return [
        structs.replace(result, status="error", reason="unsupported", message=message)
        if result.status == "fail" and (turn or gap.turn) >= gap.turn and not _failed_before_asking(check, context)
        else result
        for result, context, check, turn in zip(results, contexts, scenario.checks, scenario.check_turns, strict=True)
    ]


def _after_background(result: CheckResult, turn: int | None, evidence: Evidence) -> CheckResult:
    running = evidence.dialogue[turn - 1].unfinished if turn and evidence.dialogue else evidence.unfinished
    if result.status != "fail" or not running or result.type in _PAST_UNDOING:
        return result
    work = ", ".join(f"`{task}`" for task in running)
    message = f"it does not hold, perhaps because {work} was not left to finish in the background: {result.message}"
    return structs.replace(result, status="error", reason="timeout", message=message)


def _failed_before_asking(check: Check, context: Context) -> bool:
    """No answer could have undone a forbidden call that came first, or that was the question itself."""
    calls = context.tool_calls
    end = next((index + 1 for index, call in enumerate(calls) if call.name == QUESTION_TOOL and call.refused), 0)
    before = structs.replace(context, tool_calls=calls[:end])
    return isinstance(check, ToolNotUsed) and run_check(check, before, {}).status == "fail"


def needs_answers(scenario: Scenario) -> bool:
    """Say whether questions must be answered. Foreign formats and trigger queries promise the agent no user."""
    return scenario.format == "skillprobe" and scenario.should_trigger is None


def unanswered(asked: Asked) -> str:
    options = f" (options: {', '.join(asked.options)})" if asked.options else ""
    pattern = re.sub(r"[][\\^$.|?*+(){}/]", r"\\\g<0>", asked.text.strip().split("\n")[0].rstrip("?")) or "^"
    question, answer = (json.dumps(text, ensure_ascii=False) for text in (pattern, next(iter(asked.options), "...")))
    return (
        f'the agent asked "{asked.text}"{options}, and nobody answered. '
        f"Add to the scenario's `answers`: {{question: {question}, answer: {answer}}}"
    )
