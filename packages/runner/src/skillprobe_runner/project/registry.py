"""What the installed plugins provide. Built once for each invocation; hooks are called on the main thread."""

from collections.abc import Iterator
from functools import cached_property
from importlib.metadata import entry_points
from typing import Any, get_args

import pluggy

from skillprobe_schema import Check, Settings, Sink, hooks
from skillprobe_schema.agents import Agent
from skillprobe_schema.decoding import type_info
from skillprobe_schema.extensions import Loader
from skillprobe_schema.options import Option, Options, Scope, declared_options
from skillprobe_schema.problems import InputError, suggest
from skillprobe_schema.settings import CORE_OPTIONS

GROUP = "skillprobe"


class Registry:
    def __init__(self) -> None:
        self._manager = pluggy.PluginManager(GROUP)
        self._manager.add_hookspecs(hooks)
        for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
            try:
                self._manager.register(entry.load(), entry.name)
                self._manager.check_pending()
            except (Exception, SystemExit) as error:
                raise InputError(f"the plugin `{entry.name}` ({entry.value}) cannot be loaded: {error!r}") from None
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
        factory: hooks.SandboxFactory = self._manager.hook.skillprobe_sandbox()
        return factory

    def sinks(self, settings: Settings) -> list[tuple[str, Sink]]:
        return list(self.provided("skillprobe_sinks", settings=settings))

    def agent(self, name: str) -> Agent:
        if name not in self.agents:
            raise InputError(f"unknown agent `{name}`. {suggest(name, self.agents)}")
        return self.agents[name]

    def provided(self, hook: str, **arguments: Any) -> Iterator[tuple[str, Any]]:
        """Each thing that a hook yields, with the name of its plugin, so that a fault can be laid at its door."""
        for implementation in reversed(getattr(self._manager.hook, hook).get_hookimpls()):
            try:
                items = list(implementation.function(*(arguments[name] for name in implementation.argnames)) or ())
            except InputError:
                raise
            except (Exception, SystemExit) as error:
                raise InputError(f"the plugin `{implementation.plugin_name}` failed in {hook}: {error!r}") from None
            yield from ((implementation.plugin_name, item) for item in items)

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
