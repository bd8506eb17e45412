"""Trigger sets: queries, each with whether it should make the agent pick the skill."""

from pathlib import Path
from typing import Any

from skillprobe_formats.criteria import is_graded
from skillprobe_formats.reading import ForeignEntry, Reader, case_list, items_of, keys_of, wrapper_of
from skillprobe_formats.subjects import in_plugin, plugin_around, skill_of_file
from skillprobe_runner.checks import SkillNotUsed, SkillUsed, Text
from skillprobe_runner.collect import FixtureEntry, Prompt, SkillEntry, find_fixture, find_rivals, has_key, rival_globs
from skillprobe_schema import Document, Fixture, LoadContext, Loader, Node, Scenario, ScriptedReply, Skill

WRAPPERS = ("queries", "eval_queries", "trigger_evals", "evals", "cases")
_GROUPS = {"should_trigger": "true", "should_not_trigger": "false"}


class TriggerSet(ForeignEntry):
    spellings = {"skill": "skill_name"}
    others = ("description", "version", "$schema", "skill_path", *_GROUPS)
    skill_name: Text | None = None
    plugin: Text | None = None
    fixture: FixtureEntry | None = None
    rivals: tuple[SkillEntry, ...] = ()


class Query(ForeignEntry):
    spellings = {"prompt": "query"}
    others = ("id", "note", "notes", "reason", "why")
    query: Prompt
    should_trigger: bool
    split: Text | None = None
    fixture: FixtureEntry | None = None
    rivals: tuple[SkillEntry, ...] | None = None
    script: tuple[ScriptedReply, ...] = ()


class TriggerLoader(Loader):
    format = "trigger"

    def resembles(self, path: Path, text: str) -> bool:
        return has_key(text, in_json="should_trigger")

    def recognises(self, document: Document) -> bool:
        root = document.root
        holder = case_list(root, WRAPPERS)
        lists = [root, *(root.value.values() if isinstance(root.value, dict) else ())]
        # A query ends as soon as the skill is picked, so any other criterion would be lost.
        if any(is_graded(case) for node in lists for case in items_of(node) if keys_of(case) & {"prompt", "query"}):
            return False
        keys = set().union(keys_of(holder), *map(keys_of, items_of(holder)))
        if "should_trigger" in keys:
            # A list under any other name would be lost.
            if _is_grouped(holder):
                return {key for key in keys_of(holder) if items_of(holder.get(key))} <= {*_GROUPS, "rivals"}
            return not is_graded(holder)
        labels = [key for key in keys if key.lower().startswith("should")]
        # With its label misspelt throughout, only the word tells it from other lists of queries.
        return "query" in keys and any("trigger" in name.lower() for name in (document.path.stem, *labels))

    def load(self, document: Document, context: LoadContext) -> list[Scenario]:
        reader, root = Reader(document, context), document.root
        holder = case_list(root, WRAPPERS)
        wrapper = root if holder is root and _is_grouped(root) else wrapper_of(root, holder)
        shared = reader.entry(wrapper, TriggerSet, "the trigger set")
        skill = skill_of_file(reader, shared.skill_name) if shared else None
        return reader.all_or_none([*queries_in(reader, holder, shared, skill)])


def queries_in(reader: Reader, holder: Node, shared: TriggerSet | None, skill: Skill | None) -> list[Scenario]:
    root, nodes = reader.root, _ungrouped(holder) if _is_grouped(holder) else reader.cases(holder)
    queries = [(node, reader.entry(node, Query, "a query")) for node in nodes]
    if not shared or not skill:
        return []
    fixture = find_fixture(shared.fixture or FixtureEntry(), root, reader.locator)
    if shared.plugin:
        plugin = reader.locator.plugin(shared.plugin, (root.get("plugin") or root).line, skill)
    else:
        plugin = plugin_around(reader, skill)
    plugins = [plugin] if plugin else []

    def rivals_of(entries: tuple[SkillEntry, ...] | None, node: Node) -> dict[str, Any]:
        if entries is None:
            return usual
        found = find_rivals(entries, skill, node, reader.locator, plugins)
        return {"rivals": found, "rival_globs": rival_globs(entries, node, reader.locator)}

    usual: dict[str, Any] = rivals_of(shared.rivals, root)
    scenarios = [
        _scenario(reader, node, query, skill, fixture, rivals_of(query.rivals, node))
        for node, query in queries
        if query
    ]
    return [in_plugin(item, plugin, "named" if shared.plugin else "implied") for item in scenarios]


def holds_queries(holder: Node | None) -> bool:
    return bool(holder and _is_grouped(holder)) or any(item.get("should_trigger") for item in items_of(holder))


def _is_grouped(holder: Node) -> bool:
    """Whether the queries stand in two lists, `should_trigger` and `should_not_trigger`."""
    return any(items_of(holder.get(key)) for key in _GROUPS)


def _ungrouped(holder: Node) -> list[Node]:
    def labelled(item: Node, label: str) -> Node:
        given = item.value if isinstance(item.value, dict) else {"query": item}
        return Node({"should_trigger": Node(label, item.line), **given}, item.line)

    return [labelled(item, label) for key, label in _GROUPS.items() for item in items_of(holder.get(key))]


def _scenario(
    reader: Reader, node: Node, query: Query, skill: Skill, fixture: Fixture, rivals: dict[str, Any]
) -> Scenario:
    """A query's own `fixture` or `rivals` replaces that of the set."""
    return Scenario(
        name=reader.name(query.query, skill),
        source=reader.path,
        line=node.line,
        format=TriggerLoader.format,
        tags=(query.split,) if query.split else (),
        skill=skill,
        **rivals,
        fixture=fixture if query.fixture is None else find_fixture(query.fixture, node, reader.locator),
        prompt=query.query,
        should_trigger=query.should_trigger,
        checks=(SkillUsed(),) if query.should_trigger else (SkillNotUsed(),),
        script=query.script,
    )
