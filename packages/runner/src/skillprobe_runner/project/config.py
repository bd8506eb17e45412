"""The project: its root, its config file, and the layers from which each trial's settings are made."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field, structs

from skillprobe_schema import Settings
from skillprobe_schema.checks import Text
from skillprobe_schema.decoding import Decoder
from skillprobe_schema.documents import Node, read_document
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.settings import option_details

CONFIG_NAME = "skillprobe.config.json"
STATE_FOLDER = ".skillprobe"
CASSETTE_FOLDER = "cassettes"


class Config(Settings, frozen=True, kw_only=True):
    """skillprobe.config.json: where the scenarios are, and defaults for the flags of `run`."""

    schema: str = field(name="$schema", default="")
    version: Annotated[Literal[1], Meta(description="The version of this format.")] = 1
    scenarios: Annotated[tuple[Text, ...], Meta(description="Files, folders or globs, from this folder.")] = ()


class Project(Struct, frozen=True):
    root: Path
    config: dict[str, Any] = {}
    scenario_paths: tuple[str, ...] = ()

    @classmethod
    def find(cls, start: Path) -> "Project":
        start = start.resolve()
        root = next((folder for folder in (start, *start.parents) if os.path.lexists(folder / CONFIG_NAME)), None)
        if root is None:
            return cls(start)
        config = _read_config(root / CONFIG_NAME)
        paths = config.get("scenarios", ())
        return cls(root, {name: value for name, value in config.items() if name in Settings.__struct_fields__}, paths)

    def settings(self, flags: dict[str, Any], scenario: Scenario | None = None) -> Settings:
        """A flag beats the test file, which beats the config, which beats the file format's default."""
        own, defaults = (scenario.settings, scenario.defaults) if scenario else ({}, {})
        return Settings(**{**defaults, **self.config, **own, **flags})

    def shown(self, path: Path) -> str:
        """A path from the project's root, spelt the same on every system."""
        try:
            return Path(os.path.relpath(path, self.root)).as_posix()
        except ValueError:  # Another drive.
            return path.as_posix()


def _read_config(path: Path) -> dict[str, Any]:
    document = read_document(path)
    decoder = Decoder(str(path))
    config = decoder.fields(_without_negated_keys(document.root), Config, CONFIG_NAME)
    if problems := document.problems + decoder.problems:
        raise InputError(*problems)
    for option in structs.fields(Settings):
        if config.get(option.name) and option_details(option.name).get("is_path"):
            config[option.name] = str(path.parent / config[option.name].replace("\\", "/"))
    return config


def _without_negated_keys(root: Node) -> Node:
    """Read `"no_gateway": true`, which is how that flag is spelt in snake_case, as `"gateway": false`."""
    if not isinstance(root.value, dict):
        return root
    entries = {}
    for key, node in root.value.items():
        name = key.removeprefix("no_")
        if name != key and name in Settings.__struct_fields__ and node.value in ("true", "false"):
            entries[name] = structs.replace(node, value="false" if node.value == "true" else "true")
        else:
            entries[key] = node
    return Node(entries, root.line)
