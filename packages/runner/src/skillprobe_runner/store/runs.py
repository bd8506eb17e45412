"""Runs on disk, under `.skillprobe/runs/`. Each trial is saved as it ends, so nothing finished is ever lost."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from skillprobe_runner.project import MODES, STATE_FOLDER, Project
from skillprobe_runner.store.sanitize import holds_secret
from skillprobe_sandbox import Snapshot
from skillprobe_sandbox.redaction import OutputRedactor
from skillprobe_schema import Report, TrialResult, Unmeasured, paths
from skillprobe_schema.evidence import Change
from skillprobe_schema.files import MAX_WHOLE, FileEntry, Files
from skillprobe_schema.problems import InputError
from skillprobe_schema.results import REPORT_VERSION
from skillprobe_schema.storage import digest, write_atomically
from skillprobe_schema.summing import by_model, gate

T = TypeVar("T")

VERSION = 2
MAX_KEPT_FILE = 1_000_000
MAX_KEPT_PER_TRIAL = 20_000_000
MAX_KEPT_FOR_SINKS = 200_000_000
MAX_KEPT_COUNT = 2_000
_PRODUCTS = (".pdf", ".docx", ".xlsx", ".pptx", ".png", ".jpg", ".jpeg", ".gif", ".webp")
"""A document or picture that the trial wrote is kept at any size that there is room for."""


class KeptFiles(Struct):
    """The files that a trial ended with. Their contents lie in the run's `files` folder, by digest."""

    entries: dict[str, FileEntry]
    """Each final path, with a list of its kind and its digest."""
    own: list[str]
    """The agent's own folders, which a wildcard does not enter."""
    at_turn: "dict[int, KeptFiles]" = {}
    """As they stood after the earlier turns of a conversation."""


class StoredTrial(Struct, kw_only=True):
    """One trial of a stored run, as `trials/<digest>.json` holds it."""

    version: int = VERSION
    """The version of this format."""
    case: tuple[str, str, str | None] | None = None
    """Its scenario's id, its agent and the model that was asked for."""
    named: tuple[str, str, int] | None = None
    """Its scenario's name, file and line, for a trial that no report lists."""
    inputs: dict[str, dict[str, str]] = {}
    """Digests of the trial's inputs, by part and name."""
    flags: list[str] = []
    """The options that the command line set."""
    fingerprint: str = ""
    """In version 1, one digest of the inputs."""
    task: str = ""
    """In version 1, a digest of the prompt and fixture."""
    cassettes: str = ""
    """A digest of the recordings that it made or replayed."""
    result: TrialResult
    """The trial as a report has it, but with no text cut."""
    redacted: bool
    """Whether secrets were taken out of the evidence, so that a new check would not see what really happened."""
    files: KeptFiles | None
    """Its final files, for regrading, if they were kept."""
    traceback: str | None = None
    """Of a crash of skillprobe itself, for a bug report."""


class _Owner(Struct):
    pid: int
    since: float


class _Versions(Struct):
    version: int = 0
    schema_version: int = 0


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder, self.id, self.mode = folder, folder.name, folder.name.rpartition("-")[2]
        self.keeps_all_work = False
        """Whether a sink wants what each trial made: it is then kept however the trial ended, and at greater sizes."""

    @property
    def is_scripted(self) -> bool:
        return self.mode in MODES and MODES[self.mode].is_scripted

    @property
    def is_paid(self) -> bool:
        return self.mode in MODES and "live" in MODES[self.mode].sources and not (self.folder / "free").exists()

    @property
    def had_nothing_to_run(self) -> bool:
        return (self.folder / "report.json").exists() and not (self.folder / "trials").exists()

    def note_payment(self) -> None:
        with contextlib.suppress(OSError):
            (self.folder / "free").unlink(missing_ok=True)

    def claim(self) -> None:
        import psutil

        owner = _Owner(os.getpid(), psutil.Process().create_time())
        write_atomically(self.folder / "owner.json", msgspec.json.encode(owner))

    def release(self) -> None:
        with contextlib.suppress(OSError):
            (self.folder / "owner.json").unlink()

    @property
    def is_active(self) -> bool:
        import psutil

        try:
            owner = msgspec.json.decode((self.folder / "owner.json").read_bytes(), type=_Owner)
            process = psutil.Process(owner.pid)
            return bool(abs(process.create_time() - owner.since) < 2 and process.status() != psutil.STATUS_ZOMBIE)
        except (OSError, ValueError, psutil.Error):
            return False

    def save_trial(self, trial: StoredTrial) -> None:
        write_atomically(self.trial_path(trial.result.id), msgspec.json.encode(trial))

    def trial(self, trial_id: str) -> StoredTrial | None:
        """None if it is absent or damaged, which both mean that it must run again."""
        try:
            return _read(self.trial_path(trial_id), StoredTrial)
        except InputError:
            return None

    def unreported(self, report: Report | None) -> Iterator[tuple[datetime, StoredTrial]]:
        """The trials that the run's report does not cover, as when it was killed, each with the time it ended."""
        covered = {self.trial_path(trial.id) for row in (report.scenarios if report else ()) for trial in row.trials}
        for path in self.folder.glob("trials/*.json"):
            with contextlib.suppress(InputError, OSError):
                ended = path.stat().st_mtime
                if path not in covered or ended > (self.folder / "report.json").stat().st_mtime:
                    yield datetime.fromtimestamp(ended, UTC), _read(path, StoredTrial)

    def save_report(self, report: Report) -> None:
        write_atomically(self.folder / "report.json", msgspec.json.encode(report))

    def report(self) -> Report:
        if not (self.folder / "report.json").exists():
            raise InputError(f"the run {self.id} has not finished. `skillprobe run --resume` completes it.")
        return read_report(self.folder / "report.json")

    def keep_files(
        self, files: Files, snapshot: Snapshot, changes: Sequence[Change], redactor: OutputRedactor
    ) -> KeptFiles:
        """Keep the final files for regrading: first those that changed, and none that holds a secret."""
        changed = dict.fromkeys(change.path for change in changes if not (change.exempt or change.ignored))
        untouched = (path for path in snapshot.items if ".git/" not in path)
        ordinary = [path for path in untouched if not any(paths.covers(prefix, path) for prefix in files.own)]
        ignored = dict.fromkeys(change.path for change in changes if change.ignored and not change.exempt)
        ordinary = [*(path for path in ordinary if path not in ignored), *ignored]
        room, wanted = MAX_KEPT_PER_TRIAL, list(dict.fromkeys([*changed, *ordinary]))
        further_room = MAX_KEPT_FOR_SINKS
        items = [(path, item) for path in wanted if (item := snapshot.items.get(path)) and item.kind == "file"]
        for path, item in items[:MAX_KEPT_COUNT]:
            blob = self.folder / "files" / item.content
            is_product = path in changed and path.lower().endswith(_PRODUCTS)
            fits = item.size <= min(room, MAX_KEPT_PER_TRIAL if is_product else MAX_KEPT_FILE)
            is_asked_for = self.keeps_all_work and (path in changed or path in ignored)
            if fits or (is_asked_for and item.size <= min(further_room, MAX_WHOLE)):
                room, further_room = (room - item.size, further_room) if fits else (room, further_room - item.size)
                if not blob.exists() and not holds_secret(data := files.read_bytes(path), redactor):
                    with contextlib.suppress(OSError):  # A full disk costs the regrading, not the verdict.
                        write_atomically(blob, data)
        entries = {
            redactor.text(path): FileEntry(entry.kind, entry.content and redactor.text(entry.content), entry.to_file)
            for path, entry in files.entries.items()
        }
        return KeptFiles(entries, list(files.own))

    def files(self, kept: KeptFiles, missed: list[str] | None = None) -> Files:
        """`missed` collects the paths that were asked for but not kept."""

        def read(path: str) -> bytes:
            try:
                return (self.folder / "files" / Path(kept.entries[path].content or "").name).read_bytes()
            except OSError:
                if missed is not None:
                    missed.append(path)
                why = "it is too large, holds a secret, or belongs to git or the agent"
                raise Unmeasured("unsupported", f"the run did not keep {path}: {why}") from None

        return Files(kept.entries, read, kept.own)

    def trial_path(self, trial_id: str) -> Path:
        return self.folder / "trials" / f"{digest(trial_id)}.json"


class RunStore:
    def __init__(self, project: Project) -> None:
        self._state = project.root / STATE_FOLDER
        self._folder = self._state / "runs"

    def runs(self) -> list[Run]:
        """Newest first."""
        return [Run(folder) for folder in sorted(self._folder.glob("[0-9]*"), reverse=True) if folder.is_dir()]

    def resumable(self, mode: str) -> Run | None:
        """Of the same mode only: a free run must not overwrite the evidence of one that was paid for."""
        runs = (run for run in self.runs() if run.mode == mode and not run.is_active)
        return next((run for run in runs if not run.had_nothing_to_run), None)

    def start(self, mode: str, *, resume: bool) -> Run:
        run = self.resumable(mode) if resume else None
        is_new = run is None
        run = run or Run(self._folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{os.urandom(2).hex()}-{mode}")
        try:
            if not (self._state / ".gitignore").exists():
                write_atomically(self._state / ".gitignore", b"*\n")
            run.claim()
            if is_new and run.is_paid:
                (run.folder / "free").touch()
        except OSError as error:
            with contextlib.suppress(OSError):  # Left empty, it would be the run that --resume picks.
                run.folder.rmdir()
            raise InputError(f"cannot store the run in {self._state}: {error}") from None
        return run

    def find(self, name: str | None) -> Run:
        runs = self.runs()
        found = next((run for run in runs if run.id == Path(name).name), None) if name else next(iter(runs), None)
        if found is None:
            known = f"The latest are {', '.join(run.id for run in runs[:3])}." if runs else "Run `skillprobe run`."
            raise InputError(f"there is no stored run{f' `{name}`' if name else ''} in {self._folder}. {known}")
        return found

    def files_of(self, report: Report) -> Callable[[TrialResult], Files | None]:
        """A trial's final files, to be shown to others. One that met a secret may have drawn it in a picture."""
        run = Run(self._folder / Path(report.run_id).name)

        def files(trial: TrialResult) -> Files | None:
            stored = run.trial(trial.id)
            # Version 1 did not look for secrets inside documents, and --resume may have replaced a report's trial.
            if not stored or stored.version < 2 or stored.redacted or stored.result.duration_s != trial.duration_s:
                return None
            return run.files(stored.files) if stored.files else None

        return files

    def prune(self, keep: int, after: Run) -> None:
        """Paid runs and free ones are counted apart, so that no number of free runs can push out a paid one."""
        is_paid = after.is_paid
        for run in [run for run in self.runs() if run.is_paid == is_paid][keep:]:
            if run.id != after.id and not run.is_active:
                shutil.rmtree(run.folder, ignore_errors=True)


def read_report(path: Path) -> Report:
    report = _read(path, Report)
    if not report.gate:  # Release 0.1.0 stored neither.
        report.gate, report.models = gate(report)[1], by_model(report.scenarios)
    return report


def _read(path: Path, kind: type[T]) -> T:
    try:
        text = path.read_text(encoding="utf-8-sig")
        versions = msgspec.json.decode(text, type=_Versions)
        if versions.version > VERSION or versions.schema_version > REPORT_VERSION:
            raise InputError(f"{path} was written by a newer skillprobe. Upgrade to read it.")
        return msgspec.json.decode(text, type=kind)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path} as skillprobe's: {error}") from None
