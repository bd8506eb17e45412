"""A scenario as the engine runs it, whatever file format it came from, and the trials planned from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field, structs

from skillprobe_schema.answers import Answer
from skillprobe_schema.checks import Check, Text
from skillprobe_schema.findings import SequentialTest
from skillprobe_schema.images import Image
from skillprobe_schema.settings import Settings
from skillprobe_schema.skills import Plugin, Skill
from skillprobe_schema.storage import slug
from skillprobe_schema.stubs import Stubs


class ScriptedCall(Struct, frozen=True):
    """A tool call that the scripted model makes."""

    tool: Text
    """The tool's name, such as `Bash`."""
    input: dict[str, Any] = {}
    """The tool's input. `{{workdir}}`, `{{home}}` and `{{skill_dir}}` are filled in."""
    subagent: "tuple[ScriptedReply, ...]" = ()
    """The replies for the subagent that this call starts."""


ScriptedReply = str | ScriptedCall | tuple[str | ScriptedCall, ...]
"""One reply of the scripted model: text, a tool call, or several of them."""


class Service(Struct, frozen=True):
    """A server that runs in the trial's sandbox, from before the agent starts until the checks have ended."""

    run: str
    port: int
    timeout: float = 30.0
    """Seconds in which it must start to listen."""


class Requirements(Struct, frozen=True, omit_defaults=True):
    """What the skill needs installed. Each list is sorted."""

    commands: tuple[str, ...] = ()
    python: tuple[str, ...] = ()
    npm: tuple[str, ...] = ()


class Fixture(Struct, frozen=True):
    """What is in the workdir and HOME when the agent starts. The parts are applied in this order."""

    copies: tuple[tuple[Path, str], ...] = ()
    """Files or folders, each with the `ws:` or `home:` path that it is copied to."""
    files: dict[str, str] = {}
    git: bool = False
    setup: tuple[str, ...] = ()
    services: tuple[Service, ...] = ()


class Dependency(Struct, frozen=True):
    """Files of the project's that a trial depends on, besides its skills and plugins."""

    path: Path
    """A file or a folder."""
    name: str
    """That path, relative to the project's root."""
    glob: str = ""
    """If given, only what this matches in the folder."""
    is_linked: bool = False
    """Whether it is one of the scenario's `linked` folders, which a trial gets a copy of."""


class Persona(Struct, frozen=True):
    """The user whom a model plays."""

    goal: str
    knows: tuple[str, ...] = ()


class Scoring(Struct, frozen=True):
    """How one check counts."""

    label: str | None = None
    weight: float = 1.0
    compared: bool | None = None
    """Whether it counts when runs with and without the skill are compared. None leaves that to the check."""
    turn: int | None = None
    """The turn that it looks at, where the prompt is turn 1. None is the whole conversation."""


class Scenario(Struct, frozen=True, kw_only=True):
    """One test, whatever file format it came from."""

    name: str
    source: Path
    """The file that it came from."""
    made_from: tuple[Path, ...] = ()
    """Further files and folders that define it, or would if they existed. `--changed-since` watches them."""
    line: int = 1
    format: str = "skillprobe"
    kind: Literal["happy", "trap"] = "happy"
    tags: tuple[str, ...] = ()
    skip: str | None = None

    skill: Skill | None
    skill_set: tuple[Skill, ...] = ()
    """Skills that are tested together, in place of `skill`. They make up one folder, which `--ablate` takes away."""
    stands_for: str | None = None
    """Its subject's name where no `skill` gives one: for a `skill_set`, or in a variant that lacks the skill."""
    label: str | None = None
    """What its subject goes by in ids and reports, where that is not its name: its path, if another shares the name."""
    aliases: tuple[str, ...] = ()
    """Other labels that its subject may have had, under which its cassettes and baselines are looked for too."""
    rivals: tuple[Skill, ...] = ()
    rival_globs: tuple[tuple[str, str], ...] = ()
    """Each folder, and glob for SKILL.md files within it, that gave rivals. `--changed-since` watches them."""
    plugins: tuple[Plugin, ...] = ()
    plugin_role: Literal["subject", "named", "implied"] = "subject"
    """Unless the plugin is what is tested, an agent that loads no plugins gets the skill alone."""
    former_name: str | None = None
    """Its name in release 0.1.0, if that differs. What was stored under it is still found."""
    depends_on: tuple[Dependency, ...] = ()
    withhold: tuple[str, ...] = ()
    """Globs within the skills' and plugins' folders that adjust `withheld`. One that starts with `!` is let in."""
    withheld: frozenset[Path] = frozenset()
    """Test files inside the skills' folders. They hold the answers, so they are not installed."""
    withheld_unread: frozenset[Path] = frozenset()
    """Those of `withheld` that go by their names alone, such as an `eval/` folder. Release 0.1.0 installed them."""
    keeps_links: bool = True
    """Whether links within a skill's folder are installed as links. Release 0.1.0 copied their targets."""
    linked: tuple[Path, ...] = ()
    """Folders of the project's that hold a script to which a skill links, and so are installed with it."""
    requires: Requirements = Requirements()
    image: Image | None = None
    fixture: Fixture = Fixture()
    first_fixture: Fixture | None = None
    """The fixture as release 0.1.0 made it of the same file, where that differs."""
    stubs: Stubs = field(default_factory=Stubs)
    env: dict[str, str] = {}
    pass_env: tuple[str, ...] = ()
    allow_tools: tuple[str, ...] | None = None
    """None allows all of the agent's ordinary tools."""
    deny_tools: tuple[str, ...] = ()
    network: bool = True
    background_wait: float = 20.0

    prompt: str
    follow_ups: tuple[str, ...] = ()
    """The user's further messages, each sent once the agent has answered the one before."""
    answers: tuple[Answer, ...] = ()
    user: Persona | None = None
    """Answers what `answers` do not, and replies once the `follow_ups` have run out."""
    max_replies: int = 10
    """How often that user may answer."""
    prompt_without_skill: str | None = None
    checks: tuple[Check, ...]
    scoring: tuple[Scoring, ...] = ()
    """One for each check, or none."""
    should_trigger: bool | None = None
    """Set for a trigger query, which ends as soon as the skill is picked, and may modify nothing."""
    system_prompt: str = ""
    """Added to the agent's own."""
    reruns: bool = False
    """Whether the prompt is given a second time, to a new session in the same workspace."""
    script: tuple[ScriptedReply, ...] = ()
    replay_ignore: tuple[str, ...] = ()
    replay_controls: bool | None = None
    """Whether a replay may run the skill as recorded. None allows it unless `pass_env` hands over a value."""

    settings: dict[str, Any] = {}
    """`Settings` fields that the test file gives. They beat the config, and lose to flags."""
    defaults: dict[str, Any] = {}
    """The file format's own defaults for `Settings` fields. They lose to the config."""

    @property
    def prompts(self) -> tuple[str, ...]:
        """The user's message of each turn."""
        return (self.prompt, *self.follow_ups)

    @property
    def check_turns(self) -> list[int | None]:
        """For each check, the turn that it looks at."""
        return [scoring.turn for scoring in self.scoring] or [None] * len(self.checks)

    @property
    def skills(self) -> list[Skill]:
        """Every skill that the agent is given, the one under test first."""
        skills = [*([self.skill] if self.skill else []), *self.skill_set, *self.rivals]
        for plugin in self.plugins:
            skills += plugin.skills_beside(skills)
        return list(dict.fromkeys(skills)) if len(skills) > 1 else skills

    @property
    def tested_skills(self) -> list[Skill]:
        """The skill under test, or else all those of its set or of its plugins."""
        if self.skill:
            return [self.skill]
        return [*self.skill_set, *(skill for plugin in self.plugins for skill in plugin.skills)]

    @property
    def folders(self) -> tuple[Path, ...]:
        """The folders of its skills and plugins."""
        return (*(skill.path for skill in self.skills), *(plugin.path for plugin in self.plugins))

    @property
    def subject(self) -> str:
        """The skill, or else the plugin, under test, by a label that no other in the project has."""
        return self.label or self.subject_name

    @property
    def has_namesake(self) -> bool:
        """Whether another skill or plugin in the project has its subject's name, so that its label is a path."""
        return "/" in self.subject

    @property
    def subject_name(self) -> str:
        """The name by which a trial knows the skill, or else the plugin, under test."""
        own = self.skill.name if self.skill else self.plugins[0].name if self.plugins else "no-skill"
        return self.stands_for or own

    @property
    def id(self) -> str:
        """A relative path that names it among a project's scenarios."""
        return f"{slug(self.subject)}/{slug(self.name)}"

    def as_brought(self, skill: Skill | None) -> Skill | None:
        """The skill as one of this scenario's plugins installs it, if one does."""
        brought = (own for plugin in self.plugins for own in plugin.skills)
        return next((own for own in brought if skill and own.path.samefile(skill.path)), skill)

    def with_set_moved(self, folders: Mapping[Path, Path]) -> "Scenario":
        """With its `skill_set` taken from copies of these folders, in an image that copies the skills too."""

        def moved(skill: Skill) -> Skill:
            found = (new / skill.path.relative_to(old) for old, new in swaps if skill.path.is_relative_to(old))
            return structs.replace(skill, path=next(found, skill.path))

        homes = {home for skill in self.skill_set for home in (skill.path, skill.path.parent)}
        swaps = tuple((old, new) for old, new in folders.items() if old in homes)
        image = self.image and structs.replace(self.image, swapped=(*self.image.swapped, *swaps))
        return structs.replace(self, skill_set=tuple(map(moved, self.skill_set)), image=image)

    def with_plugin_replaced(self, old: Plugin, new: Plugin | None) -> "Scenario":
        """With no new one, the old one's skills that are under test or named as rivals are installed by themselves."""
        plugins = tuple(filter(None, (new if plugin == old else plugin for plugin in self.plugins)))
        changed = structs.replace(self, plugins=plugins)

        def moved(skill: Skill | None) -> Skill | None:
            return changed.as_brought(Skill(skill.path, skill.name)) if skill and skill.plugin == old.name else skill

        return structs.replace(changed, skill=moved(self.skill), rivals=tuple(filter(None, map(moved, self.rivals))))


class Trial(Struct, frozen=True, kw_only=True):
    """One run of a scenario, by one agent and model."""

    scenario: Scenario
    agent: str
    model: str | None
    variant: str = "default"
    repeat: int = 1
    settings: Settings
    sequential: SequentialTest | None = None
    recorded_as: str | None = None
    """The id of another trial, whose cassette this one replays."""
    calls_model: bool = True
    """Whether its agent does. If not, its mode is `live`, whatever the run's is."""

    @property
    def spends(self) -> bool:
        """Whether its agent may call a real model."""
        return self.calls_model and self.settings.spends

    @property
    def case(self) -> tuple[str, str, str | None]:
        """What its repeats and variants have in common: one row of the report."""
        return self.scenario.id, self.agent, self.model

    @property
    def image(self) -> Image | None:
        """What it runs in: `--image`, or else the scenario's, or else the config's."""
        own = self.scenario.image
        return own if not self.settings.image or (own and own.as_built) else Image(reference=self.settings.image)

    @property
    def max_turns(self) -> int | None:
        """A trigger query has a limit of its own, which is no failure to reach."""
        return self.settings.max_turns if self.scenario.should_trigger is None else None

    @property
    def id(self) -> str:
        """A relative path that names it among a run's trials, and names its cassette."""
        parts = [self.agent, self.model, None if self.variant == "default" else f"as-{self.variant}"]
        return f"{self.scenario.id}/{'.'.join(slug(part) for part in parts if part)}.{self.repeat}"
