"""Every command loads this module, so each hook imports what it needs only when called."""

from typing import Any

from skillprobe_baselines.options import BaselineOptions
from skillprobe_schema import Analyser, BaselineStore, Options, hookimpl


@hookimpl
def skillprobe_options() -> list[type[Options]]:
    return [BaselineOptions]


@hookimpl
def skillprobe_analysers() -> list[Analyser]:
    from skillprobe_baselines.analyser import Baselines

    return [Baselines()]


@hookimpl
def skillprobe_baseline_stores() -> list[BaselineStore]:
    from skillprobe_baselines.sqlite_store import SqliteStore

    return [SqliteStore()]


@hookimpl
def skillprobe_commands() -> list[Any]:
    from skillprobe_baselines.history import command

    return [command]
