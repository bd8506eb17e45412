"""Verdicts, and the report that holds them. Written as JSON, these classes are the report format."""

from enum import IntEnum
from typing import Any, Literal

from msgspec import Struct

from skillprobe_schema.evidence import Evidence, Usage
from skillprobe_schema.problems import Reason
from skillprobe_schema.settings import Mode

REPORT_VERSION = 1

Status = Literal["pass", "fail", "error", "skip"]


class ExitCode(IntEnum):
    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    UNMEASURED = 3
    INTERRUPTED = 130


class CheckResult(Struct, kw_only=True):
    type: str
    status: Status
    message: str
    reason: Reason | None = None
    expected: str = ""
    found: str = ""
    arguments: dict[str, Any] = {}


class TrialResult(Evidence, kw_only=True):
    id: str
    status: Status
    reason: Reason | None = None
    message: str = ""
    variant: str = "default"
    repeat: int = 1
    resumed: bool = False
    checks: list[CheckResult] = []

    @property
    def measured(self) -> bool:
        return self.status in ("pass", "fail")


class ScenarioResult(Struct, kw_only=True):
    id: str
    name: str
    source: str
    line: int = 1
    skill: str
    kind: str = "happy"
    tags: list[str] = []
    agent: str
    model: str | None
    """The model that was asked for, else the one that the agent chose."""
    requested_model: str | None = None
    min_pass_rate: float = 1.0
    status: Status
    trials: list[TrialResult]


class Totals(Struct, kw_only=True):
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0
    model_calls: int = 0
    usage: Usage = Usage()
    saved_calls: int = 0
    saved_usage: Usage = Usage()


class Report(Struct, kw_only=True):
    schema_version: int = REPORT_VERSION
    status: Literal["pass", "fail", "error"] = "error"
    exit_code: int = ExitCode.UNMEASURED
    run_id: str
    started_at: str
    duration_s: float = 0.0
    mode: Mode
    confined: bool = False
    gateway: bool = True
    interrupted: bool = False
    regraded: bool = False
    pass_threshold: float = 1.0
    allow_errors: int = 0
    totals: Totals
    scenarios: list[ScenarioResult] = []
    triggers: list[Any] = []
    unused_cassettes: list[str] = []
    pruned: bool = False
    warnings: list[str] = []
