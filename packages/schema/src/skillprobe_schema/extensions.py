"""Base classes for loaders of test files, and for sinks of results."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from msgspec import Struct, field

from skillprobe_schema.checks import Check
from skillprobe_schema.files import Files
from skillprobe_schema.problems import Problem
from skillprobe_schema.results import Report, TrialResult
from skillprobe_schema.scenario import Scenario, Trial
from skillprobe_schema.settings import Settings
from skillprobe_schema.skills import Skill

if TYPE_CHECKING:
    from skillprobe_schema.documents import Document, Node


class LoadContext(Struct, kw_only=True):
    """What a loader is given beside the file."""

    root: Path
    """The project's folder."""
    checks: Mapping[str, type[Check]]
    """Every installed assertion, by its `type`."""
    skill: Skill | None = None
    """The skill that `--skill` names."""
    settings: Settings = field(default_factory=Settings)
    """The run's, from which a loader reads its options."""
    problems: list[Problem] = []
    """Append to it: a loader reports all that it finds, and returns the scenarios that are sound."""

    @property
    def scaffold(self) -> bool:
        """Whether `--scaffold` allows another tool's set-up scripts to run."""
        return self.settings.scaffold

    def make_check(self, name: str, argument: "Node", document: "Document") -> Check | None:
        """Build the assertion that a scenario writes as `name: argument`, or add to `problems` and return None."""
        from skillprobe_schema.decoding import Decoder
        from skillprobe_schema.documents import Node

        decoder = Decoder(str(document.path), self.checks)
        check = decoder.decode(Node({name: argument}, argument.line), Check, name)
        self.problems += decoder.problems
        return check


class Loader:
    """One format of test file."""

    format: ClassVar[str]
    """What `--format` calls it. Give it to each `Scenario` too."""
    file_patterns: ClassVar[Sequence[str]] = ()
    """Globs for the names of files that `read` parses, such as `*.toml`. YAML and JSON files are found anyway."""
    ignored_files: ClassVar[Sequence[str]] = ()
    """Names of files that a search must pass over, such as results that quote their tests."""
    suite_folders: ClassVar[Sequence[str]] = ()
    """Names of folders that hold its tests. Inside a skill, one that holds a test is withheld from the agent whole."""
    case_files: ClassVar[Sequence[str]] = ()
    """Names of files that make their folder one test. Where a folder has several, only the first is loaded."""

    def read(self, path: Path) -> "Document":
        """Parse a file that matches `file_patterns`, or raise `InputError`."""
        from skillprobe_schema.documents import read_document

        return read_document(path)

    def resembles(self, path: Path, text: str) -> bool:
        """Say whether a file that does not load was meant as a test, given the start of its text.

        If so, its faults are reported. Otherwise a search passes over it.
        """
        return False

    def recognises(self, document: "Document") -> bool:
        """Say whether a parsed file is in this format. The first loader that says so loads it."""
        raise NotImplementedError

    def load(self, document: "Document", context: LoadContext) -> list[Scenario]:
        """Return the file's valid scenarios, and add its faults to `context.problems`."""
        raise NotImplementedError


FilesOf = Callable[[TrialResult], Files | None]


class Sink:
    """Receives results. Override what you need; every method is called on the main thread."""

    is_required: ClassVar[bool] = False
    """Whether a run that would exit with 0 exits with 3 if this sink raises."""

    def run_started(self, trials: Sequence[Trial], notices: Sequence[str]) -> None:
        """`notices` are what the user should know before the first trial starts."""

    def trial_started(self, trial: Trial) -> None:
        pass

    def trial_finished(self, trial: Trial, result: TrialResult) -> None:
        pass

    def trial_files(self, trial: Trial, result: TrialResult, files: Files) -> None:
        """Follows `trial_finished` if it was graded or changed files. Reading one not kept raises `Unmeasured`."""

    def files_stored(self, files_of: Callable[[TrialResult], Files | None]) -> None:
        """Precedes `run_finished`. It gives a trial's final files if they are stored here, and it met no secret."""

    def run_finished(self, report: Report) -> None:
        pass
