"""What the plugins provide. Built once for each invocation; hooks are called on the main thread."""

from collections.abc import Iterable
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from inspect import isfunction
from pathlib import Path
from typing import Any, get_args

import pluggy

from skillprobe_runner.project.hook_calls import NamedHook
from skillprobe_runner.project.local_plugins import find_config, load_plugin, plugin_files
from skillprobe_schema import Check, Image, ImageRunner, LinuxSystem, Settings, Sink, Unmeasured, hooks
from skillprobe_schema.agents import Agent
from skillprobe_schema.crashes import PLUGIN_NAME
from skillprobe_schema.decoding import type_info
from skillprobe_schema.extensions import Loader
from skillprobe_schema.options import Option, Options, Scope, declared_options
from skillprobe_schema.playing import UserPlayer
from skillprobe_schema.problems import InputError, suggest
from skillprobe_schema.settings import CORE_OPTIONS

GROUP = "skillprobe"


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """As in a conftest.py, a hook in a project's own file needs no decorator."""
        marked = super().parse_hookimpl_opts(plugin, name)
        is_hook = hasattr(plugin, PLUGIN_NAME) and name.startswith(f"{GROUP}_") and isfunction(getattr(plugin, name))
        return {} if marked is None and is_hook else marked


class Registry:
    def __init__(self, entries: Iterable[EntryPoint] | None = None, *, start: Path | None = None) -> None:
        """Load these plugins, or else all that are installed, and those of the project that holds `start`.

        With neither, it is the project of the current folder.
        """
        manager = _Manager(GROUP)
        manager.add_hookspecs(hooks)
        for entry in sorted(entry_points(group=GROUP) if entries is None else entries, key=lambda entry: entry.name):
            try:
                manager.register(entry.load(), entry.name)
                manager.check_pending()
            except (Exception, SystemExit) as error:
                raise InputError(f"the plugin `{entry.name}` ({entry.value}) cannot be loaded: {error!r}") from None
        start = start or (Path.cwd() if entries is None else None)
        for name, path in plugin_files(find_config(start.resolve()) if start else None).items():
            module = load_plugin(name, path)
            try:
                manager.register(module, name)
                manager.check_pending()
            except (pluggy.PluginValidationError, ValueError) as error:
                raise InputError(f"the plugin `{name}` cannot be loaded: {error}") from None
        self._hooks = {name: NamedHook(caller) for name, caller in vars(manager.hook).items()}
        self.checks: dict[str, type[Check]] = {}
        self.plugin_of_check: dict[str, str] = {}
        for plugin_name, check in self.provided("skillprobe_checks"):
            self._add_check(plugin_name, check)

    @cached_property
    def options(self) -> dict[str, Option]:
        """The core's and the plugins', by name."""
        options = dict(CORE_OPTIONS)
        for plugin, holder in self.provided("skillprobe_options"):
            for name, option in _options_in(holder, plugin).items():
                if name in options:
                    raise InputError(
                        f"the plugins `{options[name].plugin}` and `{plugin}` both define the option `{name}`"
                    )
                options[name] = option
        return options

    @cached_property
    def secret_variables(self) -> list[str]:
        return [name for _, name in self.provided("skillprobe_secrets")]

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return {agent.name: agent for _, agent in self.provided("skillprobe_agents")}

    @cached_property
    def loaders(self) -> list[Loader]:
        """Our own format comes last, and takes whatever no other claims."""
        return [loader for _, loader in self.provided("skillprobe_loaders")]

    @cached_property
    def make_workspace(self) -> hooks.SandboxFactory:
        factories: list[tuple[str, hooks.SandboxFactory]] = self.provided("skillprobe_sandbox")
        [(plugin, factory)] = factories
        if not callable(factory):
            raise InputError(
                f"the plugin `{plugin}` offers {factory!r}, which is not a function that makes a workspace"
            )
        return factory

    @cached_property
    def image_runner(self) -> ImageRunner:
        runners: list[tuple[str, ImageRunner]] = self.provided("skillprobe_image_runners")
        if not runners:
            raise InputError("no installed plugin runs a trial in an image")
        return runners[0][1]

    @cached_property
    def user_player(self) -> tuple[str, UserPlayer]:
        """With the name of its plugin."""
        players: list[tuple[str, UserPlayer]] = self.provided("skillprobe_user_players")
        if not players:
            raise InputError("a scenario has a `user`, and no plugin that plays one is installed")
        return players[0]

    def system_of(self, image: Image) -> LinuxSystem:
        """For use within a trial, where an image that cannot be had is `Unmeasured`."""
        try:
            return self.image_runner.prepare(image)
        except InputError as error:
            raise Unmeasured("unsupported", error.problems[0].message) from None

    def sinks(self, settings: Settings) -> list[tuple[str, Sink]]:
        return self.provided("skillprobe_sinks", settings=settings)

    def agent(self, name: str) -> Agent:
        if name not in self.agents:
            raise InputError(f"unknown agent `{name}`. {suggest(name, self.agents)}")
        return self.agents[name]

    def provided(self, hook: str, **arguments: Any) -> list[tuple[str, Any]]:
        """Return each thing that a hook gives, with the name of its plugin, so that errors can name the plugin."""
        return self._hooks[hook](**arguments)

    def _add_check(self, plugin: str, check: Any) -> None:
        if not (isinstance(check, type) and issubclass(check, Check) and isinstance(getattr(check, "type", 0), str)):
            raise InputError(f"the plugin `{plugin}` offers {check!r}, which is not a `Check` class with a `type`")
        try:
            type_info(check)
        except (NameError, TypeError) as error:
            raise InputError(f"the plugin `{plugin}` gives `{check.type}` an unusable field: {error}") from None
        if check.type in self.checks:
            first = self.plugin_of_check[check.type]
            raise InputError(f"the plugins `{first}` and `{plugin}` both define the assertion `{check.type}`")
        self.checks[check.type], self.plugin_of_check[check.type] = check, plugin


def _options_in(holder: Any, plugin: str) -> dict[str, Option]:
    if not (isinstance(holder, type) and issubclass(holder, Options)):
        raise InputError(f"the plugin `{plugin}` offers {holder!r}, which is not an `Options` class")
    try:
        type_info(holder)
        options = declared_options(holder, plugin)
    except (NameError, TypeError, ValueError) as error:
        raise InputError(f"the plugin `{plugin}` has an option with no default or an unusable type: {error}") from None
    for name in holder.__struct_fields__:
        if name not in options or options[name].scope not in get_args(Scope):
            scopes = ", ".join(get_args(Scope))
            raise InputError(f"the plugin `{plugin}` must describe `{name}` with `option` and a scope: {scopes}")
    return options
