import contextlib
import sys
from pathlib import Path

import click
from msgspec import structs

from skillprobe_reporters import ArtifactSink, print_lines, representative_trial, trial_lines
from skillprobe_runner.project import Project, suggest
from skillprobe_runner.store import Run, RunStore, for_report
from skillprobe_schema import Change, ExitCode, InputError, ScenarioResult, TrialResult


@click.command("show")
@click.argument("name")
@click.option("--all", "every", is_flag=True, help="Show each repeat and variant of that run.")
@click.option("--artifacts", metavar="DIR", help="Also copy the trial's added and changed files here.")
def command(name: str, every: bool, artifacts: str | None) -> int:
    """Print a scenario's latest stored trial with nothing shortened. No agent is started.

    NAME is the scenario's name, id or file. The trial comes from the newest finished run that has it, one for each
    agent and model. Of several repeats, it is the first that ended as the scenario did.

    Exits with 0 whatever the verdict, and with 2 if there is no such trial.
    """
    run, rows = _latest(RunStore(Project.find(Path.cwd())), name)
    saver = ArtifactSink(artifacts) if artifacts else None
    for row in rows:
        ran = _ran(row)
        chosen = ran if every else [representative_trial(structs.replace(row, trials=ran)) or ran[-1]]
        for trial in chosen:
            stored = run.trial(trial.id)
            whole = structs.replace(stored.result, changes=_changes(stored.result)) if stored else trial
            print_lines([*trial_lines(row, whole, run.id), ("", "")], sys.stdout)
            if saver and stored and stored.files:
                saver.clear(row.id, row.agent, row.requested_model, trial)
                saver.save(row.id, row.agent, row.requested_model, stored.result, run.files(stored.files))
            elif saver:
                click.echo(f"warning: the run kept no files of trial {trial.repeat}", err=True)
        if len(chosen) < len(ran):
            click.echo(f"That run has {len(ran)} trials of this scenario: --all shows each.")
    try:
        if saver:
            saver.finish()
    except OSError:
        return ExitCode.UNMEASURED
    return ExitCode.OK


def _changes(result: TrialResult) -> list[Change]:
    """Its own work with whole diffs, and the ignored folders summed up as in a report."""
    summed = [change for change in for_report(result).changes if change.ignored]
    return [change for change in result.changes if not change.ignored] + summed


def _ran(row: ScenarioResult) -> list[TrialResult]:
    """Those that were not skipped or interrupted before they began."""
    return [
        item for item in row.trials if item.checks or item.tool_calls or (item.fault and item.reason != "interrupted")
    ]


def _unlisted(run: Run) -> list[ScenarioResult]:
    """The trials of a run whose report lists none, such as `improve`'s, in the order in which they ended."""
    rows: dict[object, ScenarioResult] = {}
    for _, stored in sorted(run.unreported(None), key=lambda item: item[0]):
        if stored.case and stored.named:
            (scenario_id, agent, model), (name, source, line) = stored.case, stored.named
            row = ScenarioResult(
                id=scenario_id,
                name=name,
                source=source,
                line=line,
                skill="",
                agent=agent,
                model=model,
                requested_model=model,
                status="skip",
                trials=[],
            )
            rows.setdefault(stored.case, row).trials.append(stored.result)
    return list(rows.values())


def _latest(store: RunStore, name: str) -> tuple[Run, list[ScenarioResult]]:
    """The newest run in which it ran, and its results there: one for each agent and model."""
    known: set[str] = set()
    for run in store.runs():
        rows: list[ScenarioResult] = []
        with contextlib.suppress(InputError):  # It is still going, was killed, or is damaged.
            rows = [row for row in run.report().scenarios or _unlisted(run) if _ran(row)]
        known |= {row.name for row in rows}
        found = [row for row in rows if row.id == name] or [row for row in rows if name in (row.name, row.source)]
        if len(ids := sorted({row.id for row in found})) > 1:
            raise InputError(f"`{name}` names several scenarios. Give one's id: {', '.join(ids)}")
        if found:
            return run, found
    advice = suggest(name, sorted(known)) if known else "Run `skillprobe run`."
    raise InputError(f"no stored run has a trial of `{name}`. {advice}")
