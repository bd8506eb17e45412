"""Give a trial what its scenario requires, installing it first if nobody has."""

import contextlib
import logging
import os
import shlex
import sys
import sysconfig
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from skillprobe_runner.requirements import cache
from skillprobe_runner.requirements.commands import missing_commands
from skillprobe_runner.requirements.guest_installers import guest_installer
from skillprobe_runner.requirements.installers import BUILT, NpmInstaller, PackageInstaller, PythonInstaller
from skillprobe_sandbox import Confinement, Sandbox, SandboxError
from skillprobe_sandbox.environment import search_path
from skillprobe_sandbox.locks import holding
from skillprobe_schema import GuestWorkspace, LinuxSystem, Unmeasured
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import digest
from skillprobe_schema.workspaces import Workspace

INSTALL_SECONDS = 900
_LAYOUT = 1
"""Raise it when environments are built otherwise, so that older ones are not used."""
_MAX_OUTPUT = 2_000
_log = logging.getLogger(__name__)


class Provided(Struct):
    env: dict[str, str] = {}
    """Variables that replace the scenario's."""
    bins: list[Path] = []
    """The folders that `env` puts first on PATH."""
    readable: list[Path] = []
    places: dict[str, str] = {}
    """By the name of their placeholder in a cassette."""
    unpacked: Path | None = None
    """The agent's own files, if it unpacks any."""

    def add_unpacked(self, folder: Path) -> None:
        self.unpacked, self.places["agent_files"] = folder, str(folder)
        self.readable.append(folder)


class Caller(Protocol):
    """The trial that waits for an install, and by which it can be stopped."""

    def new_attempt(self, workspace: Workspace) -> None: ...
    def refuse_if_cancelled(self) -> None: ...


class Provider:
    """One for a run. Safe to use from several threads."""

    def __init__(self, project: Path, hidden: Sequence[Path], *, confined: bool, untrusted: bool = False) -> None:
        self._project, self._hidden, self._confined, self._untrusted = project, hidden, confined, untrusted
        self._verified: set[Path] = set()
        self._failures: dict[Path, str] = {}
        # uv is found through these, and before Python 3.12 two threads that load them at once get nothing.
        sysconfig.get_config_vars()

    def provide(self, scenario: Scenario, caller: Caller, system: LinuxSystem | None = None) -> Provided:
        """For this machine, or else an image's system. Raises `Unmeasured` if something cannot be had."""
        provided = Provided(places={"path": system.path} if system and ":" in system.path else {})
        if system and scenario.requires.python and not system.python:
            raise Unmeasured("unsupported", "`requires.python` needs `python3`, which the image lacks. Add it there.")
        for installer, packages in _wanted(scenario, system):
            folder = self._installed(installer, packages, f"`requires.{installer.key}`", caller)
            provided.bins.append(installer.bin(folder))
            provided.readable += [folder, *installer.programs()]
            provided.env |= installer.variables(folder, scenario.env)
            provided.places[f"{installer.key}_packages"] = str(folder)
        if provided.bins:
            provided.env["PATH"] = _path(scenario, provided.bins, system)
        if not system and (missing := _missing_commands(scenario, provided.bins)):
            raise Unmeasured("unsupported", "\n".join(missing))
        return provided

    def fetch(self, caller: Caller, key: str, package: str, system: LinuxSystem) -> Path:
        """Install one package that a container needs. Bound to its caller, this is an `Installer`."""
        return self._installed(guest_installer(key, system), [package], "a Linux build for the image", caller)

    def _installed(self, installer: PackageInstaller, packages: Sequence[str], what: str, caller: Caller) -> Path:
        folder = _folder(installer, packages)
        try:
            self._ensure(installer, packages, folder, f"{what} ({', '.join(packages)})", caller)
        except (OSError, SandboxError) as error:
            caller.refuse_if_cancelled()
            where = f"The cache is {folder.parent}, and {cache.CACHE_VARIABLE} moves it."
            raise Unmeasured("unsupported", f"{what} could not be installed: {error}. {where}") from None
        return folder

    def _ensure(
        self, installer: PackageInstaller, packages: Sequence[str], folder: Path, what: str, caller: Caller
    ) -> None:
        # Only an unconfined trial can have changed it since.
        if (self._confined and folder in self._verified) or cache.is_whole(folder):
            self._verified.add(folder)
            return
        folder.parent.mkdir(parents=True, exist_ok=True)
        with holding(folder.with_name(f"{folder.name}.lock"), caller.refuse_if_cancelled):
            if folder not in self._failures and not cache.is_whole(folder):
                self._install(installer, packages, folder, what, caller)
        if folder in self._failures:
            raise Unmeasured("unsupported", self._failures[folder])

    def _install(
        self, installer: PackageInstaller, packages: Sequence[str], folder: Path, what: str, caller: Caller
    ) -> None:
        started = time.monotonic()
        _say(f"Installing {what}, once for all runs...")
        # A stranger's .npmrc could ask for any variable, and put its own packages into the cache under honest names.
        index = installer.settings(None if self._untrusted else self._project)
        shown = [*installer.programs(), *installer.tools(), *index.readable]
        with Sandbox(env=index.env, confinement=Confinement(self._hidden, shown) if self._confined else None) as box:
            caller.new_attempt(box)
            for name, text in index.files.items():
                box.write(name, text)

            def run(argv: Sequence[str]) -> None:
                caller.refuse_if_cancelled()
                result = box.run(argv, timeout=INSTALL_SECONDS)
                caller.refuse_if_cancelled()
                if result.exit_code or result.timed_out:
                    said = index.hidden_in(result.output).strip()[-_MAX_OUTPUT:]
                    why = f"it had not ended after {INSTALL_SECONDS} s" if result.timed_out else said
                    step = "Check the names and versions, and that this machine reaches its package index."
                    self._failures[folder] = f"{what} could not be installed. {step}\n{why}"
                    raise Unmeasured("unsupported", self._failures[folder])

            installer.build(packages, index, box, run, untrusted=self._untrusted)
            # A package's script has had the run of this folder, and a link would have us show its target to trials.
            if (built := box.workdir / BUILT).resolve() != built:
                raise SandboxError("a package put a link in place of its folder")
            cache.publish(built, folder)
        _log.info("installed %s into %s", what, folder)
        _say(f"Installed {what} in {time.monotonic() - started:.1f} s.")


def requirement_problems(scenarios: Iterable[Scenario]) -> dict[str, bool]:
    """What this machine lacks for these scenarios, each with whether that is sure. Nothing is installed."""
    problems = {}
    for scenario in scenarios:
        try:
            folders = {installer: _folder(installer, packages) for installer, packages in _wanted(scenario)}
        except Unmeasured as error:
            problems[error.fault.message] = True
            continue
        is_sure = all(folder.is_dir() for folder in folders.values())
        doubt = "" if is_sure else " The scenario's packages are not installed yet, and may bring it."
        for text in _missing_commands(scenario, [installer.bin(folder) for installer, folder in folders.items()]):
            problems[text + doubt] = is_sure
    return problems


def require_in_image(scenario: Scenario, workspace: GuestWorkspace) -> None:
    """Raise `Unmeasured` if the image lacks a command that the scenario requires."""
    names = {*scenario.requires.commands, *["node"] * bool(scenario.requires.npm)}.difference(scenario.stubs.commands)
    names |= {"git"} if scenario.fixture.git else set()
    line = f'for name in {shlex.join(sorted(names))}; do type -P -- "$name" >/dev/null || echo "$name"; done'
    # The image's bash may have words of its own, such as on a locale.
    if names and (missing := [name for name in workspace.run(line, timeout=60).output.splitlines() if name in names]):
        raise Unmeasured(
            "unsupported", f"the scenario needs `{'`, `'.join(missing)}`, which the image lacks. Add it there."
        )


def _wanted(scenario: Scenario, system: LinuxSystem | None = None) -> list[tuple[PackageInstaller, tuple[str, ...]]]:
    both = ((PythonInstaller(), scenario.requires.python), (NpmInstaller(), scenario.requires.npm))
    return [(guest_installer(own.key, system) if system else own, packages) for own, packages in both if packages]


def _folder(installer: PackageInstaller, packages: Sequence[str]) -> Path:
    return cache.environments_folder() / f"{installer.key}-{digest([_LAYOUT, installer.base(), sorted(packages)])}"


def _path(scenario: Scenario, bins: Sequence[Path], system: LinuxSystem | None = None) -> str:
    usual = {"PATH": system.path} if system else os.environ
    return os.pathsep.join([*map(str, bins), *search_path(scenario.env if "PATH" in scenario.env else usual)])


def _missing_commands(scenario: Scenario, bins: Sequence[Path]) -> list[str]:
    names = (name for name in scenario.requires.commands if name not in scenario.stubs.commands)
    return missing_commands(names, _path(scenario, bins))


def _say(line: str) -> None:
    with contextlib.suppress(OSError, ValueError):  # A closed stderr is no reason not to install.
        print(line, file=sys.stderr, flush=True)
