"""skillprobe's engine, for the length of one pytest process."""

import contextlib
import functools
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import pytest

from skillprobe_cli import given_settings, with_options
from skillprobe_reporters import explain, strip_control_chars
from skillprobe_runner.collect import DEFAULTS_NAMES, Collection, collect
from skillprobe_runner.plan import Suite, plan
from skillprobe_runner.project import CONFIG_NAME, Project, Registry
from skillprobe_runner.run import SuiteRun, new_report
from skillprobe_schema import InputError, Problem, ScenarioResult, Trial


class NotMeasuredError(Exception):
    """The scenario could not be measured, which says nothing about the skill."""


class Harness:
    def __init__(self, config: pytest.Config) -> None:
        self._paths = [config.invocation_params.dir / argument.partition("::")[0] for argument in config.args]
        self._cleanup = contextlib.ExitStack()
        try:
            self.flags = _parse_flags(config.getoption("skillprobe_args"))
            self.registry = Registry(start=config.invocation_params.dir)
            self.project = Project.find(config.invocation_params.dir, self.registry)
        except (InputError, click.ClickException, ValueError) as error:
            raise pytest.UsageError(f"skillprobe: {error}") from None

    def close(self) -> None:
        self._cleanup.close()

    def claims(self, path: Path) -> bool:
        return bool(self.problems_in(path)) or path.resolve() in self._trials_by_file

    def problems_in(self, path: Path) -> list[Problem]:
        return [item for item in self._collection.errors if item.file == self.project.shown(path.resolve())]

    def trials_in(self, path: Path) -> list[Trial]:
        return self._trials_by_file.get(path.resolve(), [])

    def decide(self, trials: Sequence[Trial]) -> list[ScenarioResult]:
        """Run the trials. Raises `NotMeasuredError` for an error, and skips the test if all are skipped."""
        try:
            self.run.engine.admit(trials)
        except InputError as error:
            raise NotMeasuredError(str(error)) from None
        results = self.run.decide(trials)
        if self.run.engine.interrupted:
            raise KeyboardInterrupt
        statuses = {result.status for result in results}
        if "error" in statuses and "fail" not in statuses:
            raise NotMeasuredError(describe(results))
        if statuses == {"skip"}:
            pytest.skip(results[0].trials[0].message)
        return results

    @functools.cached_property
    def run(self) -> SuiteRun:
        suite = Suite(self.project, self.registry, self.project.settings(self.flags), Collection([], []))
        return self._cleanup.enter_context(SuiteRun(suite, new_report(suite)))

    @functools.cached_property
    def _collection(self) -> Collection:
        paths = [str(path) for path in self._paths if path.suffix != ".py"]
        try:
            found = collect(paths, self.project, self.registry, self.project.settings(self.flags))
            # pytest may never visit these files, and their scenarios would then go missing unnoticed.
            if shared := [it for it in found.errors if Path(it.file or "").name in (*DEFAULTS_NAMES, CONFIG_NAME)]:
                raise InputError(*shared)
        except InputError as error:
            raise pytest.UsageError(f"skillprobe: {error}") from None
        return found

    @functools.cached_property
    def _trials_by_file(self) -> dict[Path, list[Trial]]:
        by_file: dict[Path, list[Trial]] = {}
        for trial in plan(self._collection.scenarios, self.project, self.flags, self.registry):
            by_file.setdefault(trial.scenario.source.resolve(), []).append(trial)
        return by_file


def describe(results: Sequence[ScenarioResult]) -> str:
    lines = [line for _, line in explain([result for result in results if result.status != "pass"])]
    return strip_control_chars("\n".join(lines).strip() or f"not decided: {results[0].reason}")


def _parse_flags(typed: str) -> dict[str, Any]:
    # Selecting, reporting and gating are pytest's job.
    command = with_options("trial", "execution")(click.Command("--skillprobe-args", add_help_option=False))
    return given_settings(command.make_context(command.name, shlex.split(typed)).params)
