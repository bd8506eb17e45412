"""Verdicts, and the report that holds them. Written as JSON, these classes are the report format."""

from enum import IntEnum
from typing import Any, Literal

from msgspec import Struct

from skillprobe_schema.checks import CriterionResult
from skillprobe_schema.evidence import Evidence, Listing, Usage
from skillprobe_schema.findings import (
    BaselineComparison,
    CoveredFile,
    HistoryPoint,
    Improvement,
    ModelSummary,
    Repeats,
    SequentialTest,
    Shard,
    VariantComparison,
)
from skillprobe_schema.problems import Reason
from skillprobe_schema.rates import Rate
from skillprobe_schema.settings import Mode

REPORT_VERSION = 1

Status = Literal["pass", "fail", "error", "skip"]
"""`error` means that it could not be measured."""


class ExitCode(IntEnum):
    """What a command exits with."""

    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    UNMEASURED = 3
    INTERRUPTED = 130


class CheckResult(Struct, kw_only=True):
    """One check's verdict on one trial."""

    type: str
    status: Status
    message: str
    reason: Reason | None = None
    expected: str = ""
    found: str = ""
    arguments: dict[str, Any] = {}
    label: str | None = None
    turn: int | None = None
    weight: float = 1.0
    compared: bool = True
    """False if it is left out of `--ablate` and `--against`."""
    criteria: list[CriterionResult] = []
    notes: list[str] = []


class TrialResult(Evidence, kw_only=True):
    """One trial's verdict, with its evidence."""

    id: str
    status: Status
    reason: Reason | None = None
    message: str = ""
    variant: str = "default"
    repeat: int = 1
    resumed: bool = False
    checks: list[CheckResult] = []
    score: float | None = None
    """The share of its checks that held, by weight."""
    user_calls: int = 0
    """The part of `model_calls` that played the user."""
    user_usage: Usage = Usage()
    """The part of `usage` that played the user."""

    @property
    def measured(self) -> bool:
        return self.status in ("pass", "fail")


class ScenarioResult(Struct, kw_only=True):
    """One scenario's verdict for one agent and model, with its trials."""

    id: str
    name: str
    source: str
    line: int = 1
    skill: str
    skill_name: str | None = None
    """The name that the skill has in `skills_used`, where `skill` is another: its path, if two share a name."""
    skill_aliases: list[str] = []
    """What else `skill` may have been in earlier runs."""
    tests_plugin: bool = False
    """Whether `skill` names a plugin or a set of several skills."""
    kind: str = "happy"
    tags: list[str] = []
    agent: str
    model: str | None
    """The model that was asked for, else the one that the agent chose."""
    requested_model: str | None = None
    skill_model: str | None = None
    """The model that a skill's own `model:` put in place of `model`."""
    provider: str | None = None
    """Whose API the `api` agent called."""
    image: str | None = None
    """The container image that it ran in, or the Dockerfile of that."""
    should_trigger: bool | None = None
    detector: str | None = None
    """For a trigger query, what a check of the detector found, if one was called for."""
    min_pass_rate: float = 1.0
    min_score: float = 1.0
    sequential: SequentialTest | None = None
    status: Status
    reason: Reason | None = None
    repeats: Repeats | None = None
    trials: list[TrialResult]

    @property
    def used_as(self) -> str:
        """The name that the skill has in `skills_used`."""
        return self.skill_name or self.skill

    @property
    def own_trials(self) -> list[TrialResult]:
        """The trials that decide the scenario. The others are variants, for comparison."""
        return [trial for trial in self.trials if trial.variant == "default"]


class TriggerMiss(Struct, kw_only=True):
    query: str
    should_trigger: bool
    fired_instead: list[str] = []
    reason: Reason | None = None


class TriggerScore(Struct, kw_only=True):
    skill: str
    agent: str
    model: str | None
    recall: float | None
    specificity: float | None
    precision: float | None
    accuracy: float | None
    errors: int
    true_positives: int
    false_negatives: int
    true_negatives: int
    false_positives: int
    rates: dict[str, Rate]
    """The four rates again, with their counts and intervals."""
    median_detection_s: float | None = None
    listing: Listing | None = None
    detector: str | None = None
    misses: list[TriggerMiss] = []
    unmeasured: list[TriggerMiss] = []


class Totals(Struct, kw_only=True):
    """Counts of a run's scenarios, and what the run spent and saved."""

    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0
    model_calls: int = 0
    usage: Usage = Usage()
    saved_calls: int = 0
    saved_usage: Usage = Usage()
    user_calls: int = 0
    user_usage: Usage = Usage()


class Report(Struct, kw_only=True):
    """A whole run. Written as JSON, it is the report of `--json`."""

    schema_version: int = REPORT_VERSION
    status: Literal["pass", "fail", "error"] = "error"
    exit_code: int = ExitCode.UNMEASURED
    run_id: str
    started_at: str
    duration_s: float = 0.0
    project: str | None = None
    """The name of the project's folder."""
    branch: str | None = None
    commit: str | None = None
    mode: Mode
    confined: bool = False
    gateway: bool = True
    interrupted: bool = False
    regraded: bool = False
    skill: str | None = None
    """The folder that `--skill` named, from the project's root."""
    selection: list[str] = []
    """The paths and flags that chose the scenarios, such as `-k totals`."""
    collected: int = 0
    """How many scenarios those flags chose from."""
    shard: Shard | None = None
    partial_skills: list[str] = []
    """Skills that ran only some of their scenarios, because of `--tag`, `-k` or `--last-failed`."""
    nothing_to_run: str | None = None
    """Why no scenario was selected, where that is no fault."""
    left_out: list[str] = []
    """The ids of the scenarios that `--max-per-skill` kept from running."""
    untested_skills: list[str] = []
    """The skills in the selection that have no test."""
    require_tests: bool = False
    """Whether those fail the run."""
    pass_threshold: float = 1.0
    allow_errors: int = 0
    gate: list[str] = []
    """In words: the rule that decided the run, and then those that made passing easier."""
    totals: Totals
    models: list[ModelSummary] = []
    scenarios: list[ScenarioResult] = []
    triggers: list[TriggerScore] = []
    baselines: list[BaselineComparison] = []
    history: list[HistoryPoint] = []
    comparisons: list[VariantComparison] = []
    coverage: list[CoveredFile] = []
    improvement: Improvement | None = None
    """Set by `improve`, whose report has no `scenarios`."""
    unused_cassettes: list[str] = []
    pruned: bool = False
    crashed_analysers: list[str] = []
    """How each analyser that raised did so. Its findings, such as a regression, are missing."""
    warnings: list[str] = []
