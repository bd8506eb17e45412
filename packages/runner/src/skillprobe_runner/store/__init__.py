"""Runs on disk, with secrets taken out."""

from skillprobe_runner.store.runs import KeptFiles, Run, RunStore, StoredTrial, read_report
from skillprobe_runner.store.sanitize import for_report, redacted

__all__ = ["KeptFiles", "Run", "RunStore", "StoredTrial", "for_report", "read_report", "redacted"]
