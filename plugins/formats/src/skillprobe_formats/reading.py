"""What the loaders share: lenient decoding, and names for cases."""

import difflib
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from msgspec import Struct, structs

from skillprobe_runner.collect import Decoder, Locator
from skillprobe_runner.store import digest
from skillprobe_schema import Check, Document, LoadContext, Node, Scenario, Skill

E = TypeVar("E", bound="ForeignEntry")

_USUAL_FILES = ("evals", "trigger-eval", "cases")
_MAX_NAME = 80


class ForeignEntry(Struct):
    """A mapping in another tool's file."""

    spellings: ClassVar[Mapping[str, str]] = {}
    """Other keys that stand for one of the fields."""
    others: ClassVar[Collection[str]] = ()
    """Known keys that are no field: remarks for people, and what the loader reads by itself."""


class Reader:
    """Reads one file. Its problems go straight to the context."""

    def __init__(self, document: Document, context: LoadContext) -> None:
        self.path, self.root, self.context = document.path, document.root, context
        self.decoder = Decoder(str(document.path))
        self.decoder.problems = context.problems
        self.locator = Locator(document.path.parent, context.root, self.decoder)
        self.skills_in_reach: list[Skill] | None = None
        self._warned: set[str] = set()
        self._names: set[tuple[str, str]] = set()

    def error(self, node: Node, message: str) -> None:
        self.decoder.error(node.key_line or node.line, message)

    def warn(self, node: Node, message: str) -> None:
        """Warn once for the file, since its cases tend to repeat one another."""
        if message not in self._warned:
            self._warned.add(message)
            self.decoder.warn(node.key_line or node.line, message)

    def entry(self, node: Node, target: type[E], label: str) -> E | None:
        """Decode a mapping. An unknown key is a warning, and a null counts as not given."""
        bare = label.replace("`", "").removeprefix("a ").removeprefix("the ")
        if not isinstance(node.value, dict):
            return self.decoder.decode(node, target, bare)
        fields = target.__struct_encode_fields__
        given: dict[str, Node] = {}
        for key, item in node.value.items():
            name = target.spellings.get(key, key)
            if name in given and not item.is_null:
                self.error(item, f"`{key}` and another key of {label} both give its `{name}`. Keep one.")
            elif name in fields and not item.is_null:
                given[name] = item
            elif name not in fields and key not in target.others:
                near = difflib.get_close_matches(key, [*fields, *target.spellings, *target.others], n=1, cutoff=0.8)
                hint = f" Did you mean `{near[0]}`?" if near else ""
                holds_cases = any(keys_of(case) & {"prompt", "query", "question"} for case in items_of(item))
                lost = ", so the cases in it are not run" * holds_cases
                self.warn(item, f"the unknown key `{key}` in {label} is ignored{lost}.{hint}")
        return self.decoder.decode(Node(given, node.line), target, bare)

    def cases(self, holder: Node) -> list[Node]:
        if not isinstance(holder.value, list):
            shape = f"a mapping of {', '.join(holder.value)}" if isinstance(holder.value, dict) else "one value"
            self.error(holder, f"the cases must be a list, with one mapping for each, but are {shape}")
            return []
        if not holder.value:
            self.warn(holder, "the file holds no cases")
        return holder.value

    def name(self, title: str, skill: Skill) -> str:
        """Name a case, whatever its position and the other files in the run."""
        title = " ".join(title.split())
        if len(title) > _MAX_NAME:
            title = f"{title[: _MAX_NAME - 10]}... {digest(title)[:6]}"
        if self.path.stem not in _USUAL_FILES:
            title = f"{self.path.stem}: {title}"
        name, repeat = title, 1
        while (skill.name, name) in self._names:
            repeat += 1
            name = f"{title} ({repeat})"
        self._names.add((skill.name, name))
        return name

    def judge(self, node: Node, **arguments: Any) -> list[Check]:
        if "judge" not in self.context.checks:
            self.error(node, "this needs the `judge` check, and its plugin is not installed")
            return []
        return [self.context.checks["judge"](**arguments)]

    def all_or_none(self, scenarios: list[Scenario | None]) -> list[Scenario]:
        """Return all of the file's cases, or none if any has an error."""
        if any(problem.severity == "error" for problem in self.context.problems):
            return []
        own = {self.path.resolve()}
        return [structs.replace(item, withheld=item.withheld | own) for item in scenarios if item]


def keys_of(node: Node) -> set[str]:
    return set(node.value) if isinstance(node.value, dict) else set()


def items_of(node: Node | None) -> list[Node]:
    return node.value if node and isinstance(node.value, list) else []


def case_list(root: Node, wrappers: Collection[str]) -> Node:
    """Return the node under the first wrapper key, or else the root."""
    return next((found for key in wrappers if (found := root.get(key))), root)


def wrapper_of(root: Node, holder: Node) -> Node:
    """Return the mapping around the cases, without them. A second list in it is then an unknown key."""
    entries = root.value if isinstance(root.value, dict) and holder is not root else {}
    return Node({key: node for key, node in entries.items() if node is not holder}, root.line)


def without(node: Node, keys: Collection[str]) -> Node:
    """The mapping less the keys that are read by other means."""
    if not isinstance(node.value, dict):
        return node
    return structs.replace(node, value={key: item for key, item in node.value.items() if key not in keys})


def inside(folder: Path, typed: str) -> Path | None:
    """The file or folder that a relative path names, if it exists and does not lead out of `folder`."""
    path = Path(os.path.normpath(folder / typed.replace("\\", "/")))
    return path if os.path.exists(path) and path.resolve().is_relative_to(folder.resolve()) else None
