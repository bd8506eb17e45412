"""Account for what a search came across and did not run, so that no test leaves the suite unnoticed."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from skillprobe_runner.collect import lookalikes
from skillprobe_runner.collect.defaults import DEFAULTS_NAMES
from skillprobe_runner.collect.discovery import DEFAULT_FOLDER, Candidate
from skillprobe_runner.collect.formats import TEST_SUFFIXES, YAML, Formats
from skillprobe_runner.collect.loading import Collection, load_file
from skillprobe_runner.collect.locations import is_skill
from skillprobe_runner.collect.samples import is_in_data_folder, is_sample_test
from skillprobe_runner.collect.scenario_file import ScenarioFile
from skillprobe_runner.project import Project
from skillprobe_schema.documents import Node, read_text
from skillprobe_schema.extensions import LoadContext
from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.scenario import Scenario

_NO_SCENARIO = "this lies among scenarios, but is none and is in no fixture, so it is not run"
_OWN_KEYS = set(ScenarioFile.__struct_encode_fields__)
_SURE_KEYS = {"prompt", "turns", "assert", "assertions", "skill", "each"}


class FoundFiles:
    """Sorts the files of one search into tests, data that tests use, and what may be a test gone wrong."""

    def __init__(
        self, loaded: Mapping[Candidate, Collection], project: Project, context: LoadContext, formats: Formats
    ) -> None:
        self._loaded, self._project, self._context, self._formats = loaded, project, context, formats
        self._test_folders = {DEFAULT_FOLDER, "tests", *formats.suite_folders}
        everything = [scenario for part in loaded.values() for scenario in part.scenarios]
        self._data = _data_of(everything)
        # A fixture may hold test files as data, but not if it holds the very scenario that copies it.
        self._fixtures = {
            source for item in everything for source, _ in item.fixture.copies if source not in item.source.parents
        }
        real = [item for item in everything if not self._fixtures or self._fixtures.isdisjoint(item.source.parents)]
        self._tested = {item.skill.path for item in real if item.skill}
        self._beside_scenarios = {item.source.parent for item in real if item.format == "skillprobe"}
        self._plugins = {plugin.path for item in everything for plugin in item.plugins}
        self._prompts = {item.prompt for item in everything}
        self._case_folders = {item.source.parent for item in everything if item.source.name in formats.case_files}
        self._case_parts = {
            path
            for item in everything
            for path in item.made_from
            if item.source.name in formats.case_files and path.parent == item.source.parent and path.is_dir()
        }
        self._is_skill = functools.cache(is_skill)
        self._is_for_scenarios = functools.cache(self._is_scenario_folder)

    def collection(self, passed_over: Sequence[Path], *, covers_project: bool = False) -> Collection:
        found = Collection([], [])
        for candidate, part in self._loaded.items():
            if not candidate.named and (use := self._use_as_data(candidate.path)):
                if part.scenarios:
                    why = f"this test is not run, since {use}"
                    found.problems.append(_warning(candidate.path, f"{why}. Name it as a PATH to run it."))
            elif (
                covers_project
                and (part.scenarios or part.problems)
                and not (candidate.named or self._is_among_own_scenarios(candidate.path))
                and is_sample_test(candidate.path, self._project.root)
            ):
                why = "this test is not run, since it is taken for a template or for test data"
                found.problems.append(_warning(candidate.path, f"{why}. Name it as a PATH to run it."))
            elif part.scenarios or part.problems:
                found.scenarios += part.scenarios
                found.problems += part.problems
            elif not self._holder(candidate.path, self._data):
                found.problems += self._unloaded(candidate.path, covers_project)
        run = {candidate.path for candidate in self._loaded}
        unread = [file.path for file, part in self._loaded.items() if not (part.scenarios or part.problems)]
        # A plugin's files need not be tests, but may be.
        for path in (path for path in (*unread, *passed_over) if self._holder(path, self._data) in self._plugins):
            if lookalikes.is_among_tests(self._relative(path)) and self._is_foreign_test(path):
                found.problems.append(_warning(path, lookalikes.UNKNOWN_FORMAT))
        for path in (path for path in passed_over if path not in run and not self._holder(path, self._data)):
            found.problems += self._unsearched(path, run) if os.path.isdir(path) else self._misnamed(path)
        return found

    def _use_as_data(self, path: Path) -> str | None:
        if fixture := self._holder(path.parent, self._fixtures):
            return f"a fixture copies {self._project.shown(fixture)} as data"
        part = next((up for up in path.parents if up in self._case_parts), None) if self._case_parts else None
        return f"it is part of the test in {self._project.shown(part.parent)}" if part else None

    def _holder(self, path: Path, among: set[Path]) -> Path | None:
        """Which of these it lies in. A skill that the suite tests keeps its own tests, whoever copies it."""
        lineage = (path, *path.parents) if among else ()
        nearest = next((up for up in lineage if up in among or up in self._tested), None)
        return None if nearest in self._tested else nearest

    def _is_scenario_folder(self, folder: Path) -> bool:
        """Whether it is, or lies under, a folder of scenarios. A skill that is kept in one is none."""
        if is_skill(folder) or folder in (folder.parent, self._project.root) or "fixture" in folder.name.lower():
            return False
        is_one = folder.name == DEFAULT_FOLDER or folder in self._beside_scenarios
        return is_one or self._is_for_scenarios(folder.parent)

    def _is_among_own_scenarios(self, path: Path) -> bool:
        return self._project.root / DEFAULT_FOLDER in path.parents

    def _is_among_tests(self, path: Path) -> bool:
        return path.parent.name in self._test_folders or self._is_for_scenarios(path.parent)

    def _unloaded(self, path: Path, covers_project: bool) -> Iterator[Problem]:
        """Of a file that has a test's name, and that no loader took."""
        is_meant = path.suffix.lower() in YAML and self._is_for_scenarios(path.parent)
        is_closed = not os.access(path, os.R_OK) and (os.path.exists(path) or self._is_among_tests(path))
        is_ours = self._is_among_own_scenarios(path) or not self._beside_scenarios.isdisjoint(path.parents)
        if is_meant and covers_project and not is_ours:
            # Other tools have folders called `scenarios` too.
            is_meant = self._formats.looks_like_a_test(path)
        if not (is_meant or is_closed):
            yield from [_warning(path, lookalikes.UNKNOWN_FORMAT)] * self._is_foreign_test(path)
            return
        try:
            root = self._formats.read(path).root
        except InputError as error:
            yield from [_warning(path, _NO_SCENARIO)] if _has_only_other_keys(path) else error.problems
            return
        items = root.value if isinstance(root.value, list) else [root]
        keys = {key.lower() for node in items if isinstance(node.value, dict) for key in node.value}
        if not is_ours and lookalikes.has_foreign_keys(root) and self._holds_cases(path, root):
            yield _warning(path, lookalikes.UNKNOWN_FORMAT)
        elif isinstance(root.value, str) or keys & _SURE_KEYS or self._formats.looks_like_a_test(path):
            yield from load_file(Candidate(path, named=True), self._context, self._formats).problems
        else:
            yield _warning(path, _NO_SCENARIO)

    def _is_foreign_test(self, path: Path) -> bool:
        if self._is_part_of_something(path):
            return False
        if self._formats.may_be_a_test(path.name):
            with contextlib.suppress(InputError):
                is_test = self._holds_cases(path, self._formats.read(path).root)
                if is_test or path.suffix.lower() in TEST_SUFFIXES:
                    return is_test
        return lookalikes.is_test_in_other_text(path, self._relative(path))

    def _holds_cases(self, path: Path, root: Node) -> bool:
        """Notes that only repeat the prompts of tests that did load are no test of their own."""
        prompts = lookalikes.prompts_in(root)
        is_a_note = bool(root.get("eval_id") and prompts) and prompts <= self._prompts
        is_case = path.name in self._formats.case_files and path.parent.parent.name in self._formats.suite_folders
        return not is_a_note and (bool(is_case and root.value) or lookalikes.holds_cases(root, self._relative(path)))

    def _is_part_of_something(self, path: Path) -> bool:
        """Of a case that did load, or of the data that tests work on."""
        is_data = is_in_data_folder(path.parent, self._project.root)
        return is_data or (bool(self._case_folders) and not self._case_folders.isdisjoint(path.parents))

    def _relative(self, path: Path) -> Path:
        """The path less the names of skills, which may be about testing."""
        lineage = (up for up in (*reversed(path.parents), path) if not self._project.root.is_relative_to(up))
        return Path(*(up.name for up in lineage if not self._is_skill(up)))

    def _misnamed(self, path: Path) -> Iterator[Problem]:
        suffix = path.suffix.lower()
        is_a_slip = suffix in ("", ".txt", ".json") or suffix.startswith(".y")  # Unlike a backup, or a README.
        if not os.path.exists(path):
            if path.name in self._test_folders or (not suffix and self._is_among_tests(path)):
                yield Problem(file=str(path), message="this link points to nothing, so any tests behind it are missed")
        elif path.name in DEFAULTS_NAMES:
            is_used = any(not part.scenarios and path.parent in it.path.parents for it, part in self._loaded.items())
            if not is_used and self._is_among_tests(path) and self._formats.looks_like_a_test(path):
                yield _warning(path, "no scenario starts from these defaults. If the file is a test, rename it.")
        elif is_a_slip and self._is_for_scenarios(path.parent) and self._formats.looks_like_a_test(path):
            advice = "name it as a PATH" if suffix == ".json" else "end its name in .yaml"
            yield _warning(path, f"this looks like a test, but is not run. To run it, {advice}.")
        elif lookalikes.is_among_tests(Path(self._project.shown(path))) and self._is_foreign_test(path):
            yield _warning(path, lookalikes.UNKNOWN_FORMAT)

    def _unsearched(self, hidden: Path, run: set[Path]) -> Iterator[Problem]:
        places = ["*"] * self._is_for_scenarios(hidden.parent)
        places += [f"{skills}*/{tests}/*" for skills in ("", "skills/") for tests in self._test_folders]
        files = (file for place in places if hidden.name != ".git" for file in hidden.glob(place))
        tests = (file for file in files if self._formats.may_be_a_test(file.name) and file.resolve() not in run)
        if os.access(hidden, os.R_OK | os.X_OK) and any(map(self._formats.looks_like_a_test, tests)):
            yield _warning(hidden, "this hidden folder holds tests, but is not searched. Name it as a PATH.")


def _has_only_other_keys(path: Path) -> bool:
    """Whether a file that does not parse is plainly something else, such as a template of a compose file."""
    try:
        keys = set(re.findall(r"^([\w-]+):", read_text(path).lower(), re.MULTILINE))
    except InputError:
        return False
    return bool(keys - _OWN_KEYS) and keys & _OWN_KEYS <= {"name", "version", "kind", "description", "env"}


def _data_of(scenarios: list[Scenario]) -> set[Path]:
    named = {
        (item.source.parent, (*item.made_from, *(d.path for d in item.depends_on), *(p.path for p in item.plugins)))
        for item in scenarios
    }
    copied = {source for item in scenarios for source, _ in item.fixture.copies}
    return copied | {path for folder, paths in named for path in paths if not folder.is_relative_to(path)}


def _warning(path: Path, message: str) -> Problem:
    return Problem(severity="warning", file=str(path), message=message)
