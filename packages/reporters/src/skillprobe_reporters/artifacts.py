"""`--artifacts`: copies of the files that each trial added or changed."""

import os
import shutil
import sys
from collections import Counter
from pathlib import Path

from skillprobe_reporters import text
from skillprobe_reporters.files import writable_folder
from skillprobe_schema import Files, Report, Sink, Trial, TrialResult, Unmeasured, paths
from skillprobe_schema.storage import slug, write_atomically

_MAX_IGNORED = 200
"""An ignored folder with more changes than this holds dependencies, not the trial's work."""
_MAX_NOTES = 20


class ArtifactSink(Sink):
    is_required = True

    def __init__(self, typed: str) -> None:
        self._top = writable_folder("--artifacts", typed)
        self._saved, self._has_trials = 0, False
        self._left_out: list[str] = []
        self._write_error: OSError | None = None

    def trial_finished(self, trial: Trial, result: TrialResult) -> None:
        if result.status != "skip" and result.reason != "interrupted":
            self.clear(trial.scenario.id, trial.agent, trial.model, result)

    def trial_files(self, trial: Trial, result: TrialResult, files: Files) -> None:
        self.save(trial.scenario.id, trial.agent, trial.model, result, files)

    def run_finished(self, report: Report) -> None:
        self.finish()

    def clear(self, scenario_id: str, agent: str, model: str | None, result: TrialResult) -> None:
        """What an earlier run saved for this trial must not be taken for this run's."""
        self._has_trials = True
        for folder in self._folders(scenario_id, agent, model, result).values():
            if folder.is_dir() and not _is_led_astray(folder):
                shutil.rmtree(folder)

    def save(self, scenario_id: str, agent: str, model: str | None, result: TrialResult, files: Files) -> None:
        folders = self._folders(scenario_id, agent, model, result)
        made = [item for item in result.changes if item.kind != "deleted" and not item.exempt]
        made = [item for item in made if ".git" not in paths.split(item.path.lower())[1]]
        sizes = Counter(item.ignored for item in made if item.ignored)
        bulky = [root for root, size in sizes.items() if size > _MAX_IGNORED]
        self._left_out += [f"{scenario_id}: {root} has {sizes[root]:,} changes, and is ignored" for root in bulky]
        for path in (item.path for item in made if item.ignored not in bulky):
            try:
                self._copy(path, files, folders)
            except Unmeasured as error:
                self._left_out.append(f"{scenario_id}: {error.fault.message}")
            except OSError as error:
                self._write_error = error
                self._left_out.append(f"{scenario_id}: {path}: {error.strerror}")

    def finish(self) -> None:
        """Say what was saved and what was not. Raises OSError if a file could not be written."""
        lines = [f"warning: not saved from {note}" for note in self._left_out[:_MAX_NOTES]]
        lines += [f"warning: {more} more were not saved"] if (more := len(self._left_out) - len(lines)) else []
        lines += [f"Saved {text.count(self._saved, 'file')} in {self._top}"] * self._has_trials
        for line in lines:
            print(text.strip_control_chars(text.one_line(line, 500)), file=sys.stderr)
        if self._write_error:
            raise self._write_error

    def _folders(self, scenario_id: str, agent: str, model: str | None, result: TrialResult) -> dict[str, Path]:
        """For the workdir's files, and for HOME's."""
        variant = None if result.variant == "default" else f"as-{result.variant}"
        name = ".".join(slug(word) for word in (agent, model, variant, str(result.repeat)) if word)
        scenario = self._top.joinpath(*map(slug, scenario_id.split("/")))
        return {"ws": scenario / name, "home": scenario / f"{name}.home"}

    def _copy(self, path: str, files: Files, folders: dict[str, Path]) -> None:
        entry = files.entries.get(path)
        if entry and entry.kind == "folder":
            return
        if not entry or entry.kind != "file":
            raise Unmeasured("unsupported", f"{path} is {'a link' if entry and entry.kind == 'link' else 'no file'}")
        root, segments = paths.split(path)
        target = folders[root].joinpath(*segments)
        if ".." in target.parts or not target.is_relative_to(folders[root]) or _is_led_astray(target.parent):
            raise Unmeasured("unsupported", f"{path} would be written outside its folder")
        write_atomically(target, files.read_bytes(path))
        self._saved += 1


def _is_led_astray(folder: Path) -> bool:
    """Whether a link lies on the way to it."""
    return Path(os.path.realpath(folder)) != folder
