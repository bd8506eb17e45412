"""The skill as it was when a cassette was recorded: whether it has been edited since, and a copy for a control."""

import contextlib
import functools
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from msgspec import Struct, structs

from skillprobe_gateway.cassettes.format import Cassette
from skillprobe_runner.inputs import (
    MARKETPLACE,
    SkillFile,
    empty_folders,
    installed_roots,
    linked_roots,
    skill_files,
    skill_lines,
)
from skillprobe_runner.project import GitError, Project, folder_at, git
from skillprobe_runner.replay.skill_store import Marks, SkillStore, ignored_names, marks_digest, marks_of
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.linking import restore_links
from skillprobe_sandbox.temp_folders import TempFolder
from skillprobe_schema.images import Image
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import PLUGIN_MANIFEST, Skill
from skillprobe_schema.storage import digest

_MAX_COMMITS = 20
_BUILT = "built from "
_MANIFESTS = (PLUGIN_MANIFEST, MARKETPLACE)


class _Past(Struct, frozen=True):
    marks: Marks | None = None
    """None if the recorded files are not to be had."""
    read: Callable[[str], bytes | None] = lambda mark: None
    """A file's bytes, by its digest."""
    left_out: frozenset[str] = frozenset()
    """Today's files that are no part of `marks`. A control has them too."""
    gap: str | None = None
    """Why no control can be made."""


class RecordedSkill:
    """Nothing is looked up until it is asked for, which a replay with no difference never does."""

    def __init__(self, project: Project, scenario: Scenario, cassette: Cassette, cassette_file: Path) -> None:
        self._project, self._scenario, self._cassette, self._cassette_file = project, scenario, cassette, cassette_file

    @functools.cached_property
    def edited_files(self) -> list[str]:
        """With `requires` and `image` among them, since they are part of the skill."""
        past = self._past
        keys = ["scenario/`requires`"] * (self._cassette.requires != self._scenario.requires)
        keys += ["scenario/`image`"] * self._has_other_image
        if past.marks is None:
            return keys
        today = {name: mark for name, mark in self._marks.items() if name not in past.left_out}
        return keys + sorted(name for name in {*past.marks, *today} if past.marks.get(name) != today.get(name))

    @property
    def is_edited(self) -> bool:
        """Also where that cannot be ruled out. Any change to a manifest but of its version is a changed input."""
        manifests = {f"plugin/{item.name}/{file}" for item in self._scenario.plugins for file in _MANIFESTS}
        return not manifests.issuperset(self.edited_files) or bool(self._past.gap)

    @functools.cached_property
    def why_no_control(self) -> str | None:
        if self._has_other_image and self._cassette.image.startswith(_BUILT):
            return "the `image` changed, and the recorded one cannot be built again"
        for name in self.edited_files:
            if name.startswith("depends_on/"):
                return f"{name.partition('/')[2]} changed, and what `depends_on` names cannot be put back as it was"
            if name in (self._past.marks or {}) and self.recorded_bytes(name) is None:
                return f"the recorded {name.partition('/')[2]} is not kept: it is missing, too large, or holds a secret"
        return self._past.gap

    def recorded_bytes(self, name: str) -> bytes | None:
        mark = (self._past.marks or {}).get(name)
        if mark and name in self._marks and self._marks[name].digest == mark.digest:
            return self._files[name].path.read_bytes()
        return self._past.read(mark.digest) if mark else None

    def skill_md(self, skill: Skill) -> tuple[str | None, str]:
        """Its text as recorded, if that is to be had, and today."""
        path = (skill.path / "SKILL.md").resolve()
        then = self.recorded_bytes(next((name for name, file in self._files.items() if file.path == path), ""))
        return then and then.decode("utf-8-sig", "replace"), path.read_text("utf-8-sig", "replace")  # type: ignore[return-value]

    @contextlib.contextmanager
    def control(self) -> Iterator[Scenario]:
        """Today's scenario, with a copy of the recorded skill in place of today's."""
        scenario, marks = self._scenario, self._past.marks or {}
        roots = linked_roots(scenario) | installed_roots(scenario)
        outermost = [root for root in roots if root.rpartition("/")[0] not in roots]
        with contextlib.closing(TempFolder("control-")) as scratch:
            moved = {}
            for number, root in enumerate(outermost):
                if not any(name.startswith(f"{root}/") for name in marks):
                    continue  # It has been added since.
                moved[roots[root]] = folder = scratch.path.resolve() / str(number) / roots[root].name
                for name in (name for name in (*marks, *self._past.left_out) if name.startswith(f"{root}/")):
                    self._write(name, folder / name.removeprefix(f"{root}/").lstrip("/"))
                # Git keeps no empty folder, so those are the machine's, and a control has them too.
                for name in empty_folders(roots[root], scenario.withheld):
                    with contextlib.suppress(FileExistsError, NotADirectoryError):
                        (folder / name).mkdir(parents=True)
            for source, copy in moved.items() if scenario.keeps_links else ():
                restore_links(copy, source, scenario.withheld, scenario.linked, functools.partial(_moved, moved))
            recorded = structs.replace(scenario, requires=self._cassette.requires)
            if self._has_other_image:
                reference = self._cassette.image
                recorded = structs.replace(recorded, image=Image(reference=reference) if reference else None)
            yield _relocated(recorded, moved, keep_extras=False)

    @functools.cached_property
    def _has_other_image(self) -> bool:
        return self._cassette.image != image_mark(self._scenario)

    def _write(self, name: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if mark := (self._past.marks or {}).get(name):
            path.write_bytes(self.recorded_bytes(name) or b"")
            path.chmod(0o755 if mark.executable else 0o644)
        else:
            shutil.copy(self._files[name].path, path)

    @functools.cached_property
    def _files(self) -> Mapping[str, SkillFile]:
        return skill_files(self._scenario)

    @functools.cached_property
    def _marks(self) -> Marks:
        return marks_of(self._files)

    @functools.cached_property
    def _past(self) -> _Past:
        ignored = ignored_names(self._scenario, self._files)
        return self._from_store(ignored) if self._cassette.cassette_version > 1 else self._from_git(ignored)

    def _from_store(self, ignored: set[str]) -> _Past:
        store = SkillStore(self._project)
        marks, built = store.marks(self._cassette.skill), store.marks(self._cassette.skill_ignored) or {}
        left_out = frozenset(name for name in self._marks if name in ignored or name in built) - set(marks or ())
        today = {name: mark for name, mark in self._marks.items() if name not in left_out}
        marks = today if marks_digest(today) == self._cassette.skill else marks
        if marks is None:
            return _Past(
                gap="the recorded skill's files in cassettes/skill.files are missing or damaged. Commit that folder too"
            )
        rebuilt = next((name for name, mark in built.items() if self._marks.get(name, mark) != mark), None)
        gap = rebuilt and f"{rebuilt.partition('/')[2]} changed, and git ignores it, so it was not kept"
        return _Past(marks, store.read, left_out, gap)

    def _from_git(self, ignored: set[str]) -> _Past:
        """Version 1 has only a digest of the skills' distinct lines, which says nothing of a plugin's other files."""
        scenario, left_out = self._scenario, frozenset(ignored)
        for old in self._committed_versions():
            with contextlib.suppress(OSError, SandboxError):
                if _lines_digest(old) == self._cassette.skill_files:
                    files = skill_files(old)
                    marks = marks_of(files)
                    changed = (name for name, mark in marks.items() if self._marks.get(name) != mark)
                    kept = {marks[name].digest: files[name].path.read_bytes() for name in changed}
                    return _Past(marks, kept.get, left_out - set(marks))
        if _lines_digest(scenario) == self._cassette.skill_files and not (scenario.plugins or scenario.depends_on):
            return _Past(self._marks)
        return _Past(gap="the cassette is of version 1, and git's history here does not have the skill as recorded")

    def _committed_versions(self) -> Iterator[Scenario]:
        """The scenario with its skills as of the cassette's commit, and then as of the commits that changed them."""
        scenario, root = self._scenario, self._project.root
        folders, log = list(installed_roots(scenario).values()), ("--literal-pathspecs", "log", "--format=%H")
        with contextlib.suppress(GitError), contextlib.closing(TempFolder("recorded-")) as scratch:
            # The first commit of a shallow clone seems to have written every file.
            if scenario.depends_on or (
                scenario.plugins and git(root, "rev-parse", "--is-shallow-repository") == "true"
            ):
                return
            commits = git(root, *log, "-1", "--", str(self._cassette_file)).split()
            if not scenario.plugins:
                commits += git(root, *log, f"-{_MAX_COMMITS}", "--", *map(str, folders)).split()
            for commit in dict.fromkeys(commits):
                (scratch.path / commit).mkdir()
                copies = {folder: folder_at(commit, folder, scratch.path.resolve() / commit) for folder in folders}
                if all(copies.values()):
                    yield _relocated(scenario, {old: new for old, new in copies.items() if new}, keep_extras=True)


def image_mark(scenario: Scenario) -> str:
    """As a cassette keeps it. A set's skills are left out, since a control can build the recorded ones in."""
    if scenario.image is None:
        return ""
    skills = (skill.path for skill in scenario.skill_set)
    image = structs.replace(scenario.image, without=(*scenario.image.without, *skills))
    return image.reference if image.reference and not image.as_built else _BUILT + image.digest()


def _lines_digest(scenario: Scenario) -> str:
    return digest(sorted(skill_lines(scenario)))


def _moved(folders: Mapping[Path, Path], path: Path) -> Path:
    old = max((old for old in folders if path.is_relative_to(old)), key=lambda old: len(old.parts), default=None)
    return folders[old] / path.relative_to(old) if old else path


def _relocated(scenario: Scenario, folders: Mapping[Path, Path], *, keep_extras: bool) -> Scenario:
    moved = functools.partial(_moved, folders)

    def skill(item: Skill) -> Skill:
        is_copied = moved(item.path) != item.path and not keep_extras
        return structs.replace(item, path=moved(item.path), extras=() if is_copied else tuple(map(moved, item.extras)))

    withheld = (
        new / path.relative_to(old.resolve())
        for old, new in folders.items()
        for path in scenario.withheld
        if path.is_relative_to(old.resolve())
    )
    return structs.replace(
        scenario.with_set_moved(folders),
        skill=scenario.skill and skill(scenario.skill),
        rivals=tuple(map(skill, scenario.rivals)),
        plugins=tuple(structs.replace(plugin, path=moved(plugin.path)) for plugin in scenario.plugins),
        linked=tuple(map(moved, scenario.linked)),
        withheld=scenario.withheld.union(withheld),
    )
