"""Paths inside a trial, written `ws:a/b` (the workdir) or `home:a/b`, and the globs and prefixes that match them."""

import functools
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

_ABSOLUTE = re.compile(r"/|[A-Za-z]:|~(/|$)")
_GLOB_SIGNS = re.compile(r"[*?\[{]")


@functools.lru_cache(maxsize=1024)
def normalize(typed: str) -> str:
    """The one spelling of a typed path. Raises ValueError for a path that leaves its root."""
    root, rest = "ws", unicodedata.normalize("NFC", typed).replace("\\", "/")
    if prefix := re.match(r"(ws|home):", rest):
        root, rest = prefix[1], rest[prefix.end() :]
    elif re.match(r"[A-Za-z]{2,}:", rest):
        raise ValueError(f"`{typed}` has an unknown prefix. Use `ws:` for the workdir or `home:` for HOME.")
    if "\0" in rest:
        raise ValueError("a path cannot hold a NUL character")
    segments: list[str] = []
    for segment in rest.split("/"):
        if segment == "..":
            if not segments:
                raise ValueError(f"`{typed}` leaves its root through `..`")
            segments.pop()
        elif segment not in ("", "."):
            segments.append(segment)
    # Both spellings, since `./C:/x` names a drive only once its `./` is gone.
    if _ABSOLUTE.match(rest) or _ABSOLUTE.match("/".join(segments)):
        raise ValueError(f"`{typed}` is absolute. Give a path inside the workdir, or inside HOME with `home:`.")
    return f"{root}:{'/'.join(segments)}"


def split(path: str) -> tuple[str, list[str]]:
    root, _, rest = path.partition(":")
    return root, rest.split("/") if rest else []


def lineage(path: str) -> list[str]:
    """The root, each folder on the way down, and the path itself."""
    root, segments = split(path)
    return [f"{root}:{'/'.join(segments[:depth])}" for depth in range(len(segments) + 1)]


def is_glob(pattern: str) -> bool:
    return bool(_GLOB_SIGNS.search(pattern))


def matches(pattern: str, path: str) -> bool:
    """Say whether a normalized pattern names `path`, as a glob or letter for letter."""
    path = unicodedata.normalize("NFC", path)
    if path == pattern:
        return True
    (pattern_root, _, glob), (root, _, rest) = pattern.partition(":"), path.partition(":")
    return bool(root == pattern_root and rest and is_glob(glob) and compile_glob(glob)(rest))


def covers(prefix: str, path: str) -> bool:
    """Say whether `path` is something that `prefix` matches, or lies under it, by whole segments."""
    if not is_glob(prefix):
        path = unicodedata.normalize("NFC", path)
        return path == prefix or path.startswith(prefix if not prefix.partition(":")[2] else f"{prefix}/")
    return any(matches(prefix, ancestor) for ancestor in lineage(path))


def expand(folder: Path, pattern: str) -> list[Path]:
    """What a glob matches in a real folder."""
    from wcmatch import glob

    compile_glob(pattern)  # It raises ValueError for one that is not usable.
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.CASE
    return sorted({folder / name for name in glob.iglob(_readings(pattern), flags=flags, root_dir=folder)})


def _readings(pattern: str) -> list[str]:
    """The second lets `app/[id]/*.tsx` match a folder that is really called `[id]`."""
    return [pattern, pattern.replace("[", r"\[")]


@functools.lru_cache(maxsize=1024)
def compile_glob(pattern: str) -> Callable[[str], bool]:
    import regex
    from wcmatch import glob

    from skillprobe_schema.patterns import run_bounded

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.CASE | glob.FORCEUNIX
    try:
        compiled = regex.compile("|".join(glob.translate(_readings(pattern), flags=flags)[0]))
    except Exception as error:  # wcmatch and bracex keep their limit errors private
        raise ValueError(f"`{pattern}` is not a usable glob: {error}") from None
    return lambda path: run_bounded(compiled.fullmatch, path, pattern) is not None
