"""A check that fails in a replay may fail for the machine's sake, and then that is no failure of the skill."""

from msgspec import structs

from skillprobe_runner.grade import with_verdict
from skillprobe_runner.replay import check_identity, rests_on_drifted_files
from skillprobe_runner.run.cassette_runs import CassetteRun, CassetteRunner
from skillprobe_runner.run.grading import Grading
from skillprobe_runner.run.investigation import Investigation
from skillprobe_schema import TrialResult

_HELD = "held when recorded, and now does not"
_CONTROLS_AMID_NOISE = 3
_UNKNOWN = "does not hold on files that differ from the recorded ones"


def with_machine_blamed(
    result: TrialResult, runner: CassetteRunner, run: CassetteRun, investigation: Investigation, grading: Grading
) -> TrialResult:
    scenario, recorded = runner.trial.scenario, runner.cassette.checks
    differs = bool(result.drift or result.file_drift) or run.referee.has_carried
    held, unknown = set(), set()
    for index, (check, graded) in enumerate(zip(scenario.checks, result.checks, strict=False)):
        if graded.status == "fail" and not check.asks_model:
            then = recorded.get(check_identity(check, graded.turn))
            if then == "pass" and (differs or check.runs_commands):
                held.add(index)
            elif then is None and differs and rests_on_drifted_files(check, scenario, result, graded.turn):
                unknown.add(index)
    if held and investigation.suspects_edit:
        # Where results vary, a check may hold for one control by chance.
        runs = _CONTROLS_AMID_NOISE if result.drift or run.referee.has_carried else 1
        held = (
            set()
            if investigation.why_no_control
            else _failing_for_a_control(held, runs, runner, investigation, grading)
        )
    if not held | unknown or result.fault:
        return result
    checks = list(result.checks)
    for index in held | unknown:
        problem = f"the check {_HELD if index in held else _UNKNOWN}: {checks[index].message}"
        fault = investigation.machine_fault(problem, run)
        checks[index] = structs.replace(checks[index], status="error", reason=fault.reason, message=fault.message)
    return with_verdict(result, None, checks, runner.trial.settings.min_score)


def _failing_for_a_control(
    suspects: set[int], runs: int, runner: CassetteRunner, investigation: Investigation, grading: Grading
) -> set[int]:
    trial = structs.replace(runner.trial, settings=structs.replace(runner.trial.settings, judge=False, mode="replay"))
    failing: set[int] = set()

    def grade(run: CassetteRun) -> None:
        evidence = structs.replace(run.evidence, file_drift=[])
        checks = grading.grade(trial, run.attempt, evidence, run.view, runner.control).result.checks
        failing.update(suspects - {index for index, check in enumerate(checks) if check.status == "pass"})

    for _ in range(runs):
        if failing != suspects:
            investigation.run_control(then=grade)
    return failing
