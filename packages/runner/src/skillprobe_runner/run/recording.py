"""Save a finished attempt as its trial's cassette."""

import os
from datetime import datetime

from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.recording import is_whole, recorded_calls, with_numbered_ids
from skillprobe_gateway.cassettes.unprompted import unprompted_values
from skillprobe_runner.inputs import label, shown_to_model, skill_files, unused_answers
from skillprobe_runner.project import Project
from skillprobe_runner.replay import (
    SkillStore,
    cassette_path,
    check_identity,
    describe_machine,
    image_mark,
    marks_of,
    unrecorded_names,
)
from skillprobe_runner.run.playing import reworded
from skillprobe_runner.trial import Attempt
from skillprobe_schema import Trial, TrialResult
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Evidence, Usage
from skillprobe_schema.problems import Fault
from skillprobe_schema.storage import digest


class Recorder:
    """Made before the agent starts, so that an edit during the trial makes the recording stale."""

    def __init__(self, project: Project, trial: Trial, agent: Agent) -> None:
        self._project, self._trial, self._started_at = project, trial, datetime.now().astimezone()
        names = [skill.name for skill in trial.scenario.skills]
        self._shown = shown_to_model(trial, names, cassettes.VERSION) | agent.shown_to_model(trial)
        self._files = skill_files(trial.scenario)
        self._marks = marks_of(self._files)

    def save(
        self,
        attempt: Attempt,
        evidence: Evidence,
        result: TrialResult,
        view: Normalizer,
        written: dict[str, str],
        usage: Usage,
    ) -> None:
        """`evidence` is from before grading, and `usage` covers all its replies. Notes the outcome in `result`."""
        # What the agent did is worth keeping even if a judge then fails, or is skipped.
        is_sound = result.measured or (not evidence.fault and self._lacks_only_judge(result))
        if not is_sound or attempt.disk_fault(evidence.tool_calls):
            return
        path = cassette_path(self._project, self._trial)
        try:
            cassette = self._cassette(attempt, evidence, result, view, written, usage)
            if is_whole(cassette.calls):
                cassettes.save(with_numbered_ids(cassette, attempt.agent.id_patterns, attempt.session.api), path)
                result.cassette, result.recorded = self._project.shown(path), True
            else:
                _mark_unrecorded(result, Fault("provider", "the agent acted on a reply that broke off"))
        except OSError as error:
            _mark_unrecorded(result, Fault("crash", f"{self._project.shown(path)} could not be written: {error}"))

    def _lacks_only_judge(self, result: TrialResult) -> bool:
        kinds = {check.type for check in self._trial.scenario.checks if check.asks_model}
        return all(check.type in kinds for check in result.checks if check.status == "error")

    def _cassette(
        self,
        attempt: Attempt,
        evidence: Evidence,
        result: TrialResult,
        view: Normalizer,
        written: dict[str, str],
        usage: Usage,
    ) -> cassettes.Cassette:
        scenario, session = self._trial.scenario, attempt.session
        calls, api = recorded_calls(session.exchanges, view), session.api
        unloaded = {label("loaded", skill.name) for skill in scenario.skills if skill.name not in evidence.skills_used}
        unused = unloaded | unused_answers(scenario.stubs, evidence.stub_calls)
        ignored = unrecorded_names(scenario, self._files)
        skill, skill_ignored = SkillStore(self._project).save(self._files, self._marks, ignored, attempt.redactor)
        checks = zip(scenario.checks, result.checks, strict=False)
        return cassettes.Cassette(
            cassette_version=cassettes.VERSION,
            scenario=scenario.name,
            source=self._project.shown(scenario.source),
            agent=self._trial.agent,
            agent_version=evidence.agent_version,
            model=evidence.model,
            endpoint="vendor" if os.environ.get(api.url_variable, "") in ("", api.default_url) else "custom",
            credential_kind=session.credential_kind,
            recorded_at=self._started_at.isoformat(timespec="milliseconds"),
            platform=describe_machine(self._trial.image, confined=evidence.confined),
            usage=usage,
            inputs={name: mark for name, mark in self._shown.items() if name not in unused},
            skill=skill,
            skill_ignored=skill_ignored,
            requires=scenario.requires,
            image=image_mark(scenario),
            files={path: digest(content) for path, content in written.items()},
            checks={check_identity(check, graded.turn): graded.status for check, graded in checks},
            unprompted=unprompted_values(calls, view.secrets),
            passed_empty=[name for name, value in view.secrets.items() if not value],
            started_by={task: call for task, call in session.tasks.started_by.items() if call},
            token_counts=session.token_counts,
            user=[reworded(move, lambda text: view.redact_pieces(view.portable(text))) for move in attempt.user_moves],
            calls=calls,
        )


def _mark_unrecorded(result: TrialResult, why: Fault) -> None:
    """Make it an error, so that the run cannot pass with an old recording or none, and `--resume` runs it again."""
    result.fault = Fault(why.reason, f"not recorded, with the verdict `{result.status}`: {why.message}")
    result.status, result.reason, result.message, result.score = "error", why.reason, result.fault.message, None
