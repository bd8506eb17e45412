"""Reports that go to a file."""

import os
from collections.abc import Callable
from pathlib import Path

from skillprobe_reporters.options import ReportOptions
from skillprobe_schema import Report, Settings, Sink
from skillprobe_schema.extensions import FilesOf
from skillprobe_schema.problems import InputError
from skillprobe_schema.storage import write_atomically

Render = Callable[[Report, FilesOf], str]


class FileSink(Sink):
    is_required = True

    def __init__(self, path: Path, render: Render) -> None:
        self._path, self._render = path, render
        self._files_of: FilesOf = lambda trial: None

    def files_stored(self, files_of: FilesOf) -> None:
        self._files_of = files_of

    def run_finished(self, report: Report) -> None:
        write_atomically(self._path, self._render(report, self._files_of).encode())


def file_sinks(settings: Settings) -> list[Sink]:
    if not (settings.junit or settings.html or settings.markdown):
        return []
    from skillprobe_reporters import html, junit, markdown

    each_file = ReportOptions.of(settings).coverage
    wanted: list[tuple[str, str | None, Render]] = [
        ("--junit", settings.junit, lambda report, _: junit.render(report)),
        ("--html", settings.html, html.render),
        ("--markdown", settings.markdown, lambda report, _: markdown.render(report, each_file=each_file)),
    ]
    sinks: dict[Path, Sink] = {}
    for flag, typed, render in wanted:
        if typed:
            path = writable(flag, typed)
            if path in sinks:
                raise InputError(f"{flag}: another report is already going to {typed}")
            sinks[path] = FileSink(path, render)
    return list(sinks.values())


def verify_outputs(command: str, settings: Settings) -> None:
    """For a command that writes its own reports, and none in JUnit's form."""
    if settings.junit:
        raise InputError(f"{command} writes no JUnit report: use --json, --html or --markdown")
    for flag, typed in (("--html", settings.html), ("--markdown", settings.markdown)):
        if typed:
            writable(flag, typed)


def writable(flag: str, typed: str, *, is_json: bool = False, shown: str = "") -> Path:
    """The file to write, with links followed. Raises `InputError` now, rather than fail once a run is paid for."""
    try:
        path = Path(os.path.realpath(typed))
        why = _why_unwritable(Path(typed), is_json) or _try_folder(path)
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or str(error)
    if why:
        raise InputError(f"{flag}: cannot write {shown or typed}: {why}")
    return path


def writable_folder(flag: str, typed: str) -> Path:
    """As `writable`, for a folder that need not exist yet."""
    return writable(flag, os.path.join(typed, os.urandom(6).hex()), shown=typed).parent


def _why_unwritable(path: Path, is_json: bool) -> str | None:
    if path.exists() and not path.is_file():
        return "it is a folder" if path.is_dir() else "it is not a regular file"
    # `run --html a.yaml`, with the report's name forgotten, must not destroy the scenario.
    precious = (".yaml", ".yml") if is_json else (".yaml", ".yml", ".json")
    if path.exists() and (path.suffix.lower() in precious or path.name.lower() == "skill.md"):
        return "it looks like a test, a skill or a JSON report. Name a file for the report after the flag"
    return None


def _try_folder(path: Path) -> str | None:
    folder = next(parent for parent in path.parents if parent.exists())
    if not folder.is_dir():
        return f"{folder} is not a folder"
    probe = folder / f".{os.urandom(6).hex()}.partial"
    probe.touch()
    probe.unlink()
    return None
