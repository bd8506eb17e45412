"""`--resume`: which stored results still apply, and what becomes of those that were not selected."""

import logging
from collections.abc import Sequence

from msgspec import structs

from skillprobe_runner.grade import settle
from skillprobe_runner.inputs import account_of, called_programs, fingerprint
from skillprobe_runner.project import Project, Registry, mode_of
from skillprobe_runner.replay import cassette_path
from skillprobe_runner.store import Run, StoredTrial, for_report
from skillprobe_schema import Report, Trial, TrialResult
from skillprobe_schema.problems import InputError
from skillprobe_schema.results import ScenarioResult
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import digest

_log = logging.getLogger(__name__)


def resumed_result(run: Run, trial: Trial, project: Project, registry: Registry) -> TrialResult | None:
    """The trial's stored result, if it was measured and none of its inputs has changed."""
    stored = run.trial(trial.id)
    if stored is None or not stored.result.measured:
        return None
    if changed := _changed(stored, run, trial, project, registry):
        _log.info("%s: its stored result is not used, because of a change in %s", trial.id, ", ".join(changed))
        return None
    stored.result.resumed = True
    return for_report(stored.result)


def _changed(stored: StoredTrial, run: Run, trial: Trial, project: Project, registry: Registry) -> list[str]:
    if stored.cassettes != cassettes_digest(trial, project):
        return ["its recordings"]
    if stored.version == 1:
        return ["its inputs"] * (bool(trial.scenario.depends_on) or stored.fingerprint != fingerprint(trial))
    account = account_of(trial, registry, run.id) | called_programs(trial.scenario, stored.result.tool_calls)
    parts = ((stored.inputs.get(part, {}), now) for part, now in account.items())
    return [name for then, now in parts for name in then | now if then.get(name) != now.get(name)]


def cassettes_digest(trial: Trial, project: Project) -> str:
    if not mode_of(trial.settings).uses_cassettes:
        return ""
    path = cassette_path(project, trial)
    return digest([digest(file.read_bytes()) for file in sorted(path.parent.glob(f"{path.stem}.*"))])


def with_unselected(report: Report, run: Run, collected: Sequence[Scenario], project: Project) -> Report:
    """The report to store. Where only a part of a run was resumed, the rest keeps its verdicts."""
    try:
        earlier = run.report()
    except InputError:
        return report
    rows = {_case(row): row for row in report.scenarios}
    ids, sources = {item.id for item in collected}, {project.shown(item.source) for item in collected}

    def is_kept(old: ScenarioResult) -> bool:
        if new := rows.get(_case(old)):  # Fewer of the same repeats are no news.
            return len(new.own_trials) < len(old.own_trials) and all(trial.resumed for trial in new.own_trials)
        return old.id in ids or (old.source not in sources and (project.root / old.source).exists())

    kept = {_case(row): _as_resumed(row) for row in earlier.scenarios if is_kept(row)}
    if not kept:
        return report
    compared = {(item.skill, item.agent) for item in report.baselines}
    order = [*(case for case in map(_case, earlier.scenarios) if case in kept or case in rows), *rows]
    whole = structs.replace(
        report,
        scenarios=[(kept.get(case) or rows[case]) for case in dict.fromkeys(order)],
        baselines=[*report.baselines, *(old for old in earlier.baselines if (old.skill, old.agent) not in compared)],
        warnings=list(report.warnings),
        shard=None,
        nothing_to_run=None,
    )
    if failed := [row.id for row in kept.values() if row.status in ("fail", "error")]:
        report.warnings.append(
            f"only a part of the run was resumed. In the rest, {len(failed)} did not pass, such as {failed[0]}. "
            f"`skillprobe report {run.id}` shows the whole."
        )
    return settle(whole)


def _case(row: ScenarioResult) -> tuple[str, str, str | None]:
    return row.id, row.agent, row.requested_model


def _as_resumed(row: ScenarioResult) -> ScenarioResult:
    return structs.replace(row, trials=[structs.replace(trial, resumed=True) for trial in row.trials])
