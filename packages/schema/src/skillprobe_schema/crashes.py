"""What to catch around a call into a plugin, and how to name the plugin that crashed."""

import traceback

# A plugin that calls `sys.exit(0)` must not end the run as if all had passed.
CRASHES = (Exception, SystemExit)

PLUGIN_NAME = "__skillprobe_plugin__"
"""The global under which a plugin with no entry point keeps its name."""

_CORE_PACKAGE = "skillprobe_runner"


def plugins_in(error: BaseException) -> list[str]:
    """Return the plugins whose code is on the error's traceback, outermost first."""
    from importlib.metadata import entry_points

    plugins = {entry.module.partition(".")[0]: entry.name for entry in entry_points(group="skillprobe")}
    plugins.pop(_CORE_PACKAGE, None)
    modules = (frame.f_globals for frame, _ in traceback.walk_tb(error.__traceback__))
    names = (module.get(PLUGIN_NAME) or plugins.get(module.get("__name__", "").partition(".")[0]) for module in modules)
    return [name for name in names if name]


def describe_crash(error: BaseException, called: str | None = None) -> str:
    """Return the error as text, with the name of the plugin that raised it, else of the one that was called."""
    plugin = [called, *plugins_in(error)][-1]
    return f"the plugin `{plugin}` raised {error!r}" if plugin else repr(error)
