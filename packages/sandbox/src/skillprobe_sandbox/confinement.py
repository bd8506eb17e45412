"""Confine commands with bubblewrap: a read-only system, no view of the user's files, and fixed paths."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from skillprobe_sandbox import environment
from skillprobe_sandbox.processes import BARE_PYTHON
from skillprobe_sandbox.toolchains import needed_paths, without_dots

FIXED_ROOT = PurePosixPath("/skillprobe")

# An allowlist, so that /home, /mnt, /srv and the sockets under /run and /var are absent rather than masked.
_SYSTEM = tuple(
    Path(name)
    for name in (
        *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys"),
        *("/nix/store", "/gnu/store", "/snap", "/var/lib/dpkg", "/var/cache/fontconfig", "/home/linuxbrew"),
    )
    if not os.path.islink(os.path.dirname(name))
)
# Without its capabilities root still owns these, and so could read them.
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private")
_ISOLATION = ("--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "skillprobe", "--cap-drop", "ALL")
_LIFETIME = ("--die-with-parent", "--new-session")


@dataclass(frozen=True)
class Confinement:
    """What a command inside bubblewrap may and may not reach."""

    hidden: Sequence[Path] = ()
    """Folders to keep out of sight even if they lie inside a system folder. The user's HOME always is."""
    programs: Sequence[Path] = ()
    """Files to show, with what they need in order to run, besides the programs on PATH. A folder is shown as it is."""
    only_ports: Sequence[int] | None = None
    """If set, there is no network but these ports of the machine's loopback."""


@functools.cache
def confinement_problem() -> str | None:
    """Why commands cannot be confined on this machine, or None if they can. Found by trying."""
    if sys.platform != "linux":
        return "bubblewrap exists only on Linux"
    bwrap = environment.find_program("bwrap")
    if bwrap is None:
        return "bubblewrap (`bwrap`) is not installed. Its package is called bubblewrap"
    argv = [bwrap, *_ISOLATION, *_LIFETIME, "--unshare-net", *_system_mounts(), "/bin/sh", "-c", ":"]
    try:
        probe = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, env={}, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start: {error}"
    complaint = probe.stderr.decode(errors="replace").strip()
    return f"bubblewrap does not work here: {complaint}{_remedy(complaint)}" if probe.returncode else None


def _remedy(complaint: str) -> str:
    """AppArmor lets the namespace be made, and refuses what comes next. Docker and the kernel refuse it outright."""
    if "RTM_NEWADDR" in complaint or "uid map" in complaint:
        return (
            ". On Ubuntu 24.04 and later, AppArmor forbids it: give bwrap an AppArmor profile that allows `userns`, "
            "or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
        )
    if "not permitted" in complaint or "Permission denied" in complaint or "namespace" in complaint:
        return (
            ". It needs user namespaces, which the kernel's settings, AppArmor or a container may forbid. "
            "Docker allows them with `--privileged`"
        )
    return ""


def command_prefix(confinement: Confinement, root: Path, cwd: str, env_descriptor: int) -> list[str]:
    """The bubblewrap arguments that confine the command after them, with `root` as its only writable folder."""
    hidden = _hidden_folders(confinement)
    shown, links, empty = _layout(*_paths_to_show(confinement, hidden), hidden)
    masks = _masks(hidden, [*shown, *links, *(folder / "any" for folder in empty)])
    argv = [environment.find_program("bwrap") or "bwrap", *_ISOLATION, *_LIFETIME, *_system_mounts()]
    argv += ["--args", str(env_descriptor), "--bind", str(root / "shared-tmp"), "/tmp"]
    if confinement.only_ports is not None:
        argv.append("--unshare-net")
    for mask in masks:
        argv += ["--tmpfs", str(mask)]
    for name in _SYSTEM_SECRETS:
        argv += ["--ro-bind", "/dev/null", name] if os.path.isfile(name) else []
    for path in empty:
        argv += ["--dir", str(path)]
    for path in shown:
        argv += ["--ro-bind-try", str(path), str(path)]
    for link in links:
        # One directly in /tmp outlasts the command that it was made for.
        if link.parent == Path("/tmp"):
            (root / "shared-tmp" / link.name).unlink(missing_ok=True)
        argv += ["--symlink", str(link.resolve()), str(link)]
    for name in ("home", "tmp"):
        argv += ["--bind", str(root / name), str(FIXED_ROOT / name)]
    for folder in (*masks, "/"):
        argv += ["--remount-ro", str(folder)]
    return [*argv, "--chdir", cwd, "--"]


def environment_file(env: Mapping[str, str]) -> IO[bytes]:
    """The command's variables, for bubblewrap to set.

    Inherited, one such as LD_PRELOAD would act before the confinement does. As arguments, any user could read them.
    """
    words = [word for name, value in env.items() for word in ("--setenv", name, value)]
    if any("\0" in word for word in words):
        raise ValueError("embedded null byte")
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
    file.write(b"".join(os.fsencode(word) + b"\0" for word in words))
    file.seek(0)
    return file


def _masks(hidden: Sequence[Path], shown: Sequence[Path]) -> list[Path]:
    """The folders to cover with an empty, read-only file system."""
    if sys.platform != "linux":
        raise NotImplementedError("confinement needs Linux")
    masks = [path for path in hidden if _lies_in(path, _SYSTEM)]
    masks = [path for path in masks if not any(parent in masks for parent in path.parents)]
    masks += [Path(name) for name in _SYSTEM_SECRETS if os.getuid() == 0 and os.path.isdir(name)]
    # /tmp is writable, and one command must not be able to move the folders that the next one's mounts go through.
    return masks + sorted({path.parents[-3] for path in shown if Path("/tmp") in path.parents[1:]})


def _layout(
    shown: Sequence[Path], passed: Sequence[Path], hidden: Sequence[Path]
) -> tuple[list[Path], list[Path], list[Path]]:
    """The real paths to mount, and the links and empty folders to make, so that each path works as it is spelt."""
    links = set()

    def follow(path: Path) -> Path:
        while link := next((part for part in (*reversed(path.parents), path) if part.is_symlink()), None):
            links.add(link)
            path = link.resolve() / path.relative_to(link)
        return path

    real, empty = ({follow(path) for path in paths if os.path.exists(path)} for paths in (shown, passed))

    def is_missing(path: Path) -> bool:
        return (_lies_in(path, hidden) or not _lies_in(path, _SYSTEM)) and not _lies_in(path, real - {path})

    mounts, made, folders = (sorted(filter(is_missing, paths)) for paths in (real, links - {Path("/tmp")}, empty))
    return mounts, made, folders


def _lies_in(path: Path, folders: Iterable[Path]) -> bool:
    """As `is_relative_to`, which would take a tenth of skillprobe's own time in a short trial."""
    return f"{path}/".startswith(tuple(os.path.join(folder, "") for folder in folders))


def _system_mounts() -> list[str]:
    argv = ["--proc", "/proc", "--dev", "/dev"]
    for folder in _SYSTEM:
        if folder.is_symlink():
            argv += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.is_dir():
            argv += ["--ro-bind", str(folder), str(folder)]
    return argv


def _hidden_folders(confinement: Confinement) -> tuple[Path, ...]:
    if sys.platform != "linux":
        raise NotImplementedError("confinement needs Linux")
    import pwd

    account = [Path(entry.pw_dir) for entry in pwd.getpwall() if entry.pw_uid == os.getuid()]
    # The temp folder holds the other sandboxes.
    folders = [Path.home(), *account, Path(tempfile.gettempdir()), *confinement.hidden]
    return tuple(sorted({path.resolve() for path in folders if os.path.isdir(path)} - {Path("/"), *_SYSTEM}))


def _paths_to_show(confinement: Confinement, hidden: tuple[Path, ...]) -> tuple[list[Path], list[Path]]:
    """As `needed_paths`, with the certificates and toolchains that variables name."""
    folders = tuple(Path(entry) for entry in environment.search_path(os.environ))
    own = [Path(BARE_PYTHON[0])] if confinement.only_ports is not None else []
    programs = (*own, Path("/etc/resolv.conf"), *confinement.programs)
    shown, passed = needed_paths(folders, programs, _SYSTEM, hidden)
    also_passed: set[Path] = set()
    named = [os.environ.get(name) for name in (*environment.CERTIFICATE_VARIABLES, *environment.TOOLCHAIN_ROOTS)]
    named += [str(path) for path in confinement.programs if os.path.isdir(path)]
    for name in filter(os.path.isabs, filter(None, [*named, *environment.toolchain_homes(os.environ).values()])):
        path = without_dots(Path(name), also_passed)
        is_there = _lies_in(path, shown) or (_lies_in(path, _SYSTEM) and not _lies_in(path, hidden))
        if not is_there and not any(_lies_in(folder, [path.resolve()]) for folder in hidden):
            shown = [*shown, path]
    return shown, [*passed, *also_passed]
