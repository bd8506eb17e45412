"""The core's options, and the values of all options for a run."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from skillprobe_schema.checks import Text
from skillprobe_schema.images import ImageReference
from skillprobe_schema.options import EVERYDAY, SCOPE_GROUPS, Option, Scope, declared_options, option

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


class Price(Struct, frozen=True):
    """US dollars for a million tokens. Cached tokens cost the same as other input unless stated."""

    input: Annotated[float, Meta(ge=0)]
    """US dollars for a million input tokens."""
    output: Annotated[float, Meta(ge=0)]
    """For a million output tokens."""
    cache_read: Annotated[float, Meta(ge=0)] | None = None
    """For a million tokens read from the cache. By default `input`."""
    cache_write: Annotated[float, Meta(ge=0)] | None = None
    """For a million tokens written to the cache. By default `input`."""
    cache_write_1h: Annotated[float, Meta(ge=0)] | None = None
    """For cache entries that last an hour. If only `cache_write` is stated: twice `input`, or that if it is more."""
    web_search: Annotated[float, Meta(ge=0)] | None = None
    """For a thousand searches that the vendor makes. By default its usual fee."""


class PluginValue(Struct, frozen=True):
    """The value of a plugin's option, with what must be known of it where no plugin is at hand."""

    value: Any
    default: Any
    scope: Scope


class _ReleasedNames(Struct, frozen=True, kw_only=True):
    """Options that the bundled plugins declare, and that release 0.1.0 had on `Settings`. No name is added here."""

    show_descriptions: bool = False
    scaffold: bool = False
    ablate: bool = False
    against: str | None = None
    baseline: str = "sqlite"
    base_branch: str | None = None
    regression_margin: float = 0.1
    confirm: bool = True
    fail_on_regression: bool = True
    sanity_project_id: str | None = None
    sanity_dataset: str = "skill-evals"
    github: bool = False


class Settings(_ReleasedNames, frozen=True, kw_only=True):
    """The value of every option, for a run or one trial. A plugin reads its own with `Options.of(settings)`.

    The options that the bundled plugins had in release 0.1.0, such as `baseline` and `ablate`, are also attributes
    and constructor arguments.
    """

    mode: Annotated[
        Mode,
        option(
            "Where the model's replies come from: the model (live), the scenario's `script` (scripted) or cassettes "
            "(replay). `record` saves cassettes, and `refresh` records only those that no longer hold.",
            scope="trial",
            group=EVERYDAY,
        ),
    ] = "live"
    max_turns: Annotated[
        Positive | None,
        option("Model calls that a trial's main thread may make. Needing more is a failure.", "N", scope="trial"),
    ] = 8
    timeout: Annotated[
        Seconds,
        option("Seconds that a trial may take. Running out is an error, not a failure.", "SECONDS", scope="trial"),
    ] = 300
    confine: Annotated[
        Literal["auto", "on", "off"],
        option(
            "Run the agent inside bubblewrap: `auto` where that works, while `on` refuses to run without it.",
            scope="trial",
            group="Isolation",
        ),
    ] = "auto"
    image: Annotated[
        ImageReference | None, option("Run every trial in a container of this image.", "REF", scope="trial")
    ] = None
    gateway: Annotated[
        bool,
        option(
            "With --no-gateway the agent and its commands get the real credential, as Bedrock and Vertex need. That "
            "allows only live mode, and loses --max-cost, `network: false` and the quick stop on a bad credential.",
            scope="trial",
            group="Isolation",
            negatable=True,
        ),
    ] = True
    provider: Annotated[Provider, option("Whose API the agents `api` and `opencode` call.", scope="trial")] = (
        "anthropic"
    )
    judge: Annotated[
        bool | None,
        option(
            "Run model-graded checks. On, except in scripted mode and for cases.json.",
            scope="trial",
            group="The judge",
            negatable=True,
        ),
    ] = None
    grader_model: Annotated[
        Text | None,
        option(
            "The judge's model, as MODEL or PROVIDER:MODEL. By default the trial's.",
            "ID",
            scope="trial",
            group="The judge",
        ),
    ] = None
    judge_votes: Annotated[
        int,
        Meta(ge=1, le=99),
        option("Ask the judge this often, for a majority.", "N", scope="trial", group="The judge"),
    ] = 1
    user_model: Annotated[
        Text | None,
        option(
            "The model that plays a `user`, as MODEL or PROVIDER:MODEL. By default the trial's.", "ID", scope="trial"
        ),
    ] = None
    on_drift: Annotated[
        Literal["pass", "error"],
        option(
            "The verdict of a replay whose results differ, though the skill is not the cause.",
            scope="trial",
            group="Record and replay",
        ),
    ] = "pass"
    on_stale: Annotated[
        Literal["error", "warn"],
        option(
            "With `warn`, a stale cassette is played, and its trial is at best skipped as unverified.",
            scope="trial",
            group="Record and replay",
        ),
    ] = "error"
    trigger_calls: Annotated[
        Positive, option("Model calls within which a trigger query must pick the skill.", "N", scope="trial")
    ] = 3
    min_score: Annotated[
        Share,
        option(
            "Share of a trial's checks, by weight, that must hold.", "SHARE", scope="trial", group=SCOPE_GROUPS["gate"]
        ),
    ] = 1.0

    agent: Annotated[
        tuple[Text, ...],
        option(
            "The agent: claude, codex, gemini, opencode, copilot, api or oracle. Repeat it for a matrix.",
            "NAME",
            scope="execution",
            group=EVERYDAY,
        ),
    ] = ("claude",)
    model: Annotated[
        tuple[Text, ...],
        option("The model, else the agent's own. Repeat it for a matrix.", "ID", scope="execution", group=EVERYDAY),
    ] = ()
    skill: Annotated[
        Text | None,
        option(
            "The skill under test, for other tools' formats. By default the nearest SKILL.md.",
            "PATH",
            scope="execution",
            group=SCOPE_GROUPS["selection"],
            is_path=True,
        ),
    ] = None
    withhold: Annotated[
        tuple[Text, ...],
        option(
            "Keep these files of a skill from the agent. `!GLOB` lets some in. Repeatable.",
            "GLOB",
            scope="execution",
            group="Isolation",
        ),
    ] = ()
    concurrency: Annotated[
        int, Meta(ge=1, le=256), option("Trials talking to the model at once.", "N", scope="execution", group=EVERYDAY)
    ] = 1
    repeat: Annotated[
        Repeat,
        option(
            "Trials of each scenario, or `auto` to go on until it is clear.", "N", scope="execution", group=EVERYDAY
        ),
    ] = 1
    healthy_rate: Annotated[
        Chance,
        option(
            "For `auto`: the pass rate of a scenario that is well.",
            "SHARE",
            scope="execution",
            group="With --repeat auto",
        ),
    ] = 0.95
    broken_rate: Annotated[
        Chance,
        option(
            "For `auto`: the pass rate that must be caught.", "SHARE", scope="execution", group="With --repeat auto"
        ),
    ] = 0.5
    max_repeats: Annotated[
        Positive,
        option(
            "For `auto`: trials after which it is inconclusive.", "N", scope="execution", group="With --repeat auto"
        ),
    ] = 30
    min_pass_rate: Annotated[
        Share,
        option("Share of a scenario's repeats that must pass.", "SHARE", scope="execution", group=SCOPE_GROUPS["gate"]),
    ] = 1.0
    max_cost: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        option("Stop spending at this sum.", "USD", scope="execution", group=EVERYDAY),
    ] = None
    prices: Annotated[
        dict[str, Price], option("Prices by model id, ahead of the built-in table.", scope="execution")
    ] = {}
    keep_workdir: Annotated[
        bool,
        option("Keep each trial's workdir and HOME, and print where.", scope="execution", group=SCOPE_GROUPS["output"]),
    ] = False

    tag: Annotated[
        tuple[Text, ...],
        option("Only scenarios with one of these tags. Repeatable.", "TAG", scope="selection", group=EVERYDAY),
    ] = ()
    k: Annotated[
        Text | None,
        option(
            "Only scenarios whose name, or skill's name, holds this, in any case.",
            "TEXT",
            scope="selection",
            group=EVERYDAY,
        ),
    ] = None
    last_failed: Annotated[
        bool, option("Only scenarios whose latest result is a failure or an error.", scope="selection", group=EVERYDAY)
    ] = False
    format: Annotated[
        tuple[Text, ...],
        option(
            "Only tests in one of these formats: skillprobe, expectations, evals-json, cases-json, plugin-eval, "
            "trigger or harbor. Repeatable.",
            "NAME",
            scope="selection",
        ),
    ] = ()
    changed_since: Annotated[
        Text | None, option("Only skills that changes since this git ref affect.", "REF", scope="selection")
    ] = None
    max_per_skill: Annotated[
        Positive | None,
        option(
            "Only each skill's first N scenarios and first N trigger queries. A skipped test takes no place.",
            "N",
            scope="selection",
        ),
    ] = None
    shard: Annotated[
        ShardText | None,
        option(
            "Only this part of the scenarios, for one job of N. They are dealt out by id, with their repeats. A shard"
            " that gets none exits with 0.",
            "I/N",
            scope="selection",
        ),
    ] = None
    allow_empty: Annotated[
        bool,
        option(
            "Exit with 0, not 2, if the selection leaves nothing to run.", scope="selection", group=SCOPE_GROUPS["gate"]
        ),
    ] = False
    keep_going: Annotated[
        bool, option("Report a file that cannot be loaded as an error, and run the others.", scope="selection")
    ] = False
    require_tests: Annotated[
        bool,
        option(
            "Exit with 1, after the run, if a skill in the selection has no test.",
            scope="selection",
            group=SCOPE_GROUPS["gate"],
        ),
    ] = False
    resume: Annotated[
        bool,
        option(
            "Keep the measured trials of the last run in this mode whose inputs are unchanged, and run the rest.",
            scope="selection",
        ),
    ] = False
    untrusted: Annotated[
        bool,
        option(
            "For a stranger's scenarios: refuse `pass_env`, an `image`, and files outside the project or in a .git. "
            "It needs --confine on and the gateway.",
            scope="selection",
            group="Isolation",
        ),
    ] = False
    dry_run: Annotated[
        bool, option("List the trials that would run, and call no model.", scope="selection", group=EVERYDAY)
    ] = False

    pass_threshold: Annotated[Share, option("Share of scenarios that must pass.", "SHARE", scope="gate")] = 1.0
    allow_errors: Annotated[
        Count, option("Scenarios that may go unmeasured without exit code 3.", "N", scope="gate")
    ] = 0

    json: Annotated[bool, option("Print the report as JSON, and nothing else, on stdout.", scope="output")] = False
    verbose: Annotated[
        bool, option("Log on stderr what happens, with secrets redacted.", scope="output", group=EVERYDAY)
    ] = False
    junit: Annotated[
        Text | None, option("Also write the report as JUnit XML.", "FILE", scope="output", is_path=True)
    ] = None
    html: Annotated[
        Text | None,
        option("Also write the report as one HTML page.", "FILE", scope="output", group=EVERYDAY, is_path=True),
    ] = None
    markdown: Annotated[
        Text | None, option("Also write the report as Markdown.", "FILE", scope="output", is_path=True)
    ] = None

    keep_runs: Annotated[
        Positive, option("Stored runs to keep: N that called a model, and N others.", "N", scope="storage")
    ] = 20
    prune: Annotated[
        bool,
        option(
            "With --mode refresh, delete cassettes that no scenario uses.", scope="storage", group="Record and replay"
        ),
    ] = False

    plugin_values: dict[str, PluginValue] = {}
    """Where the other options of plugins are kept. Read them with `Options.of`."""

    @property
    def judges(self) -> bool:
        return self.mode != "scripted" if self.judge is None else self.judge

    @property
    def spends(self) -> bool:
        """Whether this mode may call a real model."""
        return self.mode in ("live", "record", "refresh")

    def values(self) -> dict[str, Any]:
        """Return the value of every option, the plugins' too, by name."""
        own = structs.asdict(self)
        return {name: held.value for name, held in own.pop("plugin_values").items()} | own

    def trial_options(self, *, changed_only: bool = False) -> dict[str, Any]:
        """Return the values of the options that bear on a trial's result: all, or those not at their default."""
        defaults = _TRIAL_DEFAULTS | {name: held.default for name, held in self._plugins_trial_values().items()}
        values = self.values()
        return {name: values[name] for name in sorted(defaults) if not changed_only or values[name] != defaults[name]}

    def for_trial_alone(self) -> "Settings":
        """Return a copy in which all that does not bear on a trial's result is at its default."""
        own = {name: getattr(self, name) for name in _TRIAL_DEFAULTS}
        return Settings(**own, plugin_values=self._plugins_trial_values())

    def _plugins_trial_values(self) -> dict[str, PluginValue]:
        return {name: held for name, held in self.plugin_values.items() if held.scope == "trial"}


CORE_OPTIONS = declared_options(Settings, "builtins")
_TRIAL_DEFAULTS = {name: item.default for name, item in CORE_OPTIONS.items() if item.scope == "trial"}
_TRIAL_DEFAULTS["show_descriptions"] = False  # The one of `_ReleasedNames` that has this scope.


def make_settings(values: Mapping[str, Any], options: Mapping[str, Option]) -> Settings:
    """Return the settings in which these options have these values, or else their defaults."""
    own = dict(values)
    plugin_values = {
        name: PluginValue(own.pop(name, item.default), item.default, item.scope)
        for name, item in options.items()
        if name not in Settings.__struct_fields__
    }
    return Settings(**own, plugin_values=plugin_values)
