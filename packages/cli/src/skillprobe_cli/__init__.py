"""The `skillprobe` command.

The names listed here are for skillprobe's own plugins. They are not promised to third parties.
"""

import importlib
from typing import TYPE_CHECKING

__all__ = ["given_settings", "merge_and_gate", "merge_command", "run_command", "verbose_log", "with_options"]

if TYPE_CHECKING:
    from skillprobe_cli.commands.merge import command as merge_command
    from skillprobe_cli.commands.merge import merge_and_gate
    from skillprobe_cli.commands.run import command as run_command
    from skillprobe_cli.log import verbose_log
    from skillprobe_cli.options import given_settings, with_options
else:
    _SOURCES = {
        "given_settings": ("options", "given_settings"),
        "merge_and_gate": ("commands.merge", "merge_and_gate"),
        "merge_command": ("commands.merge", "command"),
        "run_command": ("commands.run", "command"),
        "verbose_log": ("log", "verbose_log"),
        "with_options": ("options", "with_options"),
    }

    def __getattr__(name):
        """Imported on first use, so that starting the command loads only what it needs."""
        if name not in _SOURCES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, original = _SOURCES[name]
        return getattr(importlib.import_module(f"{__name__}.{module}"), original)
