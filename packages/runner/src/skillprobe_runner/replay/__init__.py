"""A trial's cassette: whether it still holds, and what a replay of it means."""

from skillprobe_runner.replay.cassettes import (
    cassette_path,
    loaded_skills,
    make_cassette,
    make_normalizer,
    open_cassette,
)
from skillprobe_runner.replay.machine import stand_ins, with_stand_ins
from skillprobe_runner.replay.verdict import NEEDS_RECORDING, missing_env_fault, replay_fault, require_playable
from skillprobe_schema.symptoms import EDITED_FILE, INSTRUCTIONS, MCP_INSTRUCTIONS, MCP_TOOLS

__all__ = [
    "EDITED_FILE",
    "INSTRUCTIONS",
    "MCP_INSTRUCTIONS",
    "MCP_TOOLS",
    "NEEDS_RECORDING",
    "cassette_path",
    "loaded_skills",
    "make_cassette",
    "make_normalizer",
    "missing_env_fault",
    "open_cassette",
    "replay_fault",
    "require_playable",
    "stand_ins",
    "with_stand_ins",
]
