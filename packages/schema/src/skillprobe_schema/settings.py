"""Every `run` option, once. The command's flags and the config file's keys both come from this class."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from skillprobe_schema.checks import Text

Mode = Literal["live", "scripted", "record", "replay", "refresh"]
"""Where the model's replies come from."""
Provider = Literal["anthropic", "openai", "google"]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Share = Annotated[float, Meta(ge=0, le=1)]
Chance = Annotated[float, Meta(gt=0, lt=1)]
Repeat = Annotated[int, Meta(ge=1, le=10_000)] | Literal["auto"]


def _valid_shard(typed: str) -> str:
    parts = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", typed)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise ValueError(f"`{typed}` is not I/N with I from 1 to N, as in 2/4")
    return typed


ShardText = Annotated[str, Meta(extra={"validate": _valid_shard})]

OUTPUT_SETTINGS = ("json", "junit", "html", "markdown", "github")
"""Those that choose how a report is shown."""
GATE_SETTINGS = (
    "pass_threshold",
    "allow_errors",
    "baseline",
    "base_branch",
    "regression_margin",
    "confirm",
    "fail_on_regression",
    "sanity_project_id",
    "sanity_dataset",
)
"""Those that decide the exit code once the scenarios are decided."""


def option(description: str, metavar: str | None = None, **extra: Any) -> Meta:
    return Meta(description=description, extra={"help": description, "metavar": metavar, **extra})


def option_details(name: str) -> dict[str, Any]:
    """What `option` was told of one setting. Empty for a setting that has no flag."""
    return next((meta.extra for meta in Settings.__annotations__[name].__metadata__ if meta.extra), {})


class Price(Struct, frozen=True):
    """US dollars for a million tokens. Cached tokens cost the same as other input unless stated."""

    input: Annotated[float, Meta(ge=0)]
    output: Annotated[float, Meta(ge=0)]
    cache_read: Annotated[float, Meta(ge=0)] | None = None
    cache_write: Annotated[float, Meta(ge=0)] | None = None


class Settings(Struct, frozen=True, kw_only=True):
    """The options of a run, from its flags, its config file and the defaults."""

    mode: Annotated[Mode, option("Where the model's replies come from.")] = "live"
    agent: Annotated[tuple[Text, ...], option("The agent to drive. Repeat it for a matrix.", "NAME")] = ("claude",)
    model: Annotated[tuple[Text, ...], option("The model, else the agent's own. Repeat it for a matrix.", "ID")] = ()
    max_turns: Annotated[Positive | None, option("Model calls that a trial's main thread may make.", "N")] = 8
    timeout: Annotated[Seconds, option("Seconds that a trial may take.", "SECONDS")] = 300
    concurrency: Annotated[int, Meta(ge=1, le=256), option("Trials talking to the model at once.", "N")] = 1
    repeat: Annotated[Repeat, option("Trials of each scenario, or `auto` to go on until it is clear.", "N")] = 1
    healthy_rate: Annotated[Chance, option("For `auto`: the pass rate of a scenario that is well.", "SHARE")] = 0.95
    broken_rate: Annotated[Chance, option("For `auto`: the pass rate that must be caught.", "SHARE")] = 0.5
    max_repeats: Annotated[Positive, option("For `auto`: trials after which it is inconclusive.", "N")] = 30
    confine: Annotated[Literal["auto", "on", "off"], option("Run the agent inside bubblewrap.")] = "auto"
    gateway: Annotated[bool, option("With --no-gateway the agent gets the real credential.", negatable=True)] = True
    max_cost: Annotated[Annotated[float, Meta(gt=0)] | None, option("Stop spending at this sum.", "USD")] = None

    skill: Annotated[Text | None, option("The skill under test, for other tools' formats.", "PATH", is_path=True)] = (
        None
    )
    provider: Annotated[Provider, option("Whose API the agents `api` and `opencode` call.")] = "anthropic"
    judge: Annotated[bool | None, option("Run model-graded checks. On, except in scripted mode.", negatable=True)] = (
        None
    )
    grader_model: Annotated[Text | None, option("The judge's model, as MODEL or PROVIDER:MODEL.", "ID")] = None
    judge_votes: Annotated[int, Meta(ge=1, le=99), option("Ask the judge this often, for a majority.", "N")] = 1
    trigger_calls: Annotated[Positive, option("Model calls within which a query must trigger.", "N")] = 3
    show_descriptions: Annotated[bool, option("Have Codex list skills with descriptions, not by name alone.")] = False
    scaffold: Annotated[bool, option("Run the scaffold scripts of `claude plugin eval` cases.")] = False

    ablate: Annotated[bool, option("Also run each scenario without the skill, and compare.")] = False
    against: Annotated[Text | None, option("Also run with the skill as of this git revision.", "REF")] = None

    tag: Annotated[tuple[Text, ...], option("Only scenarios with one of these tags.", "TAG")] = ()
    k: Annotated[Text | None, option("Only scenarios whose name, or skill's name, holds this.", "TEXT")] = None
    last_failed: Annotated[bool, option("Only scenarios whose latest result is a failure or an error.")] = False
    format: Annotated[tuple[Text, ...], option("Only tests written in one of these formats.", "NAME")] = ()
    changed_since: Annotated[Text | None, option("Only skills that changes since this git ref affect.", "REF")] = None
    max_per_skill: Annotated[Positive | None, option("Only the first N scenarios of each skill.", "N")] = None
    shard: Annotated[ShardText | None, option("Only this part of the scenarios, for one job of several.", "I/N")] = None
    allow_empty: Annotated[bool, option("Exit with 0, not 2, if the selection leaves nothing to run.")] = False
    resume: Annotated[bool, option("Keep the measured trials of the last run, and run the rest.")] = False
    dry_run: Annotated[bool, option("List the trials that would run, and call no model.")] = False

    min_score: Annotated[Share, option("Share of a trial's checks, by weight, that must hold.", "SHARE")] = 1.0
    min_pass_rate: Annotated[Share, option("Share of a scenario's repeats that must pass.", "SHARE")] = 1.0
    pass_threshold: Annotated[Share, option("Share of scenarios that must pass.", "SHARE")] = 1.0
    allow_errors: Annotated[Count, option("Scenarios that may go unmeasured without exit code 3.", "N")] = 0

    baseline: Annotated[Text, option("Compare with sqlite, sanity, none, or a report's PATH.json.", "STORE")] = "sqlite"
    base_branch: Annotated[
        Text | None, option("The baseline's branch: a pull request's base, else the trunk.", "NAME")
    ] = None
    regression_margin: Annotated[Share, option("How far a skill's rate may fall below its baseline.", "SHARE")] = 0.1
    confirm: Annotated[bool, option("Rerun the scenarios that flipped, to confirm a regression.", negatable=True)] = (
        True
    )
    fail_on_regression: Annotated[bool, option("Exit with 1 if a regression stands.", negatable=True)] = True
    sanity_project_id: Annotated[Text | None, option("The project of `--baseline sanity`.", "ID")] = None
    sanity_dataset: Annotated[Text, option("The dataset of `--baseline sanity`.", "NAME")] = "skill-evals"

    json: Annotated[bool, option("Print the report as JSON, and nothing else, on stdout.")] = False
    github: Annotated[bool, option("Write GitHub's job summary, annotations and step outputs.")] = False
    junit: Annotated[Text | None, option("Also write the report as JUnit XML.", "FILE", is_path=True)] = None
    html: Annotated[Text | None, option("Also write the report as one HTML page.", "FILE", is_path=True)] = None
    markdown: Annotated[Text | None, option("Also write the report as Markdown.", "FILE", is_path=True)] = None
    keep_workdir: Annotated[bool, option("Keep each trial's workdir and HOME, and print where.")] = False
    keep_runs: Annotated[Positive, option("Stored runs to keep.", "N")] = 20
    prune: Annotated[bool, option("With --mode refresh, delete cassettes that no scenario uses.")] = False

    prices: Annotated[dict[str, Price], Meta(description="Prices by model id, ahead of the built-in table.")] = {}

    @property
    def judges(self) -> bool:
        return self.mode != "scripted" if self.judge is None else self.judge

    @property
    def spends(self) -> bool:
        """Whether this mode may call a real model."""
        return self.mode in ("live", "record", "refresh")
