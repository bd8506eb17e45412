"""Split a report by skill, agent and model."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from skillprobe_baselines.confirmation import origins, rerun_verdict
from skillprobe_reporters import skipped_checks
from skillprobe_runner.store import digest
from skillprobe_schema import (
    CheckOutcome,
    Report,
    ScenarioOutcome,
    ScenarioResult,
    SkillResult,
    Subject,
    TrialResult,
    Usage,
)


class SkillRun(Struct):
    subject: Subject
    scenarios: list[ScenarioResult]
    """Skipped ones included."""
    report: Report

    @property
    def measured(self) -> list[ScenarioResult]:
        return [scenario for scenario in self.scenarios if scenario.status in ("pass", "fail")]

    @property
    def can_be_baseline(self) -> bool:
        report = self.report
        is_narrowed = report.interrupted or report.shard or self.subject.skill in report.partial_skills
        has_errors = any(scenario.status == "error" for scenario in self.scenarios)
        return not is_narrowed and not has_errors and all(origins(item) == {"live"} for item in self.measured)

    def key(self, branch: str | None) -> str:
        """Identify these results. The run's id is not enough: `--resume` keeps it even if all trials run again."""
        trials = [(trial.id, trial.status, trial.duration_s) for item in self.measured for trial in item.own_trials]
        return digest([self.report.run_id, self.subject, branch, sorted(trials)])

    def result(self, branch: str | None = None, commit: str | None = None) -> SkillResult:
        return SkillResult(
            key=self.key(branch),
            subject=self.subject,
            recorded_at=self.report.started_at,
            branch=branch,
            commit=commit,
            outcomes=[_outcome(scenario) for scenario in self.measured],
            usage=sum((trial.usage for scenario in self.measured for trial in scenario.own_trials), Usage()),
        )


def skill_runs(report: Report) -> Iterator[SkillRun]:
    groups: dict[tuple[str, str, str | None, str | None], list[ScenarioResult]] = {}
    for item in report.scenarios:
        groups.setdefault((item.skill, item.agent, item.provider, item.requested_model), []).append(item)
    for (skill, agent, provider, _), scenarios in groups.items():
        if any(scenario.status != "skip" for scenario in scenarios):
            # A scenario that never reached the model does not know which one the agent would have chosen.
            models = Counter(scenario.model for scenario in scenarios if scenario.model)
            model = max(sorted(models), key=models.__getitem__, default=None)
            yield SkillRun(Subject(skill=skill, agent=agent, provider=provider, model=model), scenarios, report)


def _outcome(scenario: ScenarioResult) -> ScenarioOutcome:
    """Of several repeats, the first that went as the scenario did is shown."""
    trial = min(scenario.own_trials, key=lambda trial: trial.status != scenario.status)
    return ScenarioOutcome(
        id=scenario.id,
        passed=scenario.status == "pass",
        source=scenario.source,
        skipped_checks=skipped_checks(scenario),
        passed_on_rerun=scenario.status == "fail" and rerun_verdict(scenario) == "pass",
        prompt=next((message.text for message in trial.messages if message.role == "user"), ""),
        response=trial.output,
        duration_s=trial.duration_s,
        expectations=list(_expectations(trial)),
        skill_model=scenario.skill_model,
    )


def _expectations(trial: TrialResult) -> Iterator[CheckOutcome]:
    if trial.fault:
        yield CheckOutcome("The run ends normally", False, trial.fault.message)
    for check in trial.checks:
        if check.criteria:
            yield from (CheckOutcome(item.criterion, item.status == "pass", item.evidence) for item in check.criteria)
        elif check.status != "skip":
            text = check.label or ": ".join(filter(None, [check.type, check.expected]))
            yield CheckOutcome(text, check.status == "pass", check.message)
