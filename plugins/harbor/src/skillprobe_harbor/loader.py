"""Make a scenario of a task's folder."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from skillprobe_harbor.dockerfile import last_instruction
from skillprobe_harbor.limits import unmet_needs
from skillprobe_harbor.scripts import MAKE_LOGS, why_not_runnable
from skillprobe_harbor.task import FORMAT, TASK_FILES, Task, is_task, read_task, refusal
from skillprobe_harbor.variables import with_defaults
from skillprobe_harbor.verifier import Verifier
from skillprobe_schema import (
    Document,
    Fixture,
    Image,
    LoadContext,
    Loader,
    Node,
    Problem,
    ProjectFile,
    Scenario,
    Skill,
)

_VERIFIER_SECONDS = 600.0
_LONGEST_SECONDS = 86_400.0
# Harbor limits neither. A trial here must end some time.
_DEFAULTS = {"max_turns": None, "timeout": 3600.0}


class TaskLoader(Loader):
    format = FORMAT
    file_patterns = case_files = TASK_FILES

    def read(self, path: Path) -> Document:
        """A task is a folder, so `load` does the reading."""
        if not is_task(path.parent):
            raise refusal(path, "this is no Harbor task, which has `environment/` and a verifier beside this file")
        return Document(path, Node({}, 1), [])

    def resembles(self, path: Path, text: str) -> bool:
        return path.name in TASK_FILES and is_task(path.parent)

    def recognises(self, document: Document) -> bool:
        return document.path.name in TASK_FILES

    def load(self, document: Document, context: LoadContext) -> list[Scenario]:
        task, source = read_task(document.path.parent), document.path
        context.problems += (Problem(severity="warning", file=str(source), message=text) for text in _doubts(task))
        needs = unmet_needs(task)
        skip = f"it needs what skillprobe does not provide: {'; '.join(needs)}" if needs else None
        if skip:
            context.problems.append(Problem(severity="warning", file=str(source), message=f"skipped, since {skip}"))
        else:
            _require_parts(task, source)
        config, seconds = task.config, task.config.agent.timeout_sec
        tags = config.metadata.get("tags")
        scenario = Scenario(
            name=task.folder.name,
            source=source,
            made_from=_parts(task),
            format=FORMAT,
            tags=tuple(tag for tag in tags if isinstance(tag, str)) if isinstance(tags, list) else (),
            skip=skip,
            skill=context.skill,
            skill_set=() if context.skill else _skills(task),
            stands_for=None if context.skill else task.folder.name,
            image=None if skip else _image(task, has_own_skills=not context.skill),
            fixture=Fixture(setup=(MAKE_LOGS,) if "/logs/" in task.prompt else ()),
            env=with_defaults(config.environment.env),
            network=config.network_of(config.agent) != "no-network",
            prompt="\n\n".join(filter(None, [config.agent.prompt_prefix, task.prompt])),
            checks=() if skip else (_verifier(task),),
            settings={"timeout": min(seconds, _LONGEST_SECONDS)} if seconds else {},
            defaults=_DEFAULTS,
        )
        return [scenario]


def _require_parts(task: Task, source: Path) -> None:
    if not task.prompt:
        raise refusal(source, "the task's instruction is empty")
    if not (task.dockerfile or task.reference):
        raise refusal(source, "the task has no environment/Dockerfile, and names no `docker_image`")
    script = task.verifier / "test.sh"
    if task.strategy:
        try:
            program = shlex.split(task.strategy.get("command") or "")[0]
        except (ValueError, IndexError, AttributeError):
            raise refusal(task.verifier / "verifier.md", "its strategy needs a line of shell as `command`") from None
        if "/" not in program:
            return
        script = task.verifier / program
    if why := why_not_runnable(script):
        raise refusal(script, why)


def _doubts(task: Task) -> Iterator[str]:
    yield from (f"the unknown key `{key}` is ignored" for key in task.unknown_keys)
    installed = {skill.path for skill in _skills(task)}
    for file in sorted(task.skills.rglob("[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")):
        if installed.isdisjoint(file.parents):
            shown = file.relative_to(task.folder).as_posix()
            yield f"{shown} is not installed: a skill must be environment/skills/NAME/SKILL.md"


def _skills(task: Task) -> tuple[Skill, ...]:
    files = sorted(task.skills.glob("*/SKILL.md"))
    return tuple(Skill(file.parent, file.parent.name) for file in files if file.is_file())


def _parts(task: Task) -> tuple[Path, ...]:
    return *(task.folder / name for name in TASK_FILES), task.environment, task.verifier, task.solution


def _image(task: Task, *, has_own_skills: bool) -> Image:
    """Harbor prefers a prebuilt image. Only a build is sure to match the folder, and can leave the skills out."""
    user = task.config.agent.user
    return Image(
        dockerfile=task.dockerfile,
        reference=None if task.dockerfile else task.reference,
        without=() if has_own_skills else (task.skills,),
        as_built=True,
        workdir=task.config.environment.workdir,
        user=None if user is None else str(user),
    )


def _verifier(task: Task) -> Verifier:
    given, user = task.config.verifier, task.config.verifier.user
    if user is None and task.config.agent.user is not None:
        user = last_instruction(task.dockerfile, "USER") or "root"
    return Verifier(
        folder=ProjectFile.at(task.verifier.name, task.verifier),
        timeout=min(given.timeout_sec or _VERIFIER_SECONDS, _LONGEST_SECONDS),
        command=task.strategy.get("command"),
        user=None if user is None else str(user),
        env=with_defaults(given.env),
    )
