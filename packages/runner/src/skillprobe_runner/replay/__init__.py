"""A trial's cassette: whether it still holds, and what a replay of it means."""

from skillprobe_runner.replay.alignment import shape
from skillprobe_runner.replay.carrying import Carrier
from skillprobe_runner.replay.cassettes import cassette_path, loaded_skills, make_normalizer, open_cassette
from skillprobe_runner.replay.differences import FAILED, Difference, comparable, diff
from skillprobe_runner.replay.givens import given_test
from skillprobe_runner.replay.machine import describe_machine, stand_ins, with_stand_ins
from skillprobe_runner.replay.messages import (
    call_now_fails,
    drifted,
    edit_changed,
    given_changed,
    stale,
    unsettled,
    value_not_carried,
    without_control,
)
from skillprobe_runner.replay.recorded_skill import RecordedSkill, image_mark
from skillprobe_runner.replay.referee import ReplayReferee
from skillprobe_runner.replay.samples import Cause, Samples
from skillprobe_runner.replay.skill_store import SkillStore, marks_of, unrecorded_names
from skillprobe_runner.replay.verdict import as_unverified, check_identity, rests_on_drifted_files
from skillprobe_runner.replay.written_files import FILE_LIST, file_keys, written_files
from skillprobe_schema.symptoms import EDITED_FILE, INSTRUCTIONS, MCP_INSTRUCTIONS, MCP_TOOLS

__all__ = [
    "EDITED_FILE",
    "FAILED",
    "FILE_LIST",
    "INSTRUCTIONS",
    "MCP_INSTRUCTIONS",
    "MCP_TOOLS",
    "Carrier",
    "Cause",
    "Difference",
    "RecordedSkill",
    "ReplayReferee",
    "Samples",
    "SkillStore",
    "as_unverified",
    "call_now_fails",
    "cassette_path",
    "check_identity",
    "comparable",
    "describe_machine",
    "diff",
    "drifted",
    "edit_changed",
    "file_keys",
    "given_changed",
    "given_test",
    "image_mark",
    "loaded_skills",
    "make_normalizer",
    "marks_of",
    "open_cassette",
    "rests_on_drifted_files",
    "shape",
    "stale",
    "stand_ins",
    "unrecorded_names",
    "unsettled",
    "value_not_carried",
    "with_stand_ins",
    "without_control",
    "written_files",
]
