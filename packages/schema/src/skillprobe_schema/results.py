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
    """The check's name, such as `file_contains`."""
    status: Status
    """Its verdict."""
    message: str
    """The verdict in words."""
    reason: Reason | None = None
    """For an `error`, why it could not be measured."""
    expected: str = ""
    """What it looked for."""
    found: str = ""
    """On a failure, what was there instead."""
    arguments: dict[str, Any] = {}
    """Its arguments, from the test file."""
    label: str | None = None
    """Its name in the test file, if it has one."""
    turn: int | None = None
    """The turn that it looks at, or None for the whole conversation."""
    weight: float = 1.0
    """Its weight in the trial's score."""
    compared: bool = True
    """False if it is left out of `--ablate` and `--against`."""
    criteria: list[CriterionResult] = []
    """For a judge, the verdict on each criterion."""
    notes: list[str] = []
    """Remarks that hold whatever the status, such as that a judge's evidence file is missing."""


class TrialResult(Evidence, kw_only=True):
    """One trial's verdict, with its evidence."""

    id: str
    """Names it among the run's trials."""
    status: Status
    """Its verdict."""
    reason: Reason | None = None
    """Why it failed, could not be measured or is unverified."""
    message: str = ""
    """That reason in words."""
    variant: str = "default"
    """`default`, or the other side of a comparison, such as `without` or `against`."""
    repeat: int = 1
    """Which of the scenario's repeats it is, from 1."""
    resumed: bool = False
    """Whether `--resume` kept it from an earlier attempt."""
    checks: list[CheckResult] = []
    """Each check's verdict."""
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
    """Names it among the project's scenarios."""
    name: str
    """Its name in the test file."""
    source: str
    """The test file, from the project's root."""
    line: int = 1
    """The line on which it starts."""
    skill: str
    """The skill under test. Two skills of one name go by their paths."""
    skill_name: str | None = None
    """The name that the skill has in `skills_used`, where `skill` is another: its path, if two share a name."""
    skill_aliases: list[str] = []
    """What else `skill` may have been in earlier runs."""
    tests_plugin: bool = False
    """Whether `skill` names a plugin or a set of several skills."""
    kind: str = "happy"
    """`happy` or `trap`."""
    tags: list[str] = []
    """The tags that it declares."""
    agent: str
    """The agent that ran it."""
    model: str | None
    """The model that was asked for, else the one that the agent chose."""
    requested_model: str | None = None
    """The model that was asked for, if one was."""
    skill_model: str | None = None
    """The model that a skill's own `model:` put in place of `model`."""
    provider: str | None = None
    """Whose API the `api` agent called."""
    image: str | None = None
    """The container image that it ran in, or the Dockerfile of that."""
    should_trigger: bool | None = None
    """For a trigger query, whether it expects the skill to be picked."""
    detector: str | None = None
    """For a trigger query, what a check of the detector found, if one was called for."""
    min_pass_rate: float = 1.0
    """The share of its trials that must pass."""
    min_score: float = 1.0
    """The score that each trial needs."""
    sequential: SequentialTest | None = None
    """The terms of `--repeat auto`, if that was used."""
    status: Status
    """Its verdict. It is `error` if errored trials could have changed the decision."""
    reason: Reason | None = None
    """Why it is `fail` or `error`."""
    repeats: Repeats | None = None
    """With several trials, their statistics."""
    trials: list[TrialResult]
    """One for each variant and repeat."""

    @property
    def used_as(self) -> str:
        """The name that the skill has in `skills_used`."""
        return self.skill_name or self.skill

    @property
    def own_trials(self) -> list[TrialResult]:
        """The trials that decide the scenario. The others are variants, for comparison."""
        return [trial for trial in self.trials if trial.variant == "default"]


class TriggerMiss(Struct, kw_only=True):
    """A trigger query that went wrong, or could not be measured."""

    query: str
    """What the user typed."""
    should_trigger: bool
    """Whether the skill was to be picked."""
    fired_instead: list[str] = []
    """The other skills that were picked."""
    reason: Reason | None = None
    """Why it failed, or could not be measured."""


class TriggerScore(Struct, kw_only=True):
    """How well one skill is picked by its trigger queries. A rate is None if it has no denominator."""

    skill: str
    """The skill that was scored."""
    agent: str
    """The agent that ran the queries."""
    model: str | None
    """The model that ran them."""
    recall: float | None
    """Of the queries that should pick the skill, the share that did."""
    specificity: float | None
    """Of the queries that should not pick it, the share that did not."""
    precision: float | None
    """Of the queries that picked it, the share that should have."""
    accuracy: float | None
    """The share of all measured queries that went as they should."""
    errors: int
    """How many queries could not be measured."""
    true_positives: int
    """How many queries picked the skill, rightly."""
    false_negatives: int
    """How many should have picked it, and did not."""
    true_negatives: int
    """How many left it alone, rightly."""
    false_positives: int
    """How many picked it, and should not have."""
    rates: dict[str, Rate]
    """The four rates again, with their counts and intervals."""
    median_detection_s: float | None = None
    """The median number of seconds until the skill was picked, over live trials."""
    listing: Listing | None = None
    """How much of the skill's description the model was shown, if that is known."""
    detector: str | None = None
    """What a check of the detector found, if one was called for."""
    misses: list[TriggerMiss] = []
    """The queries that went wrong."""
    unmeasured: list[TriggerMiss] = []
    """The queries that could not be measured."""


class Totals(Struct, kw_only=True):
    """Counts of a run's scenarios, and what the run spent and saved."""

    passed: int = 0
    """Scenarios that passed."""
    failed: int = 0
    """Scenarios that failed."""
    errors: int = 0
    """Scenarios that could not be measured."""
    skipped: int = 0
    """Scenarios that were skipped."""
    model_calls: int = 0
    """Calls that reached a real endpoint, over all trials."""
    usage: Usage = Usage()
    """What those calls used."""
    saved_calls: int = 0
    """Calls that cassettes answered."""
    saved_usage: Usage = Usage()
    """What those calls used when they were recorded."""
    user_calls: int = 0
    """The part of `model_calls` that played the user."""
    user_usage: Usage = Usage()
    """The part of `usage` that played the user."""


class Report(Struct, kw_only=True):
    """A whole run. Written as JSON, it is the report of `--json`."""

    schema_version: int = REPORT_VERSION
    """The version of this format."""
    status: Literal["pass", "fail", "error"] = "error"
    """The run's verdict."""
    exit_code: int = ExitCode.UNMEASURED
    """What the command exited with."""
    run_id: str
    """The name of the stored run."""
    started_at: str
    """When it started, in ISO 8601."""
    duration_s: float = 0.0
    """How many seconds it took."""
    project: str | None = None
    """The name of the project's folder."""
    branch: str | None = None
    """The git branch that was checked out."""
    commit: str | None = None
    """The commit that was checked out."""
    mode: Mode
    """Where the model's replies came from."""
    confined: bool = False
    """Whether the agent was confined."""
    gateway: bool = True
    """False under `--no-gateway`."""
    interrupted: bool = False
    """Whether it was stopped early."""
    regraded: bool = False
    """Whether this is a regrading of stored evidence."""
    skill: str | None = None
    """The folder that `--skill` named, from the project's root."""
    selection: list[str] = []
    """The paths and flags that chose the scenarios, such as `-k totals`."""
    collected: int = 0
    """How many scenarios those flags chose from."""
    shard: Shard | None = None
    """Which part of the scenarios this is, under `--shard`."""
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
    """The share of scenarios that had to pass."""
    allow_errors: int = 0
    """How many scenarios were allowed to go unmeasured."""
    gate: list[str] = []
    """In words: the rule that decided the run, and then those that made passing easier."""
    totals: Totals
    """Counts and sums over the whole run."""
    models: list[ModelSummary] = []
    """The figures of each agent and model."""
    scenarios: list[ScenarioResult] = []
    """One for each scenario, agent and model."""
    triggers: list[TriggerScore] = []
    """One for each skill, agent and model that has trigger queries."""
    baselines: list[BaselineComparison] = []
    """One for each skill, agent and model that was compared with its baseline."""
    history: list[HistoryPoint] = []
    """The last 30 saved results of each of those, from all branches, oldest first."""
    comparisons: list[VariantComparison] = []
    """What `--ablate` and `--against` found."""
    coverage: list[CoveredFile] = []
    """Each reference and script of the skills, with the scenarios that used it."""
    improvement: Improvement | None = None
    """Set by `improve`, whose report has no `scenarios`. `improve --json` prints its fields at the top level, with
    `exit_code`, `model_calls` and `usage`.
    """
    unused_cassettes: list[str] = []
    """Cassettes that no scenario uses."""
    pruned: bool = False
    """Whether those were deleted."""
    crashed_analysers: list[str] = []
    """How each analyser that raised did so. Its findings are missing, so the run cannot exit with 0."""
    warnings: list[str] = []
    """Warnings about the run as a whole."""
