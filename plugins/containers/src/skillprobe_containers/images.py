"""Pull or build an image, once, and find out what it holds."""

import re
import shutil
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, structs

from skillprobe_containers.engine import ContainerEngine, cache_entry, say
from skillprobe_schema import Image, InputError, LinuxSystem

BUILT_NAME = "localhost/skillprobe-built"
_USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_CPUS: dict[str, Literal["x64", "arm64"]] = {"amd64": "x64", "arm64": "arm64"}
_SURVEY = """
for name in bash cp env mkfifo; do command -v $name >/dev/null || echo "lacks $name"; done
getconf GNU_LIBC_VERSION 2>/dev/null || for file in /lib/ld-musl-*; do [ ! -e "$file" ] || echo "musl 1"; done
python3 -c 'import sys; print("python %d.%d.%d" % sys.version_info[:3])' 2>/dev/null
NODE_OPTIONS= node -p '"node " + process.execPath' 2>/dev/null
exit 0
"""


class _Config(Struct, rename="pascal"):
    env: list[str] | None = None
    user: str | None = None
    working_dir: str | None = None


class _Inspection(Struct, rename="pascal"):
    id: str
    architecture: str
    config: _Config | None = None


@dataclass(frozen=True)
class ReadyImage:
    name: str
    """For messages."""
    system: LinuxSystem
    env: dict[str, str]
    user: str
    workdir: str
    node: str | None
    """Its own Node.js, unless that lies in a home, where another user could not run it."""


class ImageStore:
    """One for a run. A failure is remembered too, so that no trial tries again."""

    def __init__(self, engine: ContainerEngine) -> None:
        self._engine = engine
        self._known: dict[str, ReadyImage | InputError] = {}
        self._locks: dict[str, threading.Lock] = {}

    def ready(self, image: Image) -> ReadyImage:
        try:
            content = structs.replace(image, as_built=False, workdir=None, user=None).digest()
        except OSError as error:
            raise InputError(f"the files of {image.dockerfile} cannot be read: {error}") from None
        reference = image.reference or f"{BUILT_NAME}:{content}"
        with self._locks.setdefault(reference, threading.Lock()):
            if reference not in self._known:
                try:
                    name = f"the image `{reference}`" if image.reference else f"the image of {image.dockerfile}"
                    self._known[reference] = self._surveyed(name, self._obtained(image, reference))
                except InputError as error:
                    self._known[reference] = error
        if isinstance(known := self._known[reference], InputError):
            raise InputError(*known.problems)
        return known

    def _obtained(self, image: Image, reference: str) -> _Inspection:
        with cache_entry("image", reference):
            if found := self._inspect(reference):
                return found
            if (info := self._engine.ask("info")).returncode:
                raise InputError(f"{self._engine.program} does not work: {info.stderr.strip() or '`info` fails'}")
            if image.dockerfile:
                self._build(image, image.dockerfile, reference)
            else:
                self._pull(reference)
        if found := self._inspect(reference):
            return found
        raise InputError(f"{self._engine.program} does not describe the image `{reference}`")

    def _inspect(self, reference: str) -> _Inspection | None:
        done = self._engine.ask("image", "inspect", "--", reference)
        try:
            return None if done.returncode else msgspec.json.decode(done.stdout, type=list[_Inspection])[0]
        except (msgspec.DecodeError, IndexError):
            return None

    def _pull(self, reference: str) -> None:
        missing = f"the image `{reference}` is not on this machine"
        if reference.startswith("localhost/"):
            raise InputError(f"{missing}, and names no registry. Build it, or see `{self._engine.program} images`.")
        say(f"Pulling {reference}...")
        if (complaint := self._engine.show("pull", "--", reference)) is not None:
            raise InputError(f"{missing}, and could not be pulled:\n{complaint}")

    def _build(self, image: Image, dockerfile: Path, tag: str) -> None:
        """From a copy of just those files that its digest covers, so that no other can bear on it."""
        say(f"Building {dockerfile}, once for all runs...")
        with tempfile.TemporaryDirectory(prefix="skillprobe-build-") as scratch:
            context, recipe = Path(scratch, "context"), Path(scratch, "Dockerfile")
            try:
                recipe.write_text(dockerfile.read_text("utf-8-sig", "surrogateescape"), "utf-8", "surrogateescape")
                _copy_context(image, context)
            except OSError as error:
                raise InputError(f"the files of {dockerfile} cannot be read: {error}") from None
            complaint = self._engine.show("build", "--force-rm", f"--tag={tag}", f"--file={recipe}", str(context))
        if complaint is not None:
            raise InputError(f"{dockerfile} could not be built:\n{complaint}")

    def _surveyed(self, name: str, found: _Inspection) -> ReadyImage:
        if found.architecture not in _CPUS:
            raise InputError(f"{name} is for {found.architecture}, and agents are built only for amd64 and arm64")
        has_run, said = self._engine.probe(found.id, [_SURVEY])
        if not has_run:
            raise InputError(f"/bin/sh does not run in {name}: {said}")
        if lacked := re.findall(r"^lacks (\w+)", said, re.MULTILINE):
            raise InputError(f"{name} lacks {', '.join(lacked)}, which every trial needs. Add that to the image.")
        if not (libc := re.search(r"^(glibc|musl) ([\d.]+)", said, re.MULTILINE)):
            raise InputError(f"{name} has neither musl nor glibc's `getconf`, so no agent can be chosen for it")
        python, config = re.search(r"^python (\S+)", said, re.MULTILINE), found.config or _Config()
        env = {"PATH": _USUAL_PATH} | dict(entry.partition("=")[::2] for entry in config.env or ())
        system = LinuxSystem(
            id=found.id,
            cpu=_CPUS[found.architecture],
            libc="musl" if libc[1] == "musl" else "glibc",
            libc_version=libc[2],
            path=env["PATH"],
            python=python[1] if python else None,
        )
        node = re.search(r"^node (/(?!root/|home/).+)", said, re.MULTILINE)
        return ReadyImage(name, system, env, config.user or "0:0", config.working_dir or "/", node[1] if node else None)


def _copy_context(image: Image, context: Path) -> None:
    context.mkdir()
    for name, path in image.contents().items():
        (context / name).parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() and not path.is_symlink():
            (context / name).mkdir(exist_ok=True)
        else:
            shutil.copy2(path, context / name, follow_symlinks=False)
