"""The shape of our own file format: a YAML file with one scenario, or with several under `each`."""

import difflib
import re
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct, field

from skillprobe_runner.collect.requirement_entries import ImageEntry, RequiresEntry, ServiceEntry
from skillprobe_runner.collect.stub_entries import StubsEntry
from skillprobe_sandbox.sandbox import WORKDIR_NAME
from skillprobe_schema import Check, Regex, paths
from skillprobe_schema.answers import Answer
from skillprobe_schema.checks import Text
from skillprobe_schema.decoding import BoolOrText
from skillprobe_schema.scenario import ScriptedReply
from skillprobe_schema.settings import Positive, Seconds, Share

_RESERVED_VARIABLES = ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "TMPDIR", "PWD")


def fixture_path(typed: str) -> str:
    path = paths.normalize(typed)
    if paths.covers(f"home:{WORKDIR_NAME}", path):
        raise ValueError(f"`{typed}` is the workdir. Name it with `ws:`.")
    if any(len(segment.encode()) > 255 for segment in paths.split(path)[1]):
        raise ValueError("a file name is over the limit of 255 bytes")
    return path


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(f"`{name}` is not the name of an environment variable")
    if name.upper() in _RESERVED_VARIABLES:
        raise ValueError(f"{name} belongs to the sandbox, and cannot be set")
    return name


def folder_name(name: str) -> str:
    if not re.fullmatch(r"[^./\\\0][^/\\\0]{0,99}", name):
        raise ValueError(f"`{name}` cannot be a folder's name")
    return name


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("a NUL character cannot be passed to a program")
    return text


def _valid_prompt(prompt: str) -> str:
    if not prompt.strip():
        raise ValueError("it is blank")
    return prompt


FixturePath = Annotated[str, Meta(min_length=1, extra={"validate": fixture_path})]
VariableName = Annotated[str, Meta(extra={"validate": _variable_name})]
Prompt = Annotated[str, Meta(extra={"validate": _valid_prompt})]
Argument = Annotated[str, Meta(extra={"validate": _without_nul})]


class SkillEntry(Struct):
    shorthand = "path"
    path: Text
    """The folder that holds SKILL.md."""
    name: Annotated[str, Meta(extra={"validate": folder_name})] | None = None
    """Install it under this name, in place of its folder's."""


class CopyEntry(Struct):
    shorthand = "source"
    source: Text = field(name="from")
    """The file, or the folder whose contents are copied. It may be anywhere that you can read. Links inside it are
    resolved, and one that leaves both it and the project is refused.
    """
    to: FixturePath = "ws:"
    """Where it goes: a path in the workdir, or a `home:` path."""


class FixtureEntry(Struct):
    copy: tuple[CopyEntry, ...] = ()
    """Folders or files to copy in."""
    files: dict[FixturePath, str] = {}
    """The text of each file, by its path. `home:` paths seed HOME."""
    git: bool = False
    """Make the workdir a repository on `main`, with the copies and files in one fixed commit."""
    setup: tuple[Argument, ...] = ()
    """Lines of shell to run in the workdir once it is filled, isolated like the agent. A failure is an `error`."""
    services: tuple[ServiceEntry, ...] = ()
    """Servers to start after `setup`, for the whole trial."""


class ToolsEntry(Struct):
    allow: tuple[Text, ...] | None = None
    """Grant only these, as Claude Code's permission rules such as `Bash(git *)`. By default all is granted."""
    deny: tuple[Text, ...] = ()
    """Refuse these, even if `allow` has them."""


class ReplayEntry(Struct):
    ignore: tuple[Regex, ...] = ()
    """Regexes for the parts of tool results that may differ from the recording."""
    controls: bool | None = None
    """Whether the skill as recorded may run, to tell an edit from noise. By default it may, unless `pass_env` hands
    over a value.
    """


class TurnEntry(Struct):
    shorthand = "prompt"
    prompt: Prompt
    """What the user types, once the agent has answered the message before."""
    checks: Annotated[tuple[Check, ...], Meta(min_length=1)] = field(name="assert", default=())
    """Checks that look at this turn alone."""


class UserEntry(Struct):
    goal: Prompt
    """What the user wants, in their own words."""
    knows: tuple[Prompt, ...] = ()
    """Facts, each told word for word, and only when asked for."""
    max_replies: Annotated[int, Meta(ge=1, le=100)] = 10
    """How often the user may answer."""


class ScenarioKeys(Struct, kw_only=True):
    """A scenario's keys. None is required here, since defaults may give it."""

    version: Literal[1] = 1
    """The version of this format."""
    name: Text | None = None
    """Unique among the skill's scenarios. By default, the file's name."""
    description: str = ""
    """A note for people. It changes nothing."""
    kind: Literal["happy", "trap"] = "happy"
    """A trap plants something for the skill to notice."""
    tags: tuple[Text, ...] = ()
    """Words by which `--tag` selects it."""
    skip: BoolOrText = False
    """Leave it out: true, or the reason."""
    skill: SkillEntry | None = None
    """The skill under test. By default, the nearest SKILL.md above this file."""
    rivals: tuple[SkillEntry, ...] = ()
    """Other skills to install beside it, or globs such as `skills/*`. A glob leaves out the skill under test,
    `node_modules` and virtual environments, and must match some skill. To rename a match, list it by itself as well.
    """
    plugin: Text | None = None
    """A Claude Code plugin's folder, to load whole. If it has just one skill, or just one in `skills/`, that is the
    skill under test.
    """
    depends_on: tuple[Text, ...] = ()
    """Further paths or globs that the trial uses though they are not installed, such as the source of a command on
    PATH. A change to them counts as a change to the skill.
    """
    withhold: tuple[Text, ...] = ()
    """Globs of further files of the skill to keep from the agent. `!GLOB` lets some in."""
    requires: RequiresEntry = field(default_factory=RequiresEntry)
    """The commands and packages that the skill needs."""
    image: ImageEntry | None = None
    """Run it in a container of this image."""
    fixture: FixtureEntry = field(default_factory=FixtureEntry)
    """What is in the workdir and HOME at the start. Its parts are applied in the order `copy`, `files`, `git`, `setup`,
    `services`.
    """
    stubs: StubsEntry = field(default_factory=StubsEntry)
    """Commands and MCP tools with set answers, in place of the real ones."""
    env: dict[VariableName, Argument] = {}
    """Variables to set. HOME, USERPROFILE, CLAUDE_CONFIG_DIR, TMPDIR and PWD are refused."""
    pass_env: tuple[VariableName, ...] = ()
    """Names of your variables to pass through. Their values are redacted, and an unset one is an `error`."""
    tools: ToolsEntry = field(default_factory=ToolsEntry)
    """Which tools the agent may use."""
    network: bool = True
    """False leaves only the gateway reachable. It needs confinement or an `image`."""
    model: Text | None = None
    """The model. By default the config's, or else the agent's own."""
    max_turns: Positive | None = None
    """Model calls that the main thread may make. Needing more is a failure. By default 8 for each turn."""
    timeout: Seconds | None = None
    """Seconds that a trial may take. Running out is an `error`. By default 300 for each turn."""
    background_wait: Seconds = 20
    """Seconds that background work may run on after the agent's answer. It is then ended, with a warning. Only Claude
    Code waits.
    """
    min_pass_rate: Share | None = None
    """The share of `--repeat` trials that must pass. By default, all of them."""
    prompt: Prompt = ""
    """What the user types. `/name` loads that skill, and plain words leave the choice to the model. It is required
    unless there are `turns`.
    """
    turns: Annotated[tuple[TurnEntry, ...], Meta(min_length=1)] = ()
    """The user's messages, after `prompt`."""
    answers: tuple[Answer, ...] = ()
    """What the user says to the agent's questions and requests for permission."""
    user: UserEntry | None = None
    """A model plays the user, after `answers` and `turns`."""
    checks: Annotated[tuple[Check, ...], Meta(min_length=1)] = field(name="assert", default=())
    """The checks, all of which must hold. It is required unless a turn has checks."""
    script: tuple[ScriptedReply, ...] = ()
    """The model's replies in `--mode scripted`, one a call."""
    prompt_without_skill: Text | None = None
    """The prompt of the trial that `--ablate` runs without the skill."""
    replay: ReplayEntry = field(default_factory=ReplayEntry)
    """How a replay is compared with its recording."""


class PartialScenarioFile(ScenarioKeys, kw_only=True):
    """One test of a skill, or several under `each`. Defaults may give any of its keys."""

    each: Annotated[tuple[ScenarioKeys, ...], Meta(min_length=1)] = ()
    """Several scenarios, which share the file's other keys. One with no `name` is named by its position, as in
    `totals-2`.
    """


class ScenarioFile(PartialScenarioFile, kw_only=True):
    """One test of a skill, or several under `each`."""

    json_schema_rules: ClassVar[dict[str, Any]] = {
        "anyOf": [{"required": ["prompt", "assert"]}, {"required": ["turns"]}, {"required": ["each"]}]
    }


SCENARIO_KEYS = frozenset(ScenarioFile.__struct_encode_fields__)


def key_meant(typed: str) -> str | None:
    """The scenario's key that this is, or is a slip for."""
    return next(iter(difflib.get_close_matches(typed, SCENARIO_KEYS, n=1, cutoff=0.8)), None)
