"""How a replay that did not hold is explained: its cause, the changed lines, and the next step."""

from collections.abc import Callable, Mapping, Sequence

from skillprobe_runner.grade import suggest_requires
from skillprobe_runner.inputs import InputChange, label
from skillprobe_runner.replay.differences import FAILED, Difference, diff, suggest_ignore
from skillprobe_runner.replay.machine import machine_differences
from skillprobe_runner.replay.recorded_skill import RecordedSkill
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario

_MAX_LISTED = 5
_REFRESH = "--mode refresh records it again"


def stale(changes: Sequence[str]) -> Fault:
    more = f"\n... and {len(changes) - _MAX_LISTED} more changes" if len(changes) > _MAX_LISTED else ""
    listed = "\n".join(changes[:_MAX_LISTED])
    return Fault("cassette_stale", f"the recording no longer holds ({_REFRESH}): {listed}{more}")


def given_changed(
    changes: Sequence[InputChange], scenario: Scenario, skill: RecordedSkill, redact: Callable[[str], str]
) -> Fault:
    told = [change.message for change in changes]
    for item in scenario.skills:
        keys = (label("loaded", item.name), label("description", item.name))
        if named := [index for index, change in enumerate(changes) if change.key in keys]:
            then, now = skill.skill_md(item)
            then = then and then.replace("\r\n", "\n")
            told[named[-1]] += f":\n{diff(redact(then), redact(now))}" if then and then != now else ""
    hint = "\nWith no key, --on-stale warn plays the old replies, and runs the scripts and checks."
    return Fault("cassette_stale", stale(told).message + hint)


def edit_changed(difference: Difference, changed: str, edited: Sequence[str]) -> Fault:
    edit = f"the edit of {_listed(edited)}"
    if difference.now_fails:
        works = "still works with the skill as recorded"
        return Fault("diverged", f"{difference.what} {works}. After {edit}, it is:\n{_failure(difference)}")
    return Fault("cassette_stale", f"{edit} changed {difference.what} (if that is meant, {_REFRESH}):\n{changed}")


def without_control(difference: Difference, why: str, *, is_same_platform: bool) -> Fault:
    if difference.now_fails and is_same_platform:
        return Fault("diverged", f"{difference.what} was a success when recorded, and now is:\n{_failure(difference)}")
    cause = f"No control could tell whether an edit is the cause, since {why}."
    return stale([f"{difference.what} now reads differently:\n{difference.diff}\n{cause}{suggest_ignore(difference)}"])


def unsettled(difference: Difference, runs: int) -> Fault:
    doubt = f"{runs} runs could not tell whether the edit changed {difference.what}"
    return Fault("inconclusive", f"{doubt}:\n{difference.diff}{suggest_ignore(difference)}")


def drifted(problem: str, recorded_on: Mapping[str, str], today: Mapping[str, str]) -> Fault:
    machine = "; ".join(machine_differences(recorded_on, today))
    if not recorded_on:
        machine = "the cassette does not say where it was recorded"
    about = f"About the machine: {machine or 'nothing that was noted differs, so look at its packages and network'}."
    step = "Give this machine what the trial needs, or record it here with --mode record."
    hint = suggest_requires([problem])
    return Fault("drifted", f"{problem}\nThe skill is not the cause. {about} {step}" + f"\nHere {hint}." * bool(hint))


def call_now_fails(difference: Difference) -> str:
    return f"{difference.what} was a success when recorded, and now is:\n{_failure(difference)}"


def value_not_carried(value: str) -> str:
    return f"the next reply acts on `{value}`, and it cannot be told what that is today, so it was not played."


def _failure(difference: Difference) -> str:
    return difference.today.removeprefix(f"{FAILED}\n")


def _listed(names: Sequence[str]) -> str:
    shown = [name.partition("/")[2] for name in names[:3]]
    return ", ".join(shown) + f" and {len(names) - 3} more files" * (len(names) > 3)
