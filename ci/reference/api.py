"""docs/api.md: the hooks and the public names, from their source."""

import ast
import copy
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .markdown import REPOSITORY, page, table

SCHEMA = REPOSITORY / "packages/schema/src/skillprobe_schema"
SANDBOX = REPOSITORY / "packages/sandbox/src/skillprobe_sandbox"

INTRODUCTION = """It lists the hooks, and every public name of `skillprobe_schema` and `skillprobe_sandbox`. Import them
from those two packages, not from their modules. [Plugins](plugins.md) builds a plugin step by step.

A class marked `Struct` is a [msgspec](https://jcristharif.com/msgspec/) struct: its fields are its constructor's
arguments. Pass them by keyword. One marked `Protocol` is met by any object that has its members."""

TOPICS = {
    "Checks": ("checks", "files", "patterns", "project_files"),
    "Sinks and loaders": ("extensions", "documents"),
    "Options and settings": ("options", "settings"),
    "Agents and workspaces": ("workspaces", "agents", "playing", "guests", "images", "hooks"),
    "Parts for adapters": ("agent_process", "agent_tools", "patches", "skill_lookup", "shell_syntax"),
    "Baseline stores": ("baselines",),
    "Variants and analysers": ("experiments",),
    "Scenarios": ("scenario", "skills", "answers", "stubs"),
    "Evidence and results": ("evidence", "results", "findings", "rates"),
    "Errors": ("problems",),
}


@dataclass
class Definition:
    name: str
    module: str
    node: ast.stmt
    doc: str


def definitions(body: list[ast.stmt], module: str) -> Iterator[Definition]:
    """The classes, functions and variables of a module or class. A string under a variable is its docstring."""
    for node, following in zip(body, [*body[1:], None], strict=False):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield Definition(node.name, module, node, ast.get_docstring(node) or "")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            is_doc = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            doc = str(following.value.value) if is_doc else description(node)  # type: ignore[union-attr]
            yield Definition(ast.unparse(target), module, node, doc)


def description(node: ast.stmt) -> str:
    """The text that `Annotated[..., Meta(description=...)]` or `option(...)` gives a field."""
    for call in ast.walk(node.annotation) if isinstance(node, ast.AnnAssign) else ():
        if isinstance(call, ast.Call):
            for value in [*call.args[:1], *(item.value for item in call.keywords if item.arg == "description")]:
                if isinstance(value, ast.Constant) and isinstance(value.value, str):
                    return value.value
    return ""


def defined_in(package: Path) -> dict[str, Definition]:
    modules = sorted(package.glob("[!_]*.py"))
    return {item.name: item for path in modules for item in definitions(ast.parse(path.read_bytes()).body, path.stem)}


def exports(package: Path) -> list[Definition]:
    body = ast.parse((package / "__init__.py").read_bytes()).body
    [listed] = [item.node for item in definitions(body, "") if item.name == "__all__"]
    assert isinstance(listed, ast.Assign)
    names = ast.literal_eval(listed.value)
    return [item for item in defined_in(package).values() if item.name in names]


class WithoutMetadata(ast.NodeTransformer):
    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if ast.unparse(node.value) == "Annotated" and isinstance(node.slice, ast.Tuple):
            return self.visit(node.slice.elts[0])  # type: ignore[no-any-return]
        return self.generic_visit(node)


def signature(item: Definition) -> str:
    node = copy.deepcopy(item.node)
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(map(ast.unparse, node.bases))
        return f"class {node.name}({bases})" if bases else f"class {node.name}"
    if isinstance(node, ast.AnnAssign) and isinstance(node.annotation, ast.Constant):
        node.annotation = ast.parse(str(node.annotation.value), mode="eval").body
    node = WithoutMetadata().visit(node)
    if not isinstance(node, ast.FunctionDef):
        return re.sub(r" = (_\w+|lambda.*|field\(.*)$", " = ...", ast.unparse(node))
    returns = ast.unparse(node.returns).strip("'") if node.returns else "None"
    if any(ast.unparse(decorator).endswith("property") for decorator in node.decorator_list):
        return f"{node.name}: {returns}"
    arguments = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(node.args))
    return f"{node.name}({arguments}) -> {returns}"


def members(item: Definition) -> list[Definition]:
    found = definitions(item.node.body, item.module) if isinstance(item.node, ast.ClassDef) else ()
    return [member for member in found if not member.name.startswith("_") or member.name == "__init__"]


def reached(start: Iterable[Definition], known: dict[str, Definition]) -> list[Definition]:
    """The other types that these name in their signatures, directly or through each other."""
    found = {item.name: item for item in start}
    waiting, first = list(found.values()), len(found)
    while waiting:
        item = waiting.pop(0)
        for name in re.findall(r"\b[A-Z][a-z]\w+", " ".join(map(signature, [item, *members(item)]))):
            if name in known and name not in found:
                found[name] = known[name]
                waiting.append(known[name])
    return list(found.values())[first:]


def listing(heading: str, items: Iterable[Definition]) -> str:
    return table((heading, "Meaning"), [(f"`{signature(item)}`", " ".join(item.doc.split())) for item in items])


def section(title: str, items: list[Definition], note: str = "") -> Iterator[str]:
    yield from (f"## {title}", note) if items else ()
    for item in items:
        explained = listing("Member", [member for member in members(item) if member.doc])
        others = ", ".join(f"`{signature(member)}`" for member in members(item) if not member.doc)
        yield from (f"### {item.name}", f"`{signature(item)}`", item.doc, explained)
        yield others and f"{'Other members' if explained else 'Members'}: {others}."


def render() -> str:
    known, public = defined_in(SCHEMA), exports(SCHEMA)
    hooks = [item for item in known.values() if item.module == "hooks" and item.name.startswith("skillprobe_")]
    topic_of = {module: title for title, modules in TOPICS.items() for module in modules}
    topic = {item.name: "Hooks" if item.name == "hookimpl" else topic_of[item.module] for item in public}
    parts = [INTRODUCTION, "## Hooks", listing("Hook", hooks)]
    parts += list(section("", [item for item in public if topic[item.name] == "Hooks"]))[1:]
    for title, modules in TOPICS.items():
        items = [item for item in public if topic[item.name] == title]
        parts += section(title, sorted(items, key=lambda item: modules.index(item.module)))
    note = "The signatures above mention these. Their values can be read, but the names cannot be imported."
    parts += section("Types that are only read", reached([*hooks, *public], known), note)
    parts += section("skillprobe_sandbox", exports(SANDBOX), "It has [its own guide](../packages/sandbox/README.md).")
    return page("The plugin API", "the docstrings", parts)
