"""The project: its root, its config file, and the layers from which each trial's settings are made."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, defstruct, field, structs

from skillprobe_runner.project.local_plugins import CONFIG_NAME, PluginFiles, find_config, plugin_files
from skillprobe_runner.project.registry import Registry
from skillprobe_schema import Settings
from skillprobe_schema.checks import Text
from skillprobe_schema.decoding import Decoder
from skillprobe_schema.documents import Node, read_document
from skillprobe_schema.options import Option
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.settings import CORE_OPTIONS, make_settings

STATE_FOLDER = ".skillprobe"
CASSETTE_FOLDER = "cassettes"


class _OwnKeys(Struct, frozen=True, kw_only=True):
    """skillprobe.config.json: where the scenarios are, and defaults for the flags of `run`."""

    schema: str = field(name="$schema", default="")
    """The JSON Schema that an editor checks this file against."""
    version: Literal[1] = 1
    """The version of this format."""
    scenarios: tuple[Text, ...] = ()
    """The test files, folders or globs of a command that is given no PATH, from this folder."""
    plugins: PluginFiles = ()


def config_type(options: Mapping[str, Option], scenario_keys: Any = dict[str, Any]) -> type[Struct]:
    """Return the type of a config file that may set these options. `defaults` is checked as each scenario loads."""
    for name in options.keys() & {*_OwnKeys.__struct_fields__, "defaults"}:
        raise InputError(f"the plugin `{options[name].plugin}` defines the option `{name}`, which the config file has")
    keys = [(name, item.annotation, None) for name, item in options.items()]
    keys += [("defaults", Annotated[scenario_keys, Meta(description="Keys that every scenario starts from.")], None)]
    return defstruct("Config", keys, bases=(_OwnKeys,), namespace={"__doc__": _OwnKeys.__doc__}, kw_only=True)


class Project(Struct, frozen=True):
    root: Path
    config: dict[str, Any] = {}
    scenario_paths: tuple[str, ...] = ()
    options: Mapping[str, Option] = field(default_factory=CORE_OPTIONS.copy)
    plugins: tuple[Path, ...] = ()
    """Its own Python files that are loaded as plugins."""

    @classmethod
    def find(cls, start: Path, registry: Registry | None = None) -> "Project":
        """The plugins say which keys the config may have. Without `registry`, they are loaded."""
        start = start.resolve()
        options, path = (registry or Registry(start=start)).options, find_config(start)
        if path is None:
            return cls(start, options=options)
        config = _read_config(path, options)
        values = {name: value for name, value in config.items() if name in options}
        return cls(path.parent, values, config.get("scenarios", ()), options, tuple(plugin_files(path).values()))

    def settings(self, flags: dict[str, Any], scenario: Scenario | None = None) -> Settings:
        """A flag beats the test file, which beats the config, which beats the file format's default."""
        own, defaults = (scenario.settings, scenario.defaults) if scenario else ({}, {})
        own = {"image": None, **own} if scenario and scenario.image else own
        return make_settings({**defaults, **self.config, **own, **flags}, self.options)

    def shown(self, path: Path) -> str:
        """A path from the project's root, spelt the same on every system."""
        try:
            return Path(os.path.relpath(path, self.root)).as_posix()
        except ValueError:  # Another drive.
            return path.as_posix()


def _read_config(path: Path, options: Mapping[str, Option]) -> dict[str, Any]:
    document = read_document(path)
    decoder = Decoder(str(path))
    config = decoder.fields(_without_negated_keys(document.root, options), config_type(options), CONFIG_NAME)
    if problems := document.problems + decoder.problems:
        raise InputError(*problems)
    for name in config.keys() & options.keys():
        config[name] = options[name].with_paths(config[name], lambda typed: path.parent / typed.replace("\\", "/"))
    return config


def _without_negated_keys(root: Node, options: Mapping[str, Option]) -> Node:
    """Read `"no_gateway": true`, which is how that flag is spelt in snake_case, as `"gateway": false`."""
    if not isinstance(root.value, dict):
        return root
    entries = {}
    for key, node in root.value.items():
        name = key.removeprefix("no_")
        if key not in options and name in options and node.value in ("true", "false"):
            entries[name] = structs.replace(node, value="false" if node.value == "true" else "true")
        else:
            entries[key] = node
    return Node(entries, root.line)
