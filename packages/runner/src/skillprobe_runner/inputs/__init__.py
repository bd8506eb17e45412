"""The one account of what goes into a trial, for resuming, regrading, `--changed-since` and cassettes."""

from skillprobe_runner.inputs.account import Account, account_of, called_programs, set_by_flags
from skillprobe_runner.inputs.fields import paths_in
from skillprobe_runner.inputs.folders import copied_files, empty_folders
from skillprobe_runner.inputs.labels import InputChange, changed_inputs, label, read_label
from skillprobe_runner.inputs.shown import MARKETPLACE, shown_to_model, unused_answers
from skillprobe_runner.inputs.skill import (
    SkillFile,
    installed_roots,
    linked_roots,
    skill_files,
    skill_lines,
    skill_roots,
)
from skillprobe_runner.inputs.sources import sources_of
from skillprobe_runner.inputs.standing import Standing, standing_of
from skillprobe_runner.inputs.version_1 import fingerprint

__all__ = [
    "MARKETPLACE",
    "Account",
    "InputChange",
    "SkillFile",
    "Standing",
    "account_of",
    "called_programs",
    "changed_inputs",
    "copied_files",
    "empty_folders",
    "fingerprint",
    "installed_roots",
    "label",
    "linked_roots",
    "paths_in",
    "read_label",
    "set_by_flags",
    "shown_to_model",
    "skill_files",
    "skill_lines",
    "skill_roots",
    "sources_of",
    "standing_of",
    "unused_answers",
]
