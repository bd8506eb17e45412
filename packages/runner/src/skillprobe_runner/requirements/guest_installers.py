"""Install packages on this machine for the system of an image. Nothing of a package runs, so each must come built."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from skillprobe_runner.requirements.indexes import IndexSettings
from skillprobe_runner.requirements.installers import BUILT, NpmInstaller, PackageInstaller, PythonInstaller, Run
from skillprobe_sandbox import Sandbox
from skillprobe_sandbox.environment import find_program
from skillprobe_schema import LinuxSystem, Unmeasured

# The releases of glibc 2 that uv has a name for.
_MANYLINUX = (17, 28, *range(31, 41))
# uv names this machine's Python, through `sh` if its path is long.
_SHEBANG = re.compile(rb"\A#!(?:/bin/sh\n'''exec'.*\n' '''|.*python.*)\n")


def guest_installer(key: str, system: LinuxSystem) -> PackageInstaller:
    return GuestPython(system) if key == "python" else GuestNpm(system)


class GuestPython(PythonInstaller):
    """The layout is a virtual environment's, so that a traceback reads as it does outside a container."""

    def __init__(self, system: LinuxSystem) -> None:
        self._version = system.python or "3.11.0"
        self._packages = f"lib/python{self._version.rpartition('.')[0]}/site-packages"
        cpu, flavour = {"x64": "x86_64", "arm64": "aarch64"}[system.cpu], "unknown-linux-musl"
        if system.libc == "glibc":
            release = int(system.libc_version.split(".")[1])
            flavour = f"manylinux_2_{max((known for known in _MANYLINUX if known <= release), default=17)}"
        self._platform = f"{cpu}-{flavour}"

    def base(self) -> str:
        return f"{self._version} {self._platform}"

    def programs(self) -> list[Path]:
        return []

    def tools(self) -> list[Path]:
        return [*super().tools(), *PythonInstaller().programs()]

    def build(self, packages: Sequence[str], index: IndexSettings, box: Sandbox, run: Run, *, untrusted: bool) -> None:
        target = ["--target", f"{BUILT}/{self._packages}", "--link-mode=copy", "--no-build"]
        system = [f"--python-version={self._version}", f"--python-platform={self._platform}"]
        options = ["--python", str(self.tools()[1]), *target, *system, *index.arguments]
        run([*self.uv(), "pip", "install", *options, "--", *packages])
        built = box.path(BUILT)
        (built / "site-packages").symlink_to(self._packages)
        (built / "bin").symlink_to(f"{self._packages}/bin")
        for script in (built / "bin").glob("*"):
            if script.is_file() and not script.is_symlink():
                script.write_bytes(_SHEBANG.sub(b"#!/usr/bin/env python3\n", script.read_bytes()))

    def variables(self, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        return {"PYTHONPATH": os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(folder / self._packages)]))}


class GuestNpm(NpmInstaller):
    def __init__(self, system: LinuxSystem) -> None:
        # With --force, a package that was asked for by name need not fit this machine.
        self.foreign = ("--os=linux", f"--cpu={system.cpu}", f"--libc={system.libc}", "--force")

    def base(self) -> str:
        if not find_program("npm"):
            raise Unmeasured("unsupported", "npm fetches packages for an image, and it is not on PATH. Install it.")
        return " ".join(self.foreign)
