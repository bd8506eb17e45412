"""The project: its config, its plugins and its git repository."""

from skillprobe_runner.project.config import CASSETTE_FOLDER, CONFIG_NAME, STATE_FOLDER, Config, Project
from skillprobe_runner.project.registry import Registry
from skillprobe_runner.project.repository import Changes, GitError, changes_since, git

__all__ = [
    "CASSETTE_FOLDER",
    "CONFIG_NAME",
    "STATE_FOLDER",
    "Changes",
    "Config",
    "GitError",
    "Project",
    "Registry",
    "changes_since",
    "git",
]
