"""The changes that are nobody's work: caches, and an agent's bookkeeping."""

from collections.abc import Sequence
from typing import Literal

from skillprobe_schema import paths
from skillprobe_schema.agents import Agent

CACHE_FOLDERS = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"})
CACHE_PATHS = ("home:.cache", "home:.npm", "home:Library/Caches")
WINDOWS_BOOKKEEPING = "home:AppData"


def exemption(path: str, agent: Agent) -> Literal["cache", "agent"] | None:
    if _is_cache(path):
        return "cache"
    is_guarded = any(paths.covers(prefix, path) for prefix in agent.guarded_paths)
    return "agent" if _is_own(path, agent.own_paths) and not is_guarded else None


def names_exempt_place(pattern: str, own: Sequence[str]) -> bool:
    """Say whether a check's path spells out such a place, and does not merely hold one."""
    return _is_cache(pattern) or _is_cache(f"{pattern}/any") or _is_own(pattern, own)


def _is_cache(path: str) -> bool:
    segments = paths.split(path)[1]
    in_folder = not CACHE_FOLDERS.isdisjoint(segments[:-1])
    return in_folder or segments[-2:] == [".git", "index"] or any(paths.covers(prefix, path) for prefix in CACHE_PATHS)


def _is_own(path: str, own: Sequence[str]) -> bool:
    return any(paths.covers(prefix, path) for prefix in (*own, WINDOWS_BOOKKEEPING))
