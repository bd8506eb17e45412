"""One use of `improve`, as a list of steps: split, ask, measure, apply, report."""

import contextlib
import importlib.util
import sys
import time
from typing import Any

import click
from msgspec import structs

from skillprobe_improve import planning
from skillprobe_improve.cases import split
from skillprobe_improve.effort import FINAL_REPEATS
from skillprobe_improve.journal import Journal, Records
from skillprobe_improve.lab import Halted, Lab
from skillprobe_improve.live import REWRITER, LiveBackend, asking_as, redactor_for
from skillprobe_improve.output import publish
from skillprobe_improve.target import find_target
from skillprobe_improve.vetting import Vetting
from skillprobe_reporters import strip_control_chars
from skillprobe_runner.plan import Suite
from skillprobe_runner.project import STATE_FOLDER
from skillprobe_runner.run import Engine, new_report
from skillprobe_runner.store import TempFolder, digest, redacted, slug
from skillprobe_schema import ExitCode, Improvement, InputError

_GO_ON = "What was measured is kept, and the same command goes on from there."


class ImproveJob:
    def __init__(
        self, suite: Suite, flags: dict[str, Any], part: str, rewriter: str | None, repeats: int | None
    ) -> None:
        self._suite, self._rewriter, self._repeats = suite, rewriter, repeats or FINAL_REPEATS
        self._target = target = find_target(suite, flags, part)
        folder = f"{slug(target.skill.name)}-{digest(target.file.shown)[:8]}"
        inputs = target.inputs(suite, rewriter, self._repeats)
        self._records = Records(suite.project.root / STATE_FOLDER / "improve" / folder, inputs)
        fresh = Journal(split(target.scored, target.guards, self._records.exposure()))
        self._journal, self._redactor = self._records.journal() or fresh, redactor_for(suite, target)
        self._found = self._journal.result or Improvement(
            verdict=None,
            message="",
            skill=target.name,
            file=target.file.shown,
            parts=list(target.original),
            cases=len(target.scored),
            earlier_uses=self._journal.split.earlier_uses,
            notes=[*planning.reuse_warning(self._journal.split), *target.warnings],
        )
        self._report = structs.replace(new_report(suite), improvement=self._found, exit_code=0, untested_skills=[])

    def run(self, *, has_consent: bool, applies: bool) -> int:
        found, journal, settings = self._found, self._journal, self._suite.settings
        if journal.result:
            found.notes.append(
                "This is the result of an earlier run, and nothing was spent. The skill and its tests are unchanged, "
                "and those sealed cases have given their answer. To search again, add new cases."
            )
            self._hand_over(applies=applies and not settings.dry_run)
        elif not journal.split.can_tell:
            found.verdict, found.message = "too_few_cases", planning.too_few(self._suite, self._target, journal.split)
            found.cases_needed = journal.split.cases_needed
        else:
            plan = planning.describe(self._suite, self._target, journal, self._repeats)
            click.echo(strip_control_chars(plan), err=True)
            if settings.dry_run:
                found.message = "A dry run: nothing was spent."
            elif _may_spend(has_consent=has_consent):
                self._measure(applies=applies)
            else:
                return ExitCode.BAD_INPUT
        self._report.status = "error" if self._report.exit_code else "pass"
        publish(redacted(self._report, self._redactor), settings)
        return self._report.exit_code

    def _measure(self, *, applies: bool) -> None:
        suite, report, started = self._suite, self._report, time.monotonic()
        with Engine(suite.project, suite.registry, suite.settings, list(self._target.trials.values())) as engine:
            report.run_id, report.confined = engine.stored_run.id, engine.confined
            for notice in engine.notices:
                click.echo(strip_control_chars(f"warning: {notice}"), err=True)
            with contextlib.closing(TempFolder("improve-")) as scratch:
                self._search_and_test(engine, scratch)
            self._hand_over(applies=applies)
            report.duration_s = round(time.monotonic() - started, 3)
            report.status = "error" if report.exit_code else "pass"
            engine.stored_run.save_report(redacted(report, self._redactor))

    def _search_and_test(self, engine: Engine, scratch: TempFolder) -> None:
        from skillprobe_improve.procedure import Procedure

        target, journal, found, report = self._target, self._journal, self._found, self._report
        asker, parts = asking_as(target, self._rewriter), journal.split
        engine.admit_asking(asker, REWRITER)
        backend = LiveBackend(engine, target, parts, self._records, asker, self._redactor, scratch.path)
        vet = Vetting(target.file, target.material(parts.searched), target.material([*parts.sealed, *parts.guards]))
        self._records.note_use(parts, opens=False)
        report.totals = backend.totals
        lab = Lab(backend, journal, engine.settings.max_cost)
        try:
            Procedure(lab, target.original, vet, self._repeats, found).run()
        except Halted as halt:
            found.message, report.exit_code = f"No verdict: {str(halt).rstrip('.')}. {_GO_ON}", ExitCode.UNMEASURED
        except KeyboardInterrupt:
            found.message, report.exit_code, report.interrupted = f"Interrupted. {_GO_ON}", ExitCode.INTERRUPTED, True
        if found.verdict and journal.is_opened:
            journal.result = redacted(found, self._redactor)
            self._records.save(journal)
        elif found.verdict:  # The seal is whole, so another search is a fair one.
            self._records.forget()

    def _hand_over(self, *, applies: bool) -> None:
        found, file = self._found, self._target.file
        if found.verdict != "improved" or not self._journal.winner:
            return
        found.patch = file.patch(self._journal.winner)
        found.applied = applies and file.apply(self._journal.winner)
        if applies and not found.applied:
            found.notes.append(f"Not applied: {file.shown} has changed since the search began.")
            self._report.exit_code = ExitCode.BAD_INPUT


def _may_spend(*, has_consent: bool) -> bool:
    if importlib.util.find_spec("gepa") is None:
        raise InputError(
            "improve needs the package gepa, which is in the extra `improve`. "
            "Install it beside skillprobe: pip install 'gepa>=0.1.4,<0.2'"
        )
    if not (has_consent or (sys.stdin.isatty() and sys.stderr.isatty())):
        raise InputError("nothing was spent, since there is no terminal to ask in. Add --yes to go on.")
    return has_consent or click.confirm("Go on?", err=True)
