"""The keys that a scenario starts from: the config's `defaults`, then each `defaults.yaml` on the way down to it."""

import functools
import os
import re
from pathlib import Path

from msgspec import Struct

from skillprobe_runner.collect.locations import is_skill
from skillprobe_runner.collect.scenario_file import SCENARIO_KEYS, key_meant
from skillprobe_runner.project import CONFIG_NAME
from skillprobe_schema.documents import Document, Line, Node, parse_json_document, parse_yaml_document, read_text
from skillprobe_schema.problems import InputError, Problem

DEFAULTS_NAMES = ("defaults.yaml", "defaults.yml")
TEST_FOLDERS = ("scenarios", "tests")

_ONLY_OURS = {"assert", "fixture", "rivals", "stubs", "skill", "pass_env", "min_pass_rate"}
_NOT_SHARED = {
    "name": "scenarios cannot share a `name`. If this file is a scenario, rename the file.",
    "each": "`each` belongs in a scenario's own file",
}
_TOP_LEVEL_KEY = re.compile(r"^([\w-]+):", re.MULTILINE)


class Defaults(Struct):
    layers: list[Node] = []
    """The nearest comes last. Their lines name their files."""
    files: list[Path] = []
    """The `defaults.yaml` files among them."""
    absent: list[Path] = []
    """Where one would count, if it were there."""
    problems: list[Problem] = []

    @property
    def keys(self) -> set[str]:
        return {key for layer in self.layers if isinstance(layer.value, dict) for key in layer.value}


def defaults_in(test_folder: Path, root: Path, is_foreign: bool = False) -> Defaults:
    """Beside another tool's test, a `defaults.yaml` may be that tool's, so only its keys can tell."""
    found, config = Defaults(), root / CONFIG_NAME
    has_config = os.path.isfile(config)
    if has_config and (node := _parsed(config, read_text(config)).root.get("defaults")):
        _add(found, node, config)
    is_among_tests, folders = False, _folders_down_to(test_folder, root, has_config=has_config)
    for folder in folders:
        is_beside = folder is folders[-1] and folder != root
        is_among_tests = (is_among_tests or is_beside or folder.name in TEST_FOLDERS) and not is_skill(folder)
        for path in (folder / name for name in DEFAULTS_NAMES):
            if not os.path.lexists(path):
                found.absent.append(path)
            elif (is_among_tests and not is_foreign) or _holds_scenario_keys(path, found.problems):
                _add_file(found, path)
    return found


def _folders_down_to(folder: Path, root: Path, *, has_config: bool) -> list[Path]:
    """With no config the root is the current folder, and what a scenario means must not depend on that."""
    lineage = [folder, *folder.parents]
    tops = [lineage.index(root)] if root in lineage else []
    if not (tops and has_config):
        top = next((at for at, up in enumerate(lineage) if os.path.lexists(f"{up}/.git")), None)
        tests = next((at for at, up in enumerate(lineage) if up.name in TEST_FOLDERS), 0)
        tops.append(tests if top is None else top)
    return lineage[max(tops) :: -1]


def _holds_scenario_keys(path: Path, problems: list[Problem]) -> bool:
    """Away from the tests, a file of this name may be the skill's own, or another tool's."""
    try:
        text = read_text(path)
    except InputError:
        return not os.access(path, os.R_OK)  # What cannot be looked at is reported.
    try:
        root = _parsed(path, text).root
        keys = set(root.value) if isinstance(root.value, dict) else set()
    except InputError:
        keys = set(_TOP_LEVEL_KEY.findall(text))
    others = {key for key in keys if not key_meant(key)}
    if keys & _ONLY_OURS or (keys and not others and "name" not in keys):
        return True
    if keys & SCENARIO_KEYS - {"name", "version", "description"} and others:
        message = f"no scenario starts from this file, since `{min(others)}` is not a scenario's key"
        problems.append(Problem(severity="warning", file=str(path), message=message))
    return False


def _add_file(found: Defaults, path: Path) -> None:
    if found.files and found.files[-1].parent == path.parent:
        found.problems.append(Problem(file=str(path), message=f"{found.files[-1].name} is beside it. Keep one."))
    found.files.append(path)
    try:
        document = _parsed(path, read_text(path))
    except InputError as error:
        found.problems += error.problems
        return
    found.problems += document.problems
    _add(found, document.root, path)


def _add(found: Defaults, node: Node, path: Path) -> None:
    if isinstance(node.value, dict):
        for key in node.value.keys() & _NOT_SHARED:
            line = node.value[key].key_line or node.line
            found.problems.append(Problem(file=str(path), line=int(line), message=_NOT_SHARED[key]))
        found.layers.append(node)
    elif not node.is_null:
        message = "defaults must be a mapping of a scenario's keys to their values"
        found.problems.append(Problem(file=str(path), line=int(node.line), message=message))


@functools.lru_cache(maxsize=64)
def _parsed(path: Path, text: str) -> Document:
    document = (parse_json_document if path.suffix == ".json" else parse_yaml_document)(text, path)
    return Document(path, _naming_its_file(document.root, path), document.problems)


def _naming_its_file(node: Node, path: Path) -> Node:
    value = node.value
    if isinstance(value, list):
        value = [_naming_its_file(item, path) for item in value]
    elif isinstance(value, dict):
        value = {key: _naming_its_file(item, path) for key, item in value.items()}
    return Node(value, Line(node.line, path), node.quoted, node.key_line and Line(node.key_line, path))
