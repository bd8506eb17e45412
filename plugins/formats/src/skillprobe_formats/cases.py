"""`cases.json`: a list of cases, each of which selects a skill and installs it under a name of its own."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, field, structs

from skillprobe_formats.expect import Expect, WorkPath, checks_of
from skillprobe_formats.reading import ForeignEntry, Reader, items_of
from skillprobe_formats.subjects import folders_above, skills_called
from skillprobe_runner.checks import Text
from skillprobe_runner.collect import FixtureEntry, Prompt, find_fixture, folder_name, has_key, is_skill, nearest_skill
from skillprobe_schema import Document, LoadContext, Loader, Node, Scenario, Skill

_DEFAULTS = {"judge": False, "max_turns": None, "timeout": 600}
_DEFAULT_PLUGIN = "aidd-refine"

FolderName = Annotated[str, Meta(extra={"validate": folder_name})]


class Setup(ForeignEntry):
    files: dict[WorkPath, str] = {}


class Case(ForeignEntry):
    others = ("setup", "expect")
    skill: FolderName
    name: Text
    prompt: Prompt
    eval_name: FolderName | None = field(name="evalName", default=None)
    plugin: FolderName | None = None


class CasesLoader(Loader):
    format = "cases-json"

    def resembles(self, path: Path, text: str) -> bool:
        return has_key(text, in_json="evalName")

    def recognises(self, document: Document) -> bool:
        return any(
            case.get("evalName")
            or (case.get("skill") and (expect := case.get("expect")) and isinstance(expect.value, dict))
            for case in items_of(document.root)
        )

    def load(self, document: Document, context: LoadContext) -> list[Scenario]:
        reader = Reader(document, context)
        return reader.all_or_none([_scenario(reader, node) for node in reader.cases(document.root)])


def _scenario(reader: Reader, node: Node) -> Scenario | None:
    nothing = Node({}, node.line)
    case = reader.entry(node, Case, "a case")
    setup = reader.entry(node.get("setup") or nothing, Setup, "`setup`")
    expect = reader.entry(node.get("expect") or nothing, Expect, "`expect`")
    skill = _skill(reader, node, case) if case else None
    if not (case and setup and expect and skill):
        return None
    checks = checks_of(expect, setup.files, reader, node)
    if not checks:
        reader.error(node, f"the case `{case.name}` has nothing to check in `expect`")
    return Scenario(
        name=reader.name(case.name, skill),
        source=reader.path,
        line=node.line,
        format=CasesLoader.format,
        skill=skill,
        fixture=find_fixture(FixtureEntry(files=setup.files), node, reader.locator),
        prompt=case.prompt.replace("{{SKILL}}", skill.name),
        checks=tuple(checks),
        reruns=bool(expect.repeat),
        defaults=_DEFAULTS,
    )


def _skill(reader: Reader, node: Node, case: Case) -> Skill | None:
    skill = reader.context.skill or _selected(reader, case) or nearest_skill(reader.path, reader.context.root)
    if skill is None:
        place = f"plugins/{case.plugin or _DEFAULT_PLUGIN}/skills/{case.skill}"
        reader.error(node, f"no skill `{case.skill}` was found near this file, as `{place}`. Give `--skill PATH`.")
        return None
    if case.skill not in {*skill.names, skill.path.name}:
        advice = "Use `-k` to select one skill's cases."
        reader.warn(node, f"a case selects `{case.skill}`, but the skill under test is `{skill.name}`. {advice}")
    hooks = skill.path.parent.parent / "hooks"
    in_plugin = [folder.name for folder in skill.path.parents[:3:2]] == ["skills", "plugins"]
    extras = (hooks.resolve(),) if in_plugin and hooks.is_dir() else ()
    return structs.replace(skill, name=case.eval_name or skill.name, renamed=bool(case.eval_name), extras=extras)


def _selected(reader: Reader, case: Case) -> Skill | None:
    for top in folders_above(reader.path):
        if is_skill(folder := top / "plugins" / (case.plugin or _DEFAULT_PLUGIN) / "skills" / case.skill):
            return Skill(folder, folder.name)
    # Another plugin's skill of the same name is not the one that was asked for.
    found = skills_called(case.skill, reader)
    found = [skill for skill in found if not case.plugin or case.plugin in skill.path.parts]
    return found[0] if len(found) == 1 else None
