"""`skillprobe github-action`: all that the Action does once skillprobe is installed."""

import io
import os
from pathlib import Path
from typing import Any

import click

from skillprobe_cli import given_settings, merge_and_gate, merge_command, run_command
from skillprobe_gateway import APIS
from skillprobe_github import workflow
from skillprobe_github.inputs import Inputs
from skillprobe_github.keeping import page_path
from skillprobe_reporters import dump, render_html, writable
from skillprobe_runner.plan import Suite, load_suite
from skillprobe_runner.project import Project, Registry, recording_folders
from skillprobe_runner.run import run_suite
from skillprobe_runner.store import RunStore, write_atomically
from skillprobe_runner.trial import find_credential
from skillprobe_schema import ExitCode, InputError, Report

_NO_KEY = (
    "`api-key` is empty and these tests have no cassettes to replay, so nothing was tested. A pull request from a "
    "fork gets no secrets. Pass the key, or run `skillprobe run --mode record` and commit cassettes/."
)


@click.command("github-action")
def command() -> int:
    """The GitHub Action's step. It reads the inputs from SKILLPROBE_INPUT_* variables."""
    root = Path.cwd()
    try:
        project = Project.find(root)
        root, inputs = project.root, Inputs()
        inputs.export_secrets()
        path = writable("the input `report`", inputs.text("report"), is_json=True) if inputs.text("report") else None
        report = _merge(inputs) if inputs.text("merge") else _run(inputs, project)
        if inputs.is_on("upload-report"):
            _save_page(report, project)
        return _save(report, path) if path else report.exit_code
    except InputError as error:
        for problem in error.problems:
            file = root / problem.file if problem.file else None
            workflow.annotate(problem.severity, problem.message, file=file, line=problem.line)
        workflow.set_outputs({"pass-rate": "", "summary": "ERROR: nothing was tested", "results-json": "[]"})
        workflow.add_summary("## skillprobe\n\nNothing was tested. The annotations and the step's log say why.")
        raise


def _merge(inputs: Inputs) -> Report:
    values = _parsed(merge_command, inputs.merge_arguments()).params
    return merge_and_gate(values.pop("reports"), values)


def _run(inputs: Inputs, project: Project) -> Report:
    values: dict[str, Any] = _parsed(run_command, inputs.run_arguments()).params
    paths, registry = values.pop("paths"), Registry()
    flags = given_settings(values)
    suite = load_suite(paths, flags, project, registry)
    if suite.settings.dry_run:
        raise InputError("the Action has no --dry-run: it would pass with nothing tested")
    is_free = bool(suite.trials) and not any(trial.calls_model for trial in suite.trials)
    if "mode" not in flags and suite.settings.spends and not is_free and not _has_key(suite):
        recordings = [folder for item in suite.selection.scenarios for folder in recording_folders(project, item)]
        if recordings and not any(folder.is_dir() for folder in recordings):
            raise InputError(_NO_KEY)
        workflow.annotate("notice", "There is no key, so the model's replies are replayed from cassettes/.")
        suite = load_suite(paths, flags | {"mode": "replay"}, project, registry)
    return run_suite(suite)


def _save(report: Report, path: Path) -> int:
    dump(report, text := io.StringIO())
    try:
        write_atomically(path, text.getvalue().encode())
    except OSError as error:
        workflow.annotate("error", f"the report could not be written: {error}")
        return report.exit_code or int(ExitCode.UNMEASURED)
    return report.exit_code


def _save_page(report: Report, project: Project) -> None:
    """Apart from `--html`, which stays the user's to give."""
    try:
        if page := page_path():
            write_atomically(page, render_html(report, RunStore(project).files_of(report)).encode())
    except OSError as error:
        workflow.annotate("warning", f"the HTML report could not be written: {error}")


def _has_key(suite: Suite) -> bool:
    """Say whether the run has a credential. Without the gateway, the agent brings its own."""
    apis = {suite.registry.agent(trial.agent).api(trial) for trial in suite.trials} | {suite.settings.provider}
    return not suite.settings.gateway or any(find_credential(APIS[api], os.environ, accepts_login=True) for api in apis)


def _parsed(target: click.Command, arguments: list[str]) -> click.Context:
    try:
        return target.make_context(target.name, arguments)
    except click.UsageError as error:
        raise InputError(f"the input `args`: {error.format_message()}") from None
