"""The podman or docker command. Only flags that both have are used."""

import collections
import contextlib
import csv
import hashlib
import io
import os
import shutil
import subprocess
import sys
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import filelock
import platformdirs

from skillprobe_containers.environment import engine_env
from skillprobe_schema import InputError

ENGINE_VARIABLE = "SKILLPROBE_CONTAINER_BIN"
_ANSWER_SECONDS = 120
_SHOWN_LINES = 15
# Enough to change user, hand files back, end processes and install packages.
_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE", "SETGID", "SETUID")
_EVERY_RUN = (
    *("--rm", "--pull=never", "--label=skillprobe", "--hostname=skillprobe", "--no-healthcheck", "--init=false"),
    *("--user=0:0", "--workdir=/", "--entrypoint=/bin/sh"),
    # A log would keep all that passes to and from the container.
    "--log-driver=none",
    # The usual 64 MB crash a browser. Unlike --shm-size, this holds however the engine shares memory.
    "--mount=type=tmpfs,target=/dev/shm",
    *("--security-opt=no-new-privileges", "--security-opt=label=disable", "--cap-drop=ALL"),
    *(f"--cap-add={name}" for name in _CAPABILITIES),
)


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    is_writable: bool = False

    @property
    def flag(self) -> str:
        fields = ["type=bind", f"source={self.source}", f"target={self.target}", *["ro"] * (not self.is_writable)]
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(fields)
        return f"--mount={line.getvalue()}"


@dataclass(frozen=True)
class ContainerEngine:
    program: str

    @classmethod
    def find(cls) -> Self:
        if sys.platform == "win32":
            raise InputError("an image cannot be used on Windows, outside WSL")
        typed = os.environ.get(ENGINE_VARIABLE, "").strip()
        for name in [os.path.expanduser(typed)] if typed else ["podman", "docker"]:
            if found := shutil.which(name):
                return cls(os.path.abspath(found))
        if typed:
            raise InputError(f"{ENGINE_VARIABLE} is `{typed}`, which is not a program that can be run")
        raise InputError(
            f"an image needs podman or docker, and neither is on PATH. Install one, or set {ENGINE_VARIABLE}."
        )

    def run_command(
        self, image_id: str, script: Sequence[str], mounts: Sequence[Mount] = (), flags: Sequence[str] = ()
    ) -> list[str]:
        """The arguments that run `sh -c` with `script` in a new container, as root."""
        return ["run", *_EVERY_RUN, *flags, *(mount.flag for mount in mounts), image_id, "-c", *script]

    def ask(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        try:
            return subprocess.run(
                [self.program, *arguments],
                env=engine_env(os.environ),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_ANSWER_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return subprocess.CompletedProcess(arguments, 125, "", getattr(error, "strerror", "it gave no answer"))

    def show(self, *arguments: str) -> str | None:
        """Run it with its progress on stderr. If it fails, return its last lines."""
        last: collections.deque[str] = collections.deque(maxlen=_SHOWN_LINES)
        with subprocess.Popen(
            [self.program, *arguments],
            env=engine_env(os.environ, may_pull=True),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as run:
            for line in run.stdout or ():
                last.append("".join(filter(str.isprintable, line.decode(errors="replace"))))
                say(f"  {last[-1]}")
        return "\n".join(last) if run.returncode else None

    def remove(self, name: str) -> None:
        """For a container that may not have ended by itself."""
        self.ask("kill", name)
        self.ask("rm", "--force", "--volumes", name)

    def probe(self, image_id: str, script: Sequence[str], mounts: Sequence[Mount] = ()) -> tuple[bool, str]:
        """Whether a script succeeds in the image, and what it says. A success is remembered for all runs."""
        versions = [(str(item.source), item.source.stat().st_mtime_ns) for item in mounts]
        with cache_entry("probe", image_id, script, versions) as answer:
            if not answer.exists():
                name = new_name()
                done = self.ask(*self.run_command(image_id, script, mounts, ["--network=none", f"--name={name}"]))
                if done.returncode:
                    self.remove(name)
                    return False, (done.stderr.strip() or done.stdout.strip())[-1000:]
                answer.with_suffix(".new").write_text(done.stdout, "utf-8")
                answer.with_suffix(".new").replace(answer)
            return True, answer.read_text("utf-8")


@contextlib.contextmanager
def cache_entry(*key: object) -> Iterator[Path]:
    """A file in the cache that no other thread or run is using."""
    root = os.environ.get("SKILLPROBE_CACHE_DIR") or platformdirs.user_cache_dir("skillprobe", appauthor=False)
    file = Path(root).expanduser() / "containers" / hashlib.sha256(ascii(key).encode()).hexdigest()[:24]
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(file.with_suffix(".lock")).acquire()
    except OSError as error:
        raise InputError(f"the cache cannot be written to: {error}. SKILLPROBE_CACHE_DIR moves it.") from None
    with lock:
        yield file


def new_name() -> str:
    return f"skillprobe-{uuid.uuid4().hex[:16]}"


def say(line: str) -> None:
    with contextlib.suppress(OSError, ValueError):
        print(line, file=sys.stderr, flush=True)
