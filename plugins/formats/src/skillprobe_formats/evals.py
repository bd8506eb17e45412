"""skill-creator's `evals/evals.json`: prompts with input files, and checks that are mostly sentences for a judge."""

import os
import re
from pathlib import Path

from skillprobe_formats.graders import RegexGrader
from skillprobe_formats.reading import ForeignEntry, Reader, case_list, inside, items_of, keys_of, wrapper_of
from skillprobe_formats.subjects import in_plugin, plugin_around, skill_of_file
from skillprobe_runner.checks import OutputContains, OutputNotContains, SkillNotUsed, SkillUsed, Text
from skillprobe_runner.collect import Prompt, fixture_path, has_key
from skillprobe_schema import Check, Document, Fixture, LoadContext, Loader, Node, Scenario, Skill

_DEFAULTS = {"max_turns": None, "timeout": 600}
_WRAPPERS = ("evals", "cases")
_CHECK_LISTS = ("assertions", "expectations", "expected_behavior")
_TELLING_KEYS = {"expectations", "expected_behavior", "expected_output", "ground_truth", "expected_skill"}
_SENTENCE_KEYS = ("text", "description", "assertion")
_JUDGE_SEES = ("prompt", "response", "transcript", "changes")


class Suite(ForeignEntry):
    spellings = {"skill": "skill_name"}
    others = ("description", "version", "$schema")
    skill_name: Text | None = None


class Case(ForeignEntry):
    spellings = {"question": "prompt", "ground_truth": "expected_output"}
    others = (*_CHECK_LISTS, "description")
    prompt: Prompt
    id: str = ""
    name: str = ""
    category: str = ""
    tags: tuple[Text, ...] = ()
    expected_output: str = ""
    files: tuple[Text, ...] = ()
    expected_skill: str = ""
    expected_script: str = ""
    should_trigger: bool | None = None


class Assertion(ForeignEntry):
    spellings = {"value": "pattern"}
    others = (*_SENTENCE_KEYS, "id", "name")
    type: Text | None = None
    pattern: Text | None = None
    flags: str = ""


class EvalsLoader(Loader):
    format = "evals-json"
    ignored_files = ("eval_metadata.json", "grading.json", "benchmark.json")
    suite_folders = ("evals",)

    def resembles(self, path: Path, text: str) -> bool:
        is_in_place = (path.parent.name, path.name) == ("evals", "evals.json")
        return is_in_place or has_key(text, in_json="evals|expected_behavior")

    def recognises(self, document: Document) -> bool:
        root, is_named_so = document.root, document.path.stem.startswith("evals")
        if document.path.suffix.lower() != ".json" or "assert" in keys_of(root):
            return False
        holder = case_list(root, _WRAPPERS)
        if root.get("evals") and (is_named_so or root.get("skill_name")):
            return True
        cases = [keys_of(node) for node in (root, *items_of(holder))]
        telling = _TELLING_KEYS | ({"assertions"} if isinstance(holder.value, list) else set())
        asked = [keys for keys in cases if keys & {"prompt", "question"}]
        return any(keys & telling for keys in asked) or (
            is_named_so and (bool(asked) or isinstance(holder.value, list))
        )

    def load(self, document: Document, context: LoadContext) -> list[Scenario]:
        reader, root = Reader(document, context), document.root
        holder = case_list(root, _WRAPPERS)
        suite = reader.entry(wrapper_of(root, holder), Suite, "the file")
        nodes = [root] if holder is root and keys_of(root) else reader.cases(holder)
        skill = skill_of_file(reader, suite.skill_name) if suite and nodes else None
        cases = [(node, reader.entry(node, Case, "a case")) for node in nodes]
        plugin = plugin_around(reader, skill) if skill else None
        return reader.all_or_none(
            [in_plugin(_scenario(reader, node, case, skill), plugin) for node, case in cases if case and skill]
        )


def _scenario(reader: Reader, node: Node, case: Case, skill: Skill) -> Scenario:
    title = case.name or (f"eval-{case.id}" if case.id.isdigit() else case.id) or case.prompt
    copies = _inputs(reader, node, case, skill)
    inputs = ", ".join(to.removeprefix("ws:") for _, to in copies)
    return Scenario(
        name=reader.name(title, skill),
        source=reader.path,
        line=node.line,
        format=EvalsLoader.format,
        tags=(*case.tags, case.category) if case.category else case.tags,
        skill=skill,
        fixture=Fixture(copies=copies),
        prompt=case.prompt,
        system_prompt=f"The input files for this task are in the working directory: {inputs}" if inputs else "",
        checks=_checks(reader, node, case, skill),
        defaults=_DEFAULTS,
    )


def _inputs(reader: Reader, node: Node, case: Case, skill: Skill) -> tuple[tuple[Path, str], ...]:
    """A file goes where the prompt says it is, or else to the workdir less the folders that all the files share."""
    bases = tuple(dict.fromkeys((skill.path, reader.path.parent, reader.path.parent.parent)))
    sources = {}
    for typed in case.files:
        if source := next((found for base in bases if (found := inside(base, typed))), None):
            sources[typed.replace("\\", "/")] = source
        else:
            reader.error(node.get("files") or node, f"the input `{typed}` is not in {' or '.join(map(str, bases))}")
    if not sources:
        return ()
    shared = Path(os.path.commonpath([source.parent for source in sources.values()]))
    places = {
        typed: typed if typed in case.prompt else str(path.relative_to(shared)) for typed, path in sources.items()
    }
    try:
        return tuple((sources[typed], fixture_path(f"ws:{place}")) for typed, place in places.items())
    except ValueError as error:
        reader.error(node.get("files") or node, f"`files`: {error}")
        return ()


def _checks(reader: Reader, node: Node, case: Case, skill: Skill) -> tuple[Check, ...]:
    lists = [found for key in _CHECK_LISTS if (found := node.get(key)) and not found.is_null]
    read = [
        _check(reader, item) for found in lists for item in (found.value if isinstance(found.value, list) else [found])
    ]
    criteria, reference = [item for item in read if isinstance(item, str)], case.expected_output.strip()
    if reference and not read:
        criteria, reference = [f"The outcome agrees in substance with this account of a good one: {reference}"], ""
    if case.expected_script:
        criteria.append(f"The agent runs or writes the script `{case.expected_script}`.")
    checks = [*_activation(reader, node, case, skill), *(item for item in read if isinstance(item, Check))]
    if criteria:
        checks += reader.judge(node, criteria=tuple(criteria), reference=reference, sees=_JUDGE_SEES)
    elif reference:
        reader.warn(node, "`expected_output` is not checked in a case whose other checks need no judge")
    if not checks and not read:
        reader.error(node, "the case has nothing to check. Give it `expectations` or `expected_output`.")
    return tuple(checks)


def _activation(reader: Reader, node: Node, case: Case, skill: Skill) -> list[Check]:
    wanted = case.should_trigger
    if case.expected_skill and case.expected_skill.rpartition(":")[2] not in {*skill.names, skill.path.name}:
        reader.warn(node, f"`expected_skill` is not checked: `{case.expected_skill}` is not the skill under test")
    elif wanted is None and node.get("expected_skill"):
        wanted = bool(case.expected_skill)
    return [] if wanted is None else [SkillUsed() if wanted else SkillNotUsed()]


def _check(reader: Reader, node: Node) -> Check | str | None:
    """A check that needs no model, or a sentence for the judge."""
    if isinstance(node.value, str) and node.value.strip() and not node.is_null:
        return node.value
    if not isinstance(node.value, dict):
        reader.error(node, "a check must be a sentence or a mapping")
        return None
    if not (assertion := reader.entry(node, Assertion, "a check")):
        return None
    kind, operand = assertion.type, assertion.pattern
    if operand and kind in ("contains", "not_contains") and not assertion.flags:
        return OutputContains((operand,)) if kind == "contains" else OutputNotContains((operand,))
    if operand and kind in ("contains", "not_contains", "regex"):
        try:
            pattern = operand if kind == "regex" else re.escape(operand)
            return RegexGrader(pattern, assertion.flags, 0 if kind == "not_contains" else None)
        except ValueError as error:
            reader.error(node, str(error))
            return None
    return _sentence(reader, node, assertion)


def _sentence(reader: Reader, node: Node, assertion: Assertion) -> str | None:
    given = [found for key in _SENTENCE_KEYS if (found := node.get(key)) and not found.is_null]
    sentence = next((item.value for item in given if isinstance(item.value, str) and item.value.strip()), None)
    what = f"a check of the kind `{assertion.type}`" if assertion.type else "a check with no `type`"
    if sentence is None:
        usable = "`contains`, `not_contains` or `regex` with a `value`, or any with a sentence in `text`"
        reader.error(node, f"{what} and the keys {', '.join(sorted(keys_of(node)))} cannot be run. Use {usable}.")
    elif assertion.type or assertion.pattern:
        reader.warn(node, f"{what} is not run as such: its sentence goes to the judge")
    return sentence
