"""Progress while a run goes on, and its summary: live on a terminal, plain lines anywhere else."""

import os
from collections.abc import Iterable, Sequence
from typing import TextIO

from msgspec import structs

from skillprobe_reporters import text
from skillprobe_reporters.details import STYLES, Line, findings, plain_check
from skillprobe_reporters.summary import summary
from skillprobe_schema import Report, Sink, Trial, TrialResult
from skillprobe_schema.summing import is_matrix


class _Plain:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def line(self, style: str, content: str) -> None:
        print(text.strip_control_chars(content), file=self._stream, flush=True)

    def progress(self, content: str | None) -> None:
        pass


class _Live(_Plain):
    def __init__(self, stream: TextIO) -> None:
        from rich.console import Console

        self._console = Console(file=stream, highlight=False, markup=False, emoji=False)
        self._status = self._console.status("")

    def line(self, style: str, content: str) -> None:
        self._console.print(text.strip_control_chars(content), style=style or None, soft_wrap=True)

    def progress(self, content: str | None) -> None:
        from rich.text import Text

        if content is None:
            self._status.stop()
        else:
            self._status.update(Text(text.one_line(text.printable(content), self._console.width - 3)))
            self._status.start()


def _screen(stream: TextIO) -> _Plain:
    return _Live(stream) if stream.isatty() and os.environ.get("TERM") != "dumb" else _Plain(stream)


def print_lines(lines: Iterable[Line], stream: TextIO) -> None:
    screen = _screen(stream)
    for style, content in lines:
        screen.line(style, content)


class TerminalSink(Sink):
    def __init__(self, stream: TextIO, *, each_file: bool = False) -> None:
        self._screen, self._each_file = _screen(stream), each_file
        self._running: dict[str, str] = {}
        self._notices: Sequence[str] = ()
        self._finished = self._planned = 0
        self._is_matrix = self._has_started = False

    def run_started(self, trials: Sequence[Trial], notices: Sequence[str]) -> None:
        self._planned, self._notices, self._has_started = len(trials), notices, True
        columns = {(trial.scenario.id, trial.agent, trial.model) for trial in trials}
        self._is_matrix = len(columns) > len({column[0] for column in columns})
        for notice in notices:
            self._screen.line("yellow", f"warning: {notice}")
        self._show_progress()

    def trial_started(self, trial: Trial) -> None:
        self._running[trial.id] = trial.scenario.name
        self._show_progress()

    def trial_finished(self, trial: Trial, result: TrialResult) -> None:
        self._running.pop(trial.id, None)
        self._finished += 1
        if result.reason != "interrupted":
            model = text.model_name(trial.model, result.skill_model)
            column = f" [{', '.join(filter(None, [trial.agent, model]))}]" if self._is_matrix else ""
            self._show_trial(f"{trial.scenario.name}{column}", result, repeated=trial.settings.repeat != 1)
        self._show_progress()

    def run_finished(self, report: Report) -> None:
        self._screen.progress(None)
        matrix = is_matrix(report)
        for scenario in () if self._has_started else report.scenarios:
            for result in scenario.trials:
                name = text.title(scenario, matrix=matrix)
                self._show_trial(name, result, repeated=len(scenario.own_trials) > 1)
        unsaid = [warning for warning in report.warnings if warning not in self._notices]
        for style, content in summary(structs.replace(report, warnings=unsaid), each_file=self._each_file):
            self._screen.line(style, content)

    def _show_trial(self, name: str, result: TrialResult, *, repeated: bool) -> None:
        notes = [result.message] if result.status == "skip" else [result.origin, f"{result.duration_s:.1f} s"]
        notes += [result.reason] if result.reason and result.reason != "checks" else []
        notes += [result.variant] if result.variant != "default" else []
        notes += ["with drift"] if result.drift and result.reason != "drifted" else []
        notes += [f"live after {text.count(result.saved_calls, 'replayed call')}"] if result.went_live else []
        notes += ["resumed"] if result.resumed else []
        if skipped := sum(check.status == "skip" for check in result.checks):
            notes.append(f"{text.count(skipped, 'check')} skipped")
        label = text.one_line(f"{name}{f' #{result.repeat}' if repeated else ''}")
        style = STYLES[result.status] if result.variant == "default" else "dim"
        self._screen.line(style, f"{result.status.upper():5} {label}  ({', '.join(notes)})")
        for check in result.checks if result.status == "pass" else ():
            for style, content in findings(plain_check(check)):
                self._screen.line(style, content)
        if result.kept_workdir:
            self._screen.line("", f"      workdir: {result.kept_workdir}")
            self._screen.line("", f"      HOME:    {result.kept_home}")

    def _show_progress(self) -> None:
        done = f"{self._finished}/{max(self._planned, self._finished + len(self._running))}"
        self._screen.progress(f"{done} {', '.join(self._running.values())}")
