"""Real trials and a real rewriter, through the one engine."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click
from msgspec import structs

from skillprobe_improve.cases import Split
from skillprobe_improve.journal import Journal, Measurement, Records
from skillprobe_improve.lab import Brief, Halted, Request
from skillprobe_improve.rewriter import account_of_failure, question_for
from skillprobe_improve.target import Target
from skillprobe_reporters import count, one_line, strip_control_chars
from skillprobe_runner.judge import JudgeAccount
from skillprobe_runner.plan import Suite
from skillprobe_runner.run import Engine
from skillprobe_runner.store import digest, redacted
from skillprobe_runner.trial import Credentials, OutputRedactor, Role, with_file_replaced
from skillprobe_schema import Totals, Trial, TrialResult, Unmeasured

REWRITER = Role("the rewriter", "--rewriter-model", "provider")


def redactor_for(suite: Suite, target: Target) -> OutputRedactor:
    passed = {name: os.environ.get(name, "") for trial in target.trials.values() for name in trial.scenario.pass_env}
    return OutputRedactor(Credentials(suite.registry, uses_gateway=suite.settings.gateway).secrets | passed)


def asking_as(target: Target, model: str | None) -> Trial:
    """The trial whose agent, credential and timeout the rewriter borrows."""
    trial = target.trials[target.scored[0]]
    return structs.replace(trial, settings=structs.replace(trial.settings, grader_model=model))


class LiveBackend:
    def __init__(
        self,
        engine: Engine,
        target: Target,
        split: Split,
        records: Records,
        asker: Trial,
        redactor: OutputRedactor,
        scratch: Path,
    ) -> None:
        self._engine, self._target, self._split, self._records = engine, target, split, records
        self._asker, self._redactor, self._scratch = asker, redactor, scratch
        self.totals, self.spent, self._trials = Totals(), 0.0, 0

    def run(self, requests: Sequence[Request], done: Callable[[Request, Measurement], None]) -> None:
        trials = [self._trial(request) for request in requests]
        by_id, left = {t.id: request for t, request in zip(trials, requests, strict=True)}, len(trials)

        def finish(trial: Trial, result: TrialResult) -> None:
            nonlocal left
            self._count(result)
            self._trials, left = self._trials + 1, left - 1
            done(by_id[trial.id], self._measurement(by_id[trial.id], trial, result))
            _show_ticker(f"  {len(trials) - left}/{len(trials)}" if left else "")

        self._engine.run(trials, on_finish=finish)
        if self._engine.interrupted:
            raise KeyboardInterrupt

    def rewrite(self, brief: Brief) -> str:
        account, question = JudgeAccount(), question_for(brief, self._target)
        safe = structs.replace(question, evidence=redacted(question.evidence, self._redactor))
        called = next((item.model for _, results in brief.results for item in results if item.model), None)
        try:
            return self._redactor.text(self._engine.ask(self._asker, REWRITER, called, safe, account))
        except ValueError:  # Cut off or refused, so that any block in it may be a part.
            return ""
        except Unmeasured as error:
            raise Halted(error.fault.message) from None
        finally:
            self._count(account)

    def say(self, progress: str) -> None:
        cost = "" if self.totals.usage.cost_usd is None else f", ${self.spent:.4f}"
        line = f"[{count(self._trials, 'trial')}{cost}] {one_line(progress)}"
        click.echo(strip_control_chars(self._redactor.text(line)), err=True)

    def save(self, journal: Journal) -> None:
        self._records.save(journal)

    def note_opening(self) -> None:
        self._records.note_use(self._split, opens=True)

    def _count(self, paid: TrialResult | JudgeAccount) -> None:
        self.totals.model_calls += paid.model_calls
        self.totals.usage += paid.usage
        self.spent += paid.usage.cost_usd or 0

    def _trial(self, request: Request) -> Trial:
        """The original runs from a copy too, so that an edit to SKILL.md meanwhile changes neither side."""
        trial, text = self._target.trials[request.case], self._target.file.with_parts(request.texts).encode()
        scratch = self._scratch / digest([digest(text), sorted(trial.scenario.withheld)])
        skill = trial.scenario.skill or self._target.skill
        scenario = with_file_replaced(trial.scenario, skill, "SKILL.md", text, scratch)
        side = "original" if request.texts == self._target.original else f"rewrite-{digest(text)[:8]}"
        variant = f"improve-{request.sample}-{side}"
        return structs.replace(trial, scenario=scenario, variant=variant, sequential=None)

    def _measurement(self, request: Request, trial: Trial, result: TrialResult) -> Measurement:
        is_shown = result.status == "fail" and request.case in self._split.searched
        account = account_of_failure(trial.scenario, result) if is_shown else "" if result.measured else result.message
        passed = result.status == "pass" if result.measured else None
        model = (result.model or "").partition("[")[0] or None
        return Measurement(passed, result.reason or result.status, account, result.usage.cost_usd or 0, model)


def _show_ticker(text: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r{text:12}\r", err=True, nl=False)
