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


def _about(description: str) -> Meta:
    return Meta(description=description)


FixturePath = Annotated[str, Meta(min_length=1, extra={"validate": fixture_path})]
VariableName = Annotated[str, Meta(extra={"validate": _variable_name})]
Prompt = Annotated[str, Meta(extra={"validate": _valid_prompt})]
Argument = Annotated[str, Meta(extra={"validate": _without_nul})]


class SkillEntry(Struct):
    shorthand = "path"
    path: Annotated[Text, _about("The folder that holds SKILL.md.")]
    name: Annotated[str, Meta(extra={"validate": folder_name}), _about("Install it under this name.")] | None = None


class CopyEntry(Struct):
    shorthand = "source"
    source: Text = field(name="from")
    to: FixturePath = "ws:"


class FixtureEntry(Struct):
    copy: Annotated[tuple[CopyEntry, ...], _about("Folders or files to copy in.")] = ()
    files: Annotated[dict[FixturePath, str], _about("The text of each file. `home:` paths seed HOME.")] = {}
    git: Annotated[bool, _about("Make the workdir a git repository, with all this committed.")] = False
    setup: Annotated[tuple[Argument, ...], _about("Lines of shell to run in the workdir, once it is filled.")] = ()
    services: Annotated[tuple[ServiceEntry, ...], _about("Servers to start after `setup`, for the whole trial.")] = ()


class ToolsEntry(Struct):
    allow: Annotated[tuple[Text, ...] | None, _about("Approve only these. Rules such as `Bash(git *)` work.")] = None
    deny: Annotated[tuple[Text, ...], _about("Refuse these.")] = ()


class ReplayEntry(Struct):
    ignore: Annotated[tuple[Regex, ...], _about("Parts of tool results that may differ from the recording.")] = ()
    controls: Annotated[bool | None, _about("Whether the skill as recorded may run, to tell an edit from noise.")] = (
        None
    )


class TurnEntry(Struct):
    shorthand = "prompt"
    prompt: Prompt
    checks: Annotated[tuple[Check, ...], Meta(min_length=1), _about("On this turn alone.")] = field(
        name="assert", default=()
    )


class UserEntry(Struct):
    goal: Annotated[Prompt, _about("What the user wants, in their own words.")]
    knows: Annotated[tuple[Prompt, ...], _about("Facts, each told word for word, and only when asked for.")] = ()
    max_replies: Annotated[int, Meta(ge=1, le=100), _about("How often the user may answer.")] = 10


class ScenarioKeys(Struct, kw_only=True):
    """A scenario's keys. None is required here, since defaults may give it."""

    version: Annotated[Literal[1], _about("The version of this format.")] = 1
    name: Annotated[Text | None, _about("By default, the file's name.")] = None
    description: Annotated[str, _about("For people. It changes nothing.")] = ""
    kind: Annotated[Literal["happy", "trap"], _about("A trap plants something for the skill to notice.")] = "happy"
    tags: tuple[Text, ...] = ()
    skip: Annotated[BoolOrText, _about("Leave it out: true, or the reason.")] = False
    skill: Annotated[SkillEntry | None, _about("By default, the nearest SKILL.md above this file.")] = None
    rivals: Annotated[tuple[SkillEntry, ...], _about("Other skills to install beside it, or globs for them.")] = ()
    plugin: Annotated[Text | None, _about("A whole plugin folder to load.")] = None
    depends_on: Annotated[
        tuple[Text, ...], _about("Further paths or globs that it uses, which are not installed.")
    ] = ()
    withhold: Annotated[tuple[Text, ...], _about("Files of the skill's not to install. `!GLOB` lets some in.")] = ()
    requires: RequiresEntry = field(default_factory=RequiresEntry)
    image: Annotated[ImageEntry | None, _about("Run it in a container of this image.")] = None
    fixture: FixtureEntry = field(default_factory=FixtureEntry)
    stubs: StubsEntry = field(default_factory=StubsEntry)
    env: dict[VariableName, Argument] = {}
    pass_env: Annotated[tuple[VariableName, ...], _about("Variables to pass through, redacted.")] = ()
    tools: ToolsEntry = field(default_factory=ToolsEntry)
    network: Annotated[bool, _about("False leaves only the gateway reachable. It needs confinement.")] = True
    model: Text | None = None
    max_turns: Positive | None = None
    timeout: Seconds | None = None
    background_wait: Annotated[Seconds, _about("How long a finished agent's background commands may run on.")] = 20
    min_pass_rate: Share | None = None
    prompt: Prompt = ""
    turns: Annotated[tuple[TurnEntry, ...], Meta(min_length=1), _about("The user's messages, after `prompt`.")] = ()
    answers: Annotated[tuple[Answer, ...], _about("To the agent's questions and requests for permission.")] = ()
    user: Annotated[UserEntry | None, _about("A model plays the user, after `answers` and `turns`.")] = None
    checks: Annotated[tuple[Check, ...], Meta(min_length=1)] = field(name="assert", default=())
    script: Annotated[tuple[ScriptedReply, ...], _about("The model's replies in `--mode scripted`, one a call.")] = ()
    prompt_without_skill: Annotated[Text | None, _about("The prompt of the run without the skill.")] = None
    replay: ReplayEntry = field(default_factory=ReplayEntry)


class PartialScenarioFile(ScenarioKeys, kw_only=True):
    """One test of a skill, or several under `each`. Defaults may give any of its keys."""

    each: Annotated[
        tuple[ScenarioKeys, ...], Meta(min_length=1), _about("Each is a scenario. The other keys are what they share.")
    ] = ()


class ScenarioFile(PartialScenarioFile, kw_only=True):
    """One test of a skill, or several under `each`."""

    json_schema_rules: ClassVar[dict[str, Any]] = {
        "anyOf": [{"required": ["prompt", "assert"]}, {"required": ["turns"]}, {"required": ["each"]}]
    }


SCENARIO_KEYS = frozenset(ScenarioFile.__struct_encode_fields__)


def key_meant(typed: str) -> str | None:
    """The scenario's key that this is, or is a slip for."""
    return next(iter(difflib.get_close_matches(typed, SCENARIO_KEYS, n=1, cutoff=0.8)), None)
