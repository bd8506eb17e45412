"""`--github`: the step's outputs, annotations and the job summary."""

from collections.abc import Sequence
from pathlib import Path

from skillprobe_github import workflow
from skillprobe_github.outputs import NOT_COMPARED, Origin, outputs, shown_trial
from skillprobe_reporters import is_matrix, render_markdown, title
from skillprobe_runner.project import Project
from skillprobe_schema import Report, ScenarioResult, Sink, Trial


class GitHubSink(Sink):
    is_required = True

    def __init__(self, *, each_file: bool = False) -> None:
        self._each_file = each_file
        self._project = Project.find(Path.cwd())
        self._origins: dict[str, Origin] = {}

    def run_started(self, trials: Sequence[Trial], notices: Sequence[str]) -> None:
        for scenario in (trial.scenario for trial in trials if trial.variant == "default"):
            path = self._project.shown(scenario.skill.path) if scenario.skill else ""
            self._origins[scenario.id] = Origin(scenario.prompt, path)

    def run_finished(self, report: Report) -> None:
        workflow.set_outputs(outputs(report, self._origins))
        self._annotate(report)
        workflow.add_summary(render_markdown(report, limit=workflow.summary_room(), each_file=self._each_file))

    def _annotate(self, report: Report) -> None:
        """GitHub shows ten of each level, so what concerns a whole skill comes first."""
        for item in report.baselines:
            if item.status in ("regression", *NOT_COMPARED):
                heading = f"{item.skill}: {'regression' if item.status == 'regression' else f'baseline {item.status}'}"
                workflow.annotate("error" if item.fails_gate else "warning", item.message, title=heading)
        for failure in report.crashed_analysers:
            workflow.annotate("error", failure, title="A regression could have gone unseen")
        if report.left_out:
            workflow.annotate("warning", f"Over the cap for each skill, and not run: {', '.join(report.left_out)}")
        matrix = is_matrix(report)
        for scenario in report.scenarios:
            if scenario.status in ("fail", "error"):
                failed, name = scenario.status == "fail", title(scenario, matrix=matrix)
                workflow.annotate(
                    "error" if failed else "warning",
                    _why(scenario),
                    title=f"{scenario.skill}: {name} {'failed' if failed else 'was not measured'}",
                    file=self._project.root / scenario.source,
                    line=scenario.line,
                )


def _why(scenario: ScenarioResult) -> str:
    trial, lines = shown_trial(scenario), []
    for check in () if trial.fault else trial.checks:
        if check.status == scenario.status:
            missed = [f"{item.criterion}: {item.evidence}" for item in check.criteria if item.status == "fail"]
            lines += missed or [f"{check.type}: {check.message}"]
    return "\n".join(lines) or ": ".join(filter(None, [scenario.reason or trial.reason, trial.message]))
