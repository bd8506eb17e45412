"""Build a scenario from a file in our own format."""

import difflib
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillprobe_runner.checks import StubPattern, single_checks
from skillprobe_runner.collect.defaults import DEFAULTS_NAMES, TEST_FOLDERS, Defaults, defaults_in
from skillprobe_runner.collect.dependencies import find_dependencies
from skillprobe_runner.collect.formats import YAML, has_key
from skillprobe_runner.collect.locations import Locator, is_skill, line_of, nearest_skill
from skillprobe_runner.collect.merging import merged
from skillprobe_runner.collect.plugins import sole_skill
from skillprobe_runner.collect.rivals import find_rivals, rival_globs
from skillprobe_runner.collect.scenario_file import FixtureEntry, ScenarioFile, TurnEntry, key_meant
from skillprobe_runner.collect.search_context import once_a_search
from skillprobe_runner.collect.stub_entries import StubsEntry
from skillprobe_schema import paths
from skillprobe_schema.checks import Text
from skillprobe_schema.decoding import Decoder, type_info
from skillprobe_schema.documents import Document, Node
from skillprobe_schema.extensions import LoadContext, Loader
from skillprobe_schema.scenario import Fixture, Persona, Scenario, Scoring
from skillprobe_schema.settings import Settings
from skillprobe_schema.skills import Plugin, Skill

_KEYS = type_info(ScenarioFile)
_TELLING_KEYS = ("prompt", "assert", "assertions", "skill", "fixture", "script", "turns")
_KEY_ANYWHERE = re.compile(
    r"""(?:^|[{,])[ \t\ufeff\xa0-]*["']?(skill|prompt|turns|assert|fixture|each) ?["']?:""", re.M
)


class ScenarioLoader(Loader):
    format = "skillprobe"
    ignored_files = DEFAULTS_NAMES

    def resembles(self, path: Path, text: str) -> bool:
        keys = set(_KEY_ANYWHERE.findall(text)) if path.suffix.lower() != ".json" else set()
        is_telling = len(keys) > 1 and not keys.isdisjoint(("skill", "turns", "assert", "each"))
        return is_telling or has_key(text, in_yaml=r"prompt|assert\w*|max_turns|turns", in_json="prompt")

    def recognises(self, document: Document) -> bool:
        """Misspelt keys count too, so that a typo gives an error rather than one scenario fewer."""
        keys = {key for node in (document.root, *_entries(document.root)) for key in _keys(node)}
        return "assert" in keys or _telling(keys) >= 2

    def load(self, document: Document, context: LoadContext) -> list[Scenario]:
        decoder, root = Decoder(str(document.path), context.checks), document.root
        defaults = once_a_search(context, defaults_in, document.path.parent, context.root)
        context.problems += defaults.problems
        scenarios = []
        if root.is_null:
            decoder.error(1, "the file is empty. A scenario needs `skill`, `prompt` and `assert`.")
        elif isinstance(root.value, list):
            other = "Its items are not the cases of another tool's format either. Put several scenarios under `each`."
            decoder.error(root.line, f"a file holds one scenario, as a mapping, but this holds a list. {other}")
        elif not any(problem.severity == "error" for problem in defaults.problems):
            for name, layers in _scenarios_in(document, decoder):
                own = Decoder(str(document.path), context.checks)
                keys = functools.reduce(lambda under, over: merged(under, over, _KEYS), [*defaults.layers, *layers])
                scenarios.append(_Builder(Document(document.path, keys, []), own, context.root).build(name, defaults))
                decoder.problems += own.problems
        context.problems += dict.fromkeys(decoder.problems)
        is_sound = not any(problem.severity == "error" for problem in decoder.problems)
        return [scenario for scenario in scenarios if scenario and is_sound]


def leans_on_shared_keys(document: Document, root: Path) -> bool:
    """Say whether a file is a scenario of ours, though its top-level keys alone may be too few to tell."""
    path, typed = document.path, _keys(document.root)
    if path.suffix.lower() not in YAML or not typed or "assert" in typed or not all(map(key_meant, typed)):
        return False
    defaults = defaults_in(path.parent, root)
    keys = {key_meant(key) for key in typed.union(*map(_keys, _entries(document.root)))}
    if keys.union(defaults.keys).isdisjoint(("assert", "turns")):
        return False
    if "each" in keys or any(file.parent == path.parent for file in defaults.files):
        return keys != {"name"}
    # A skill may keep prompts of its own in YAML.
    place = next((up for up in path.parents if up.name in (*TEST_FOLDERS, "evals") or is_skill(up)), None)
    return not (place and is_skill(place)) and not keys.isdisjoint((*_TELLING_KEYS, "stubs", "answers", "rivals"))


def _keys(node: Node) -> set[str]:
    return set(node.value) if isinstance(node.value, dict) else set()


def _telling(keys: set[str]) -> int:
    return sum(bool(difflib.get_close_matches(key, _TELLING_KEYS, n=1, cutoff=0.8)) for key in keys)


def _entries(root: Node) -> list[Node]:
    each = root.get("each")
    return [] if each is None or each.is_null else each.value if isinstance(each.value, list) else [each]


def _scenarios_in(document: Document, decoder: Decoder) -> Iterator[tuple[str, list[Node]]]:
    """Each scenario's name if it gives none, and the file's own layers of its keys."""
    root, entries = document.root, _entries(document.root)
    if not isinstance(root.value, dict) or "each" not in root.value:
        yield document.path.stem, [root]
        return
    shared = Node({key: node for key, node in root.value.items() if key not in ("each", "name")}, root.line)
    stem = decoder.decode(root.value["name"], Text, "name") if "name" in root.value else document.path.stem
    if not entries:
        decoder.error(line_of(root, "each"), "`each` is empty: give at least one scenario")
    elif "assert" in root.value and all(entry.get("assert") for entry in entries):
        message = "every scenario under `each` has its own `assert`, which replaces this one, so it checks nothing"
        decoder.warn(line_of(root, "assert"), message)
    for number, entry in enumerate(entries, 1):
        if isinstance(entry.value, dict):
            yield f"{stem}-{number}", [shared, entry]
        else:
            decoder.error(entry.line, "an item of `each` is a mapping of a scenario's keys, as in `- prompt: Sum it.`")


class _Builder:
    """Works from the keys that decoded, so that a wrong path is reported along with a misspelt key."""

    def __init__(self, document: Document, decoder: Decoder, root: Path) -> None:
        self._document, self._decoder = document, decoder
        self._locator = Locator(document.path.parent, root, decoder)
        decoder.locate = self._locator.fixture
        self._given: dict[str, Any] = decoder.fields(document.root, ScenarioFile, "the scenario")
        if "each" in self._given:
            decoder.error(self._line("each"), "an item of `each` cannot have an `each` of its own")

    def build(self, name: str, defaults: Defaults) -> Scenario | None:
        (skill, plugins), root = self._subject(), self._document.root
        rivals = find_rivals(self._given.get("rivals", ()), skill, root, self._locator, plugins)
        fixture = find_fixture(self._given.get("fixture") or FixtureEntry(), root, self._locator)
        line = self._line("depends_on")
        depends_on = find_dependencies(
            self._given.get("depends_on", ()), self._locator.bases(line), self._decoder, line
        )
        entry = self._given.get("image")
        image = entry and entry.build(self._locator, self._line("image", "dockerfile"))
        self._check_stub_names()
        self._require_prompt_and_checks()
        if any(problem.severity == "error" for problem in self._decoder.problems):
            return None
        file = ScenarioFile(**self._given)
        turns = [*([TurnEntry(file.prompt)] if file.prompt else []), *file.turns]
        of_turns = [(check, Scoring(turn=number)) for number, turn in enumerate(turns, 1) for check in turn.checks]
        checks = [*of_turns, *((check, Scoring()) for check in file.checks)]
        own = {"max_turns": file.max_turns, "timeout": file.timeout, "min_pass_rate": file.min_pass_rate}
        played: dict[str, Any] = {}
        if file.user:
            played = {"user": Persona(file.user.goal, file.user.knows), "max_replies": file.user.max_replies}
        return Scenario(
            name=file.name or name,
            source=self._document.path,
            made_from=(*defaults.files, *defaults.absent),
            line=self._document.root.line,
            kind=file.kind,
            tags=file.tags,
            skip="it is marked `skip`" if file.skip is True else file.skip or None,
            skill=skill,
            rivals=rivals,
            rival_globs=rival_globs(file.rivals, root, self._locator),
            plugins=plugins,
            plugin_role="named" if file.skill and skill and skill.plugin else "subject",
            withhold=file.withhold,
            withheld=frozenset(path.resolve() for path in defaults.files),
            depends_on=depends_on,
            requires=file.requires.build(),
            image=image,
            fixture=fixture,
            stubs=file.stubs.build(),
            env=file.env,
            pass_env=file.pass_env,
            allow_tools=file.tools.allow,
            deny_tools=file.tools.deny,
            network=file.network,
            background_wait=file.background_wait,
            prompt=turns[0].prompt,
            follow_ups=tuple(turn.prompt for turn in turns[1:]),
            answers=file.answers,
            **played,
            checks=tuple(check for check, _ in checks),
            scoring=tuple(scoring for _, scoring in checks) if of_turns else (),
            defaults=_limits_for(len(turns) + (file.user.max_replies if file.user else 0)),
            prompt_without_skill=file.prompt_without_skill,
            script=file.script,
            replay_ignore=file.replay.ignore,
            replay_controls=file.replay.controls,
            settings={k: v for k, v in {**own, "model": file.model and (file.model,)}.items() if v is not None},
        )

    def _check_stub_names(self) -> None:
        if self._document.root.get("stubs") and "stubs" not in self._given:
            return
        names = self._given.get("stubs", StubsEntry()).build().names
        of_turns = (check for turn in self._given.get("turns", ()) for check in turn.checks)
        for check in single_checks((*of_turns, *self._given.get("checks", ()))):
            if isinstance(check, StubPattern) and (mistake := check.mistake(names)):
                self._decoder.error(self._line("assert"), f"`{check.type}`: {mistake}")

    def _require_prompt_and_checks(self) -> None:
        root, turns = self._document.root, self._given.get("turns")
        if not isinstance(root.value, dict) or (turns is None and "turns" in root.value):
            return
        reported = self._decoder.reported_keys
        for key, in_turns in (("prompt", turns), ("assert", any(turn.checks for turn in turns or ()))):
            if not (key in root.value or in_turns or key in reported or "turns" in reported):
                self._decoder.error(root.line, f"`the scenario` needs the key `{key}`")

    def _subject(self) -> tuple[Skill | None, tuple[Plugin, ...]]:
        entry, typed = self._given.get("skill"), self._given.get("plugin")
        skill = self._locator.skill(entry.path, entry.name, self._line("skill", "path")) if entry else None
        plugin = self._locator.plugin(typed, self._line("plugin"), skill) if typed else None
        if plugin is None:
            return skill if entry or self._document.root.get("plugin") else self._nearest_skill(), ()
        if not entry:
            return sole_skill([plugin]), (plugin,)
        return next((own for own in plugin.skills if skill and own.path.samefile(skill.path)), skill), (plugin,)

    def _nearest_skill(self) -> Skill | None:
        skill = nearest_skill(self._document.path, self._locator.root)
        is_reported = "skill" in self._decoder.reported_keys
        if skill is None and not is_reported and isinstance(self._document.root.value, dict):
            self._decoder.error(self._line("skill"), "the scenario needs `skill: {path: FOLDER}`")
        return skill

    def _line(self, *keys: str) -> int:
        return line_of(self._document.root, *keys)


def _limits_for(turns: int) -> dict[str, Any]:
    """The limits cover the whole conversation, so by default they grow with it."""
    usual = Settings()
    limits = {"max_turns": usual.max_turns, "timeout": usual.timeout}
    return {name: limit * turns for name, limit in limits.items() if limit and turns > 1}


def find_fixture(entry: FixtureEntry, holder: Node, locator: Locator) -> Fixture:
    """`holder` is the mapping that has the key `fixture`."""
    copies = []
    for copy in entry.copy:
        if source := locator.fixture(copy.source, line_of(holder, "fixture", "copy")):
            into_root = source.is_file() and not paths.split(copy.to)[1]
            copies.append((source, copy.to + source.name if into_root else copy.to))
    folders = {folder for path in entry.files for folder in paths.lineage(path)[:-1]} | {"ws:", "home:"}
    for path in folders & entry.files.keys():
        locator.decoder.error(line_of(holder, "fixture", "files"), f"`{path}` is a folder, so it cannot also be a file")
    ports = [service.port for service in entry.services]
    for port in sorted({port for port in ports if ports.count(port) > 1}):
        locator.decoder.error(line_of(holder, "fixture", "services"), f"two services have the port {port}")
    return Fixture(tuple(copies), entry.files, entry.git, entry.setup, tuple(item.build() for item in entry.services))
