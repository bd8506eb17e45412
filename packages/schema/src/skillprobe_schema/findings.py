"""What a report says across trials: how steady a scenario is, and how a skill compares with its past."""

from typing import Literal

from msgspec import Struct

from skillprobe_schema.evidence import Usage
from skillprobe_schema.rates import Rate

ComparisonStatus = Literal["held", "regression", "not_confirmed", "inconclusive", "no_baseline", "unavailable"]
"""A fall is `not_confirmed` if the reruns passed, and `inconclusive` if too little could be measured to say."""


class Repeats(Struct, kw_only=True):
    """Statistics over a scenario's measured trials."""

    pass_rate: Rate
    flaky: bool
    pass_at_k: list[float]
    """For k = 1, 2, ...: the chance that at least one of k trials passes."""
    pass_all_k: list[float]
    """pass^k: the chance that all k do."""


class SequentialTest(Struct, frozen=True, kw_only=True):
    """The terms on which `--repeat auto` decides one scenario."""

    healthy_rate: float
    broken_rate: float
    false_alarm: float
    """The chance of failing a healthy scenario: this one's share of the suite's."""
    miss: float
    """The chance of passing a broken one."""
    max_trials: int


class ModelSummary(Struct, kw_only=True):
    """How one agent and model did, over the trials that decide scenarios."""

    agent: str
    model: str | None
    requested_model: str | None
    trials: Rate
    """Those that passed, of those that were measured."""
    errors: int
    """Trials that could not be measured."""
    scenarios: Rate
    usage: Usage
    saved_usage: Usage
    mean_s: float | None
    """The mean time of a measured trial."""


class Shard(Struct, frozen=True):
    index: int
    count: int
    suite: str = ""
    """A digest of all the shards' scenarios together, by which `merge` knows that they belong to one run."""


class BaselineComparison(Struct, kw_only=True):
    """How a skill's pass rate compares with its baseline's."""

    skill: str
    agent: str
    provider: str | None = None
    model: str | None
    skill_model: str | None = None
    status: ComparisonStatus
    message: str
    fails_gate: bool = False
    store: str = ""
    commit: str | None = None
    recorded_at: str | None = None
    shared: int = 0
    """Scenarios that both runs measured. The rates are over these."""
    baseline_rate: float | None = None
    rate: float | None = None
    flipped: list[str] = []
    """The names of the scenarios that passed then, and failed now."""


class HistoryPoint(Struct, kw_only=True):
    """One run's pass count for a skill."""

    skill: str
    agent: str
    provider: str | None = None
    model: str | None
    skill_model: str | None = None
    recorded_at: str
    branch: str | None = None
    commit: str | None = None
    passed: int
    total: int
    cost_usd: float | None = None


class VariantComparison(Struct, kw_only=True):
    """A skill against its absence, or against an earlier revision. Each difference is this one less the other."""

    skill: str
    agent: str
    model: str | None
    models: list[str] = []
    other_models: list[str] = []
    """The models on which each side ran. They differ if a skill has its own `model:`."""
    variant: str
    revision: str | None = None
    removed_plugins: list[str] = []
    """Plugins that the trials without the skill lacked altogether."""
    verdict: Literal["better", "worse", "inconclusive"]
    rate: Rate
    other_rate: Rate
    difference: float | None
    low: float | None
    high: float | None
    tokens: float | None = None
    """Like the time and the cost, the mean difference for one trial."""
    seconds: float | None = None
    cost_usd: float | None = None
    trigger_rates: dict[str, Rate] = {}
    """Recall, specificity and precision, if it is trigger queries that are compared. `rate` is then the accuracy."""
    other_trigger_rates: dict[str, Rate] = {}
    pass_anyway: list[str] = []
    """Scenarios whose every counterpart passed."""
    left_out: dict[str, str] = {}
    """For each scenario that was not compared, the reason."""


class CoveredFile(Struct):
    """One of a skill's files, and the scenarios that used it."""

    skill: str
    path: str
    kind: Literal["reference", "script"]
    scenarios: list[str]
    """The scenarios that read the reference, or ran the script."""


class SealedCase(Struct, kw_only=True):
    """How one case did in the final test of `improve`, over the pairs of trials in which both were measured."""

    name: str
    should_trigger: bool | None = None
    pairs: int
    before: int
    after: int
    """How many of those the original passed, and how many the rewrite."""


class Improvement(Struct, kw_only=True):
    """What `improve` found. The figures come from the sealed cases alone, and are None if those were not run."""

    verdict: Literal["improved", "no_better", "too_few_cases"] | None
    """None if nothing could be decided."""
    message: str
    skill: str
    file: str
    parts: list[str] = []
    patch: str | None = None
    """A unified diff from the project's root. Only `improved` has one."""
    applied: bool = False
    before: float | None = None
    after: float | None = None
    """The pass rates of the original and of the rewrite. Each case weighs the same."""
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    confidence: float | None = None
    """That of the interval from `low` to `high`, such as 0.9."""
    sealed: list[SealedCase] = []
    earlier_uses: int = 0
    """How many earlier rewrites the sealed cases had judged."""
    broken: list[str] = []
    """The scenarios and rivals' queries that held with the original, and not with the rewrite."""
    cases: int = 0
    cases_needed: int | None = None
    rewrites: int = 0
    trials: int = 0
    notes: list[str] = []


# As the first release named it.
Comparison = VariantComparison
