"""Whether a stored trial's evidence, and each of its checks' verdicts, still stands for a scenario as it is today."""

from msgspec import Struct

from skillprobe_runner.checks import StubPattern, single_checks
from skillprobe_runner.inputs.account import (
    UNSET,
    check_key,
    grading_inputs,
    option_inputs,
    skill_inputs,
    task_inputs,
    value_key,
)
from skillprobe_runner.inputs.labels import changed_inputs
from skillprobe_runner.inputs.shown import unused_answers
from skillprobe_runner.inputs.version_1 import task_digest
from skillprobe_runner.store import StoredTrial
from skillprobe_schema import Check, Trial, TrialResult
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import compact_json

_OF_THE_JUDGE = ("grader_model", "judge_votes")
# Today's limits and `min_score` are applied to the evidence. The others say only how it was gathered.
_NOT_OF_THE_EVIDENCE = (
    *("max_turns", "timeout", "min_score"),
    *("mode", "confine", "image", "gateway", "judge", *_OF_THE_JUDGE),
)


class Standing(Struct):
    changes: list[str] = []
    """What has changed that bears on the evidence. With any, it says nothing of today's scenario."""
    notes: list[str] = []
    outdated: list[Check] = []
    """The checks whose stored verdict may not be used again."""
    unsupported: list[Check] = []
    """The checks that cannot be applied to the evidence anew."""
    stood_in: list[str] = []
    """The passed variables for which a replay had only stand-ins."""


def standing_of(stored: StoredTrial, today: Trial) -> Standing:
    if stored.version == 1:
        return _of_version_1(stored, today.scenario)
    scenario, result, then = today.scenario, stored.result, stored.inputs
    unused = unused_answers(scenario.stubs, result.stub_calls)
    used = {name: mark for name, mark in then.get("task", {}).items() if name not in unused}
    now = {name: mark for name, mark in task_inputs(today).items() if name not in unused}
    changes = [change.message for change in changed_inputs(used, now)]

    edited = _differences(then.get("skill", {}), skill_inputs(scenario))
    unread = [name for name in edited if _went_unread(name, scenario, result)]
    changes += [f"{name} {how}" for name, how in edited.items() if name not in unread]

    options = _differences(then.get("options", {}), option_inputs(today)).keys() - stored.flags
    options -= set() if scenario.user else {"user_model"}
    changes += [f"`{name}` changed" for name in sorted(options.difference(_NOT_OF_THE_EVIDENCE))]
    changes += [f"`{name}` changed" for name in _limits_that_tell(result, today) if name in options]

    behind, judge_changed = grading_inputs(scenario), not options.isdisjoint(_OF_THE_JUDGE)

    def is_outdated(check: Check) -> bool:
        is_same = then.get("grading", {}).get(check_key(check)) == behind[check_key(check)]
        return not is_same or (check.asks_model and judge_changed) or (check.runs_commands and bool(edited))

    return Standing(
        changes,
        notes=[f"{name} {edited[name]} after this trial, which did not read it" for name in unread[:1]],
        outdated=list(filter(is_outdated, scenario.checks)),
        stood_in=[name for name in scenario.pass_env if then.get("machine", {}).get(value_key(name)) == UNSET]
        * (result.origin == "replay"),
    )


def _differences(then: dict[str, str], now: dict[str, str]) -> dict[str, str]:
    differing = (name for name in then | now if then.get(name) != now.get(name))
    return {n: "was added" if n not in then else "was removed" if n not in now else "changed" for n in differing}


def _went_unread(name: str, scenario: Scenario, result: TrialResult) -> bool:
    """Whether it is a file of the skill under test that the trial is known not to have opened, or been pointed to."""
    skill = scenario.skill
    if skill is None or result.opened_files is None or not name.startswith(root := f"skill/{skill.name}/"):
        return False
    relative = name.removeprefix(root)
    said = skill.source + compact_json([call.input for call in result.tool_calls])
    return relative not in ("SKILL.md", *result.opened_files) and relative.rpartition("/")[2] not in said


def _limits_that_tell(result: TrialResult, today: Trial) -> list[str]:
    """Those under whose present value the trial could have ended otherwise."""
    by_turns = result.reason == "max_turns" or result.turns > (today.max_turns or result.turns)
    return ["max_turns"] * by_turns + ["timeout"] * (result.duration_s > today.settings.timeout)


def _of_version_1(stored: StoredTrial, scenario: Scenario) -> Standing:
    """It kept a digest of only the prompts, the answers and the fixture, so a stub may be new if it had no call."""
    result = stored.result
    known = {call.name for call in result.stub_calls}
    known |= {str(old.arguments.get("name")) for old in result.checks if old.type.startswith("stub_")}
    return Standing(
        ["its prompts, answers or fixture changed"] * (stored.task != task_digest(scenario)),
        unsupported=[
            check
            for check in scenario.checks
            if any(isinstance(part, StubPattern) and part.name not in known for part in single_checks([check]))
        ],
    )
