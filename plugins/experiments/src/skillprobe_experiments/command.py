"""`skillprobe mutate`."""

import contextlib
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from skillprobe_cli import given_settings, with_options
from skillprobe_experiments import estimate
from skillprobe_experiments.findings import MutationReport, publish
from skillprobe_experiments.marking import marked_files
from skillprobe_experiments.mutation import run_mutants
from skillprobe_experiments.plans import MutantPlan, MutantResult, UnmutatedResults, plan_mutants
from skillprobe_reporters import strip_control_chars, verify_outputs
from skillprobe_runner.grade import exact
from skillprobe_runner.plan import Suite, load_suite, skip_reason
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.run import Engine, Sinks, run_suite
from skillprobe_runner.store import earlier_results, results_by_case
from skillprobe_runner.trial import tested_skills
from skillprobe_schema import ExitCode, InputError, Report, Settings


@with_options()
@click.command("mutate")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--min-caught",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit with 1 if a smaller share of mutants is caught.",
)
@click.option("--yes", is_flag=True, help="Do not ask before spending.")
def mutate(paths: tuple[str, ...], min_caught: float | None, yes: bool, **values: Any) -> int:
    """Damage a copy of each skill in small ways, and list the parts that no scenario protects.

    Exits with 1 if the unmutated suite fails, and 3 if something could not be measured.
    """
    project, flags = Project.find(Path.cwd()), given_settings(values)
    settings = project.settings(flags)
    verify_outputs("mutate", settings)
    # The unmutated run is only the precondition: the reports that were asked for are of the mutants.
    plain = {name: item.default for name, item in project.options.items() if item.scope in ("output", "variants")}
    plain |= {"shard": None, "pass_threshold": 1.0, "baseline": "none"}
    suite = load_suite(paths, flags | plain, project, Registry())
    trials = [trial for trial in suite.trials if not skip_reason(trial)]
    plans = plan_mutants(trials, project)
    if not plans and not settings.allow_empty:
        scripted = " With --mode scripted only scripts are mutated." if settings.mode == "scripted" else ""
        raise InputError(f"nothing to mutate.{scripted}")
    # Shards divide the mutants: with a part of the scenarios, each would list survivors that another one catches.
    index, count = map(int, (settings.shard or "1/1").split("/"))
    plans = plans[index - 1 :: count]
    if not plans:
        publish(MutationReport(mode=settings.mode), settings)
        return ExitCode.OK
    asks = settings.spends and not (yes or settings.dry_run)
    _announce(estimate.describe_plan(trials, plans, earlier_results(project)), asks=asks)
    if settings.dry_run:
        rows = [{"description": p.result.description, "file": p.result.file, "line": p.result.line} for p in plans]
        publish(MutationReport(mode=settings.mode, planned=rows), settings)
        return ExitCode.OK
    report = _measure(suite, plans, asks=asks)
    report.not_run = _not_run(suite, plans)
    report.exit_code = report.exit_code or _exit_code(report.mutants, settings, min_caught)
    redact = Sinks(
        suite.registry, suite.settings, {name for trial in trials for name in trial.scenario.pass_env}
    ).redact
    publish(report, settings, marked_files(plans, redact) if report.mutants else [])
    return report.exit_code


def _measure(suite: Suite, plans: list[MutantPlan], *, asks: bool) -> MutationReport:
    with contextlib.redirect_stdout(sys.stderr):
        unmutated = run_suite(suite)
    report = MutationReport(mode=unmutated.mode, model_calls=unmutated.totals.model_calls, usage=unmutated.totals.usage)
    if unmutated.exit_code:
        report.exit_code, report.stopped = unmutated.exit_code, "the unmutated suite must pass first"
        return report
    known = results_by_case(scenario for scenario in unmutated.scenarios if scenario.status == "pass")
    skipped = {(item.id, item.agent, item.requested_model) for item in unmutated.scenarios if item.status == "skip"}
    for plan in plans:
        plan.covering_trials = [trial for trial in plan.covering_trials if trial.case not in skipped]
        plan.narrow(known)
    suite.trials = [trial for trial in suite.trials if trial.case not in skipped]
    _announce(estimate.describe_plan([], plans, known), asks=asks and any(plan.covering_trials for plan in plans))
    if not _run_all(plans, known, suite, unmutated):
        report.exit_code = ExitCode.INTERRUPTED
    report.mutants = [plan.result for plan in plans]
    report.model_calls += sum(mutant.model_calls for mutant in report.mutants)
    report.usage = sum((mutant.usage for mutant in report.mutants), report.usage)
    return report


def _run_all(plans: list[MutantPlan], known: UnmutatedResults, suite: Suite, unmutated: Report) -> bool:
    """Try every mutant. Return False if the run was interrupted."""
    # Resuming puts the mutants' trials in the unmutated run's folder. That is new, unless the user resumes too.
    settings = structs.replace(suite.settings, resume=True)
    with Engine(suite.project, suite.registry, settings, suite.trials) as engine:
        engine.count_as_spent(unmutated.totals.usage.cost_usd or 0)
        run_mutants(plans, known, engine, _print_result)
        return not engine.interrupted


def _not_run(suite: Suite, plans: list[MutantPlan]) -> list[str]:
    mutated, ran = {plan.mutant.skill.path for plan in plans}, {trial.scenario.id for trial in suite.trials}
    others = (tested for item in suite.collection.scenarios if item.id not in ran for tested in tested_skills(item))
    return list(dict.fromkeys(item.name for item in others if item.skill and item.skill.path in mutated))


def _print_result(result: MutantResult) -> None:
    click.echo(strip_control_chars(f"{result.status:9}{result.description}"), err=True)


def _announce(plan: str, *, asks: bool) -> None:
    click.echo(plan, err=True)
    if asks and sys.stdin.isatty() and sys.stderr.isatty():
        click.confirm("Go on?", err=True, abort=True)


def _exit_code(mutants: list[MutantResult], settings: Settings, min_caught: float | None) -> ExitCode:
    counts = Counter(mutant.status for mutant in mutants)
    # Only if it falls short however the unmeasured ones would have gone.
    if min_caught is not None and counts["caught"] + counts["error"] < exact(min_caught) * len(mutants):
        return ExitCode.FAILED
    is_short = min_caught is not None and counts["caught"] < exact(min_caught) * len(mutants)
    return ExitCode.UNMEASURED if counts["error"] > settings.allow_errors or is_short else ExitCode.OK
