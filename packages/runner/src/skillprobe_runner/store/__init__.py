"""Runs on disk, with secrets taken out."""

from skillprobe_runner.store.earlier import earlier_results, results_by_case
from skillprobe_runner.store.failures import LastVerdicts
from skillprobe_runner.store.runs import KeptFiles, Run, RunStore, StoredTrial, read_report
from skillprobe_runner.store.sanitize import for_report, redacted
from skillprobe_sandbox.copying import walk
from skillprobe_sandbox.permissions import read_file
from skillprobe_sandbox.temp_folders import TempFolder
from skillprobe_schema.storage import digest, parse_json, slug, write_atomically

__all__ = [
    "KeptFiles",
    "LastVerdicts",
    "Run",
    "RunStore",
    "StoredTrial",
    "TempFolder",
    "digest",
    "earlier_results",
    "for_report",
    "parse_json",
    "read_file",
    "read_report",
    "redacted",
    "results_by_case",
    "slug",
    "walk",
    "write_atomically",
]
