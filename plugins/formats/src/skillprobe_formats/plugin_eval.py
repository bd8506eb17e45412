"""`claude plugin eval` cases: a folder with `case.yaml`, `prompt.md` or both, and perhaps `graders/*.md`."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, ClassVar, TypeVar

from msgspec import Meta, structs

from skillprobe_formats.grader_entries import UnsupportedError, grades_mock_calls, read_grader
from skillprobe_formats.markdown import read_markdown
from skillprobe_formats.mocks import Mocks
from skillprobe_formats.options import FormatOptions
from skillprobe_formats.reading import ForeignEntry, Reader, inside, items_of, keys_of
from skillprobe_formats.scaffolds import Scaffold
from skillprobe_runner.checks import Text
from skillprobe_runner.collect import (
    PLUGIN_MANIFEST,
    Argument,
    has_key,
    is_skill,
    nearest_skill,
    read_plugin,
    sole_skill,
)
from skillprobe_runner.project import Positive, Seconds
from skillprobe_schema import (
    Check,
    Document,
    Fixture,
    LoadContext,
    Loader,
    Node,
    Plugin,
    Scenario,
    Scoring,
    Skill,
    Stubs,
)

E = TypeVar("E", bound=ForeignEntry)

CASE_FILE, PROMPT_FILE = "case.yaml", "prompt.md"
_DEFAULTS = {"repeat": 3, "max_turns": 10, "timeout": 300}
_OWN_PARTS = (CASE_FILE, PROMPT_FILE, "graders", "mocks")


def _eval_variable(name: str) -> str:
    if not re.fullmatch(r"EVAL_[A-Z0-9_]*", name):
        raise ValueError(f"`{name}` must be in capitals and start with `EVAL_`")
    return name


class Case(ForeignEntry):
    """`prompt.md` gives these side by side, and `case.yaml` gives some of them under `execution`."""

    others: ClassVar[Collection[str]] = ("schema_version", "description", "expected_outcome")
    name: Text | None = None
    tags: tuple[Text, ...] | None = None
    plugins: tuple[Text, ...] | None = None
    runs: Annotated[int, Meta(ge=1, le=50)] | None = None
    prompt: str | None = None
    model: Text | None = None
    max_turns: Positive | None = None
    timeout_seconds: Seconds | None = None
    allowed_tools: tuple[Text, ...] | None = None
    append_system_prompt: str | None = None
    env: dict[Annotated[str, Meta(extra={"validate": _eval_variable})], Argument] | None = None


class MainFile(Case):
    others = (*Case.others, "execution", "context", "graders")


class CaseContext(ForeignEntry):
    scaffold_script: Text | None = None
    history_file: Text | None = None
    add_dirs: tuple[Text, ...] = ()


class PluginEvalLoader(Loader):
    format = "plugin-eval"
    file_patterns = (PROMPT_FILE,)
    ignored_files = ("aggregate-result.json",)
    suite_folders = ("evals",)
    case_files = (CASE_FILE, PROMPT_FILE)

    def read(self, path: Path) -> Document:
        return read_markdown(path)[0]

    def resembles(self, path: Path, text: str) -> bool:
        has_graders = path.name in self.case_files and path.with_name("graders").is_dir()
        return has_graders or has_key(text, in_yaml="graders", in_json="graders")

    def recognises(self, document: Document) -> bool:
        path, keys = document.path, keys_of(document.root)
        if path.name not in (CASE_FILE, PROMPT_FILE) or "assert" in keys:
            return False
        has_parts = path.with_name("graders").is_dir() or (path.name == CASE_FILE and _beside(path, PROMPT_FILE))
        return has_parts or bool(keys & {"graders", "execution", "max_turns", "allowed_tools", "timeout_seconds"})

    def load(self, document: Document, context: LoadContext) -> list[Scenario]:
        reader = Reader(document, context)
        return reader.all_or_none([_Builder(reader).build()])


class _Builder:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._root, self._folder = reader, reader.root, reader.path.parent
        self._skip_reasons: list[str] = []

    def build(self) -> Scenario | None:
        case, graders, (fixture, first_fixture) = self._case(), list(self._graders()), self._fixtures()
        skill, plugins = self._subject(case)
        stubs = self._mocks(plugins, [check for check, _ in graders])
        skip = "; ".join(dict.fromkeys(self._skip_reasons)) or None
        if skip:
            self._reader.warn(self._root, f"the case is skipped: {skip}")
        own = {"repeat": case.runs, "max_turns": case.max_turns, "timeout": case.timeout_seconds}
        return Scenario(
            name=case.name or self._folder.name,
            source=self._reader.path,
            made_from=(self._folder, *(folder / "mocks" for folder in (self._folder.parent, *self._suite_folders()))),
            format=PluginEvalLoader.format,
            tags=case.tags or (),
            skip=skip,
            skill=skill,
            plugins=plugins,
            withheld=self._withheld(skill, plugins),
            fixture=fixture,
            first_fixture=first_fixture,
            stubs=stubs,
            env=case.env or {},
            allow_tools=case.allowed_tools or (),
            prompt=case.prompt or "",
            system_prompt=case.append_system_prompt or "",
            checks=tuple(check for check, _ in graders),
            scoring=tuple(scoring for _, scoring in graders),
            settings={k: v for k, v in {**own, "model": case.model and (case.model,)}.items() if v is not None},
            defaults=_DEFAULTS,
        )

    def _case(self) -> Case:
        """`prompt.md` wins over `case.yaml`."""
        layers = [self._reader.entry(self._root, MainFile, "the case"), self._section("execution", Case)]
        if _beside(self._reader.path, PROMPT_FILE):
            reader, body = self._markdown(self._folder / PROMPT_FILE)
            front = layers[0] if reader.path == self._reader.path else reader.entry(reader.root, Case, "the case")
            layers += [front, Case(prompt=body or None)]
        given = [item for layer in layers if layer for item in structs.asdict(layer).items() if item[1] is not None]
        case = Case(**dict(given))
        if all(layers) and not (case.prompt or "").strip():
            self._reader.error(self._root, "the case needs a prompt: the body of `prompt.md`, or `execution.prompt`")
        return case

    def _graders(self) -> Iterator[tuple[Check, Scoring]]:
        listed = self._root.get("graders")
        if listed and not listed.is_null and not isinstance(listed.value, list):
            self._reader.error(listed, "`graders` must be a list")
        sources: list[tuple[Reader, Node, str, str | None]] = [(self._reader, n, "", None) for n in items_of(listed)]
        for file in sorted(self._folder.glob("graders/[!.]*.md")):
            reader, body = self._markdown(file)
            sources.append((reader, reader.root, body, file.stem))
        if not sources:
            self._reader.error(self._root, "the case needs a grader, in `graders/*.md` or under `graders` in case.yaml")
        for source in sources:
            try:
                yield from read_grader(*source)
            except UnsupportedError as error:
                self._skip_reasons.append(str(error))

    def _mocks(self, plugins: tuple[Plugin, ...], checks: list[Check]) -> Stubs:
        try:
            stubs = Mocks(self._reader, self._markdown).read(self._suite_folders(), plugins)
        except UnsupportedError as error:
            self._skip_reasons.append(str(error))
            return Stubs()
        if not stubs and any(map(grades_mock_calls, checks)):
            self._skip_reasons.append("it grades `mock_calls`, but has no mocks that could be called")
        return stubs

    def _fixtures(self) -> tuple[Fixture, Fixture | None]:
        """Today's, and that of release 0.1.0 if it differs."""
        context = self._section("context", CaseContext) or CaseContext()
        if context.history_file:
            self._skip_reasons.append("`history_file` is not supported")
        folders = [found for typed in context.add_dirs if (found := self._own_path(typed, "add_dirs"))]
        copies = [(path, f"ws:{path.relative_to(self._folder).as_posix()}") for path in folders]
        script = self._own_path(context.scaffold_script, "scaffold_script") if context.scaffold_script else None
        if script is None:
            return Fixture(tuple(copies)), None
        if not FormatOptions.of(self._reader.context.settings).scaffold:
            self._skip_reasons.append("its `scaffold_script` runs only with --scaffold")
        scaffold = Scaffold(script, self._folder, (CASE_FILE, PROMPT_FILE), _OWN_PARTS)
        return scaffold.within_suite(copies, self._suite_folders()[-1]), scaffold.within_case(copies)

    def _subject(self, case: Case) -> tuple[Skill | None, tuple[Plugin, ...]]:
        reader, chosen = self._reader, self._reader.context.skill
        named = (reader.locator.plugin(typed, self._root.line) for typed in case.plugins or ())
        plugins = tuple(plugin for plugin in named if plugin) if case.plugins else self._enclosing_plugin()
        brought = [skill for plugin in plugins for skill in plugin.skills]
        if skill := self._own_skill():
            if own := next((item for item in brought if item.path.samefile(skill.path)), None):
                return own, plugins
            if chosen or not plugins:
                return skill, ()
        if not plugins and not case.plugins:
            reader.error(self._root, "no plugin or skill encloses the case. Give `--skill PATH`, or list `plugins`.")
        return sole_skill(plugins), plugins

    def _own_skill(self) -> Skill | None:
        return self._reader.context.skill or nearest_skill(self._reader.path, self._reader.context.root)

    def _enclosing_plugin(self) -> tuple[Plugin, ...]:
        """The manifest is optional: `skills/` beside the suite's folder marks a plugin too."""
        suite = self._suite_folders()[-1]
        for folder in self._folder.parents:
            is_bare_plugin = folder == suite.parent and not is_skill(folder) and any(folder.glob("skills/*/SKILL.md"))
            if is_bare_plugin or (folder / PLUGIN_MANIFEST).is_file():
                return (read_plugin(folder, self._reader.context.root, self._own_skill()),)
        return ()

    def _suite_folders(self) -> list[Path]:
        """Return the folders from the case's own up to the one that holds all the cases."""
        folders = [self._folder]
        for folder in self._folder.parents:
            if is_skill(folder) or os.path.exists(folder / PLUGIN_MANIFEST) or folders[-1].name == "evals":
                return folders
            folders.append(folder)
        return folders[:2]

    def _withheld(self, skill: Skill | None, plugins: tuple[Plugin, ...]) -> frozenset[Path]:
        installed = [item.path.resolve() for item in (skill, *plugins) if item]
        folders = [folder.resolve() for folder in self._suite_folders()]
        free = [folder for folder in folders if not any(path.is_relative_to(folder) for path in installed)]
        return frozenset([*free, *(folders[0] / name for name in _OWN_PARTS)])

    def _section(self, key: str, target: type[E]) -> E | None:
        return self._reader.entry(self._root.get(key) or Node({}, 1), target, f"`{key}`")

    def _own_path(self, typed: str, key: str) -> Path | None:
        path = inside(self._folder, typed)
        if path is None or path == self._folder:
            self._reader.error(self._root.get("context") or self._root, f"`{key}`: `{typed}` is not in {self._folder}")
            return None
        return path

    def _markdown(self, file: Path) -> tuple[Reader, str]:
        document, body = read_markdown(file)
        self._reader.context.problems += document.problems
        return Reader(document, self._reader.context), body


def _beside(path: Path, name: str) -> bool:
    return os.path.isfile(path.with_name(name))
