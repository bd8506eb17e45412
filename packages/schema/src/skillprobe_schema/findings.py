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
    """The share that passed."""
    flaky: bool
    """Whether some passed and some failed."""
    pass_at_k: list[float]
    """For k = 1, 2, ...: the chance that at least one of k trials passes."""
    pass_all_k: list[float]
    """For k = 1, 2, ...: the chance that all of k trials pass."""


class SequentialTest(Struct, frozen=True, kw_only=True):
    """The terms on which `--repeat auto` decides one scenario."""

    healthy_rate: float
    """The pass rate of a healthy scenario."""
    broken_rate: float
    """The pass rate of a broken one."""
    false_alarm: float
    """The chance of failing a healthy scenario: this one's share of the suite's."""
    miss: float
    """The chance of passing a broken one."""
    max_trials: int
    """The number of trials after which it is inconclusive."""


class ModelSummary(Struct, kw_only=True):
    """How one agent and model did, over the trials that decide scenarios."""

    agent: str
    """The agent's name."""
    model: str | None
    """The model that was asked for, else the one that the agent chose."""
    requested_model: str | None
    """The model that was asked for, if one was."""
    trials: Rate
    """The trials that passed, of those that were measured."""
    errors: int
    """Trials that could not be measured."""
    scenarios: Rate
    """The scenarios that passed, of those that were measured."""
    usage: Usage
    """What its calls used."""
    saved_usage: Usage
    """What cassettes saved."""
    mean_s: float | None
    """The mean number of seconds of a measured trial."""
    mean_cost_usd: float | None = None
    """The mean cost of a measured trial. Replayed calls count as they were recorded."""


class Shard(Struct, frozen=True):
    """One part of a run that `--shard` divides."""

    index: int
    """Which part, from 1."""
    count: int
    """How many parts there are."""
    suite: str = ""
    """A digest of all the shards' scenarios together, by which `merge` knows that they belong to one run."""


class BaselineComparison(Struct, kw_only=True):
    """How a skill's pass rate compares with its baseline's."""

    skill: str
    """The skill that was compared."""
    agent: str
    """The agent that ran it."""
    provider: str | None = None
    """Whose API the `api` agent called."""
    model: str | None
    """The model that ran it."""
    skill_model: str | None = None
    """The model that a skill's own `model:` put in place of `model`."""
    status: ComparisonStatus
    """A fall is `not_confirmed` if the reruns passed, and `inconclusive` if too little could be measured."""
    message: str
    """The finding in words."""
    fails_gate: bool = False
    """Whether it makes the exit code 1."""
    store: str = ""
    """Where the baseline came from."""
    commit: str | None = None
    """The baseline's commit."""
    recorded_at: str | None = None
    """When the baseline was saved."""
    shared: int = 0
    """Scenarios that both runs measured. The rates are over these."""
    baseline_rate: float | None = None
    """The share that passed then."""
    rate: float | None = None
    """The share that passed now."""
    flipped: list[str] = []
    """The names of the scenarios that passed then, and failed now."""


class HistoryPoint(Struct, kw_only=True):
    """One run's pass count for a skill."""

    skill: str
    """The skill under test."""
    agent: str
    """The agent that ran it."""
    provider: str | None = None
    """Whose API the `api` agent called."""
    model: str | None
    """The model that ran it."""
    skill_model: str | None = None
    """The model that a skill's own `model:` put in place of `model`."""
    recorded_at: str
    """When it was saved: ISO 8601, in UTC."""
    branch: str | None = None
    """The run's git branch."""
    commit: str | None = None
    """The run's commit."""
    passed: int
    """Scenarios that passed."""
    total: int
    """Scenarios that were measured."""
    cost_usd: float | None = None
    """What they cost, if that is known."""


class VariantComparison(Struct, kw_only=True):
    """A skill against its absence, or against an earlier revision. Each difference is this one less the other."""

    skill: str
    """The skill that was compared."""
    agent: str
    """The agent that ran both sides."""
    model: str | None
    """The model of the scenarios."""
    models: list[str] = []
    """The models on which this side ran."""
    other_models: list[str] = []
    """The models on which the other side ran. They differ if a skill has its own `model:`."""
    variant: str
    """The other side: `without` or `against`."""
    revision: str | None = None
    """For `against`, the git revision."""
    removed_plugins: list[str] = []
    """Plugins that the trials without the skill lacked altogether."""
    verdict: Literal["better", "worse", "inconclusive"]
    """How this side compares with the other."""
    rate: Rate
    """This side's pass rate."""
    other_rate: Rate
    """The other side's pass rate."""
    difference: float | None
    """`rate` less `other_rate`."""
    low: float | None
    """The lower end of the difference's 95% interval."""
    high: float | None
    """The upper end of that interval."""
    tokens: float | None = None
    """The mean difference in tokens, for one trial."""
    seconds: float | None = None
    """The mean difference in time, for one trial."""
    cost_usd: float | None = None
    """The mean difference in cost, for one trial."""
    trigger_rates: dict[str, Rate] = {}
    """Recall, specificity and precision, if it is trigger queries that are compared. `rate` is then the accuracy."""
    other_trigger_rates: dict[str, Rate] = {}
    """The same rates for the other side."""
    pass_anyway: list[str] = []
    """Scenarios whose every counterpart passed."""
    left_out: dict[str, str] = {}
    """For each scenario that was not compared, the reason."""


class CoveredFile(Struct):
    """One of a skill's files, and the scenarios that used it."""

    skill: str
    """The skill that has it."""
    path: str
    """Its path within the skill."""
    kind: Literal["reference", "script"]
    """Whether it is there to be read or to be run."""
    scenarios: list[str]
    """The scenarios that read the reference, or ran the script."""


class SealedCase(Struct, kw_only=True):
    """How one case did in the final test of `improve`, over the pairs of trials in which both were measured."""

    name: str
    """The scenario or trigger query."""
    should_trigger: bool | None = None
    """For a trigger query, whether it expects the skill to be picked."""
    pairs: int
    """How many such pairs there were."""
    before: int
    """How many of those the original passed."""
    after: int
    """How many the rewrite passed."""


class Improvement(Struct, kw_only=True):
    """What `improve` found. The figures come from the sealed cases alone, and are None if those were not run."""

    verdict: Literal["improved", "no_better", "too_few_cases"] | None
    """None if nothing could be decided."""
    message: str
    """The verdict in words."""
    skill: str
    """The skill that was rewritten."""
    file: str
    """Its SKILL.md."""
    parts: list[str] = []
    """Which of `description` and `body` were open to rewriting."""
    patch: str | None = None
    """A unified diff from the project's root. Only `improved` has one."""
    applied: bool = False
    """Whether `--apply` wrote the rewrite."""
    before: float | None = None
    """The pass rate of the original. Each case weighs the same."""
    after: float | None = None
    """The pass rate of the rewrite."""
    difference: float | None = None
    """`after` less `before`."""
    low: float | None = None
    """The lower end of the difference's interval."""
    high: float | None = None
    """The upper end of that interval."""
    confidence: float | None = None
    """That of the interval from `low` to `high`, such as 0.9."""
    sealed: list[SealedCase] = []
    """How each sealed case did."""
    earlier_uses: int = 0
    """How many earlier rewrites the sealed cases had judged."""
    broken: list[str] = []
    """The scenarios and rivals' queries that held with the original, and not with the rewrite."""
    cases: int = 0
    """How many cases the skill has."""
    cases_needed: int | None = None
    """How many it would need, if it has too few."""
    rewrites: int = 0
    """How many rewrites were tried."""
    trials: int = 0
    """How many trials were run."""
    notes: list[str] = []
    """Remarks on the search and its result."""


# As the first release named it.
Comparison = VariantComparison
