"""The project: its config, its plugins and its git repository."""

from skillprobe_runner.project.checkout import ask_git, checked_out
from skillprobe_runner.project.config import CASSETTE_FOLDER, STATE_FOLDER, Project, config_type
from skillprobe_runner.project.local_plugins import CONFIG_NAME
from skillprobe_runner.project.modes import MODES, Mode, mode_of
from skillprobe_runner.project.recordings import (
    by_former_id,
    move_to_own_id,
    name_with_source,
    possible_ids,
    recording_folders,
    recording_path,
)
from skillprobe_runner.project.registry import Registry
from skillprobe_runner.project.repository import Changes, GitError, changes_since, git
from skillprobe_runner.project.revisions import folder_at
from skillprobe_schema.agent_process import find_program
from skillprobe_schema.agent_tools import no_such_tool
from skillprobe_schema.crashes import describe_crash, plugins_in
from skillprobe_schema.options import MAIN_GROUPS, Option
from skillprobe_schema.problems import suggest
from skillprobe_schema.settings import Count, Positive, Seconds, Share
from skillprobe_schema.shell_syntax import files_read
from skillprobe_schema.skill_lookup import skill_among

__all__ = [
    "CASSETTE_FOLDER",
    "CONFIG_NAME",
    "MAIN_GROUPS",
    "MODES",
    "STATE_FOLDER",
    "Changes",
    "Count",
    "GitError",
    "Mode",
    "Option",
    "Positive",
    "Project",
    "Registry",
    "Seconds",
    "Share",
    "ask_git",
    "by_former_id",
    "changes_since",
    "checked_out",
    "config_type",
    "describe_crash",
    "files_read",
    "find_program",
    "folder_at",
    "git",
    "mode_of",
    "move_to_own_id",
    "name_with_source",
    "no_such_tool",
    "plugins_in",
    "possible_ids",
    "recording_folders",
    "recording_path",
    "skill_among",
    "suggest",
]
