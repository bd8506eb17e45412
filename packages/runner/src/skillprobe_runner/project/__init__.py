"""The project: its config, its plugins and its git repository."""

from skillprobe_runner.project.config import CASSETTE_FOLDER, CONFIG_NAME, STATE_FOLDER, Config, Project
from skillprobe_runner.project.modes import MODES, Mode, mode_of
from skillprobe_runner.project.registry import Registry
from skillprobe_runner.project.repository import Changes, GitError, changes_since, git
from skillprobe_schema.crashes import describe_crash, plugins_in
from skillprobe_schema.problems import suggest
from skillprobe_schema.settings import GATE_SETTINGS, OUTPUT_SETTINGS, Count, Positive, Seconds, option_details

__all__ = [
    "CASSETTE_FOLDER",
    "CONFIG_NAME",
    "GATE_SETTINGS",
    "MODES",
    "OUTPUT_SETTINGS",
    "STATE_FOLDER",
    "Changes",
    "Config",
    "Count",
    "GitError",
    "Mode",
    "Positive",
    "Project",
    "Registry",
    "Seconds",
    "changes_since",
    "describe_crash",
    "git",
    "mode_of",
    "option_details",
    "plugins_in",
    "suggest",
]
