"""The one account of what goes into a trial, for resuming, regrading, `--changed-since` and cassettes."""

from skillprobe_runner.inputs.labels import InputChange, changed_inputs, label, read_label
from skillprobe_runner.inputs.shown import shown_to_model, unused_answers
from skillprobe_runner.inputs.skill import skill_lines
from skillprobe_runner.inputs.version_1 import fingerprint, task_digest

__all__ = [
    "InputChange",
    "changed_inputs",
    "fingerprint",
    "label",
    "read_label",
    "shown_to_model",
    "skill_lines",
    "task_digest",
    "unused_answers",
]
