"""The public API is documented, and the CLI and the bundled plugins use no more than is exported."""

import ast
import importlib
import subprocess
import sys
from collections import Counter

import pytest

from reference import api
from support.project import REPOSITORY

PUBLIC = [*api.exports(api.SCHEMA), *api.exports(api.SANDBOX)]
SOURCES = sorted([*REPOSITORY.glob("packages/*/src/**/*.py"), *REPOSITORY.glob("plugins/*/src/**/*.py")])
CLIENTS = [REPOSITORY / "packages/cli/src/skillprobe_cli", *sorted(REPOSITORY.glob("plugins/*/src/skillprobe_*"))]
RUNNER_FOLDERS = sorted(path.parent.name for path in REPOSITORY.glob("packages/runner/src/*/*/__init__.py"))
FRONTS = [
    *(f"skillprobe_{name}" for name in ("schema", "sandbox", "gateway", "reporters", "cli")),
    *(f"skillprobe_runner.{folder}" for folder in RUNNER_FOLDERS),
]


def private_imports(source, own_package):
    def is_foreign(module):
        return module.startswith("skillprobe_") and module.split(".")[0] != own_package

    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            # Through a whole module, any attribute could be reached.
            yield from (item.name for item in node.names if is_foreign(item.name))
        elif isinstance(node, ast.ImportFrom) and is_foreign(node.module or ""):
            exported = importlib.import_module(node.module).__all__ if node.module in FRONTS else ()
            yield from (f"{node.module}.{item.name}" for item in node.names if item.name not in exported)


@pytest.mark.parametrize("package", CLIENTS, ids=lambda path: path.name)
def test_the_cli_and_the_plugins_import_only_exported_names(package):
    files = package.rglob("*.py")
    assert [(file.name, name) for file in files for name in private_imports(file.read_bytes(), package.name)] == []


@pytest.mark.parametrize(
    "line",
    [
        "from skillprobe_schema.checks import Check",
        "from skillprobe_schema import paths",
        "import skillprobe_schema",
        "from skillprobe_runner import store",
        "from skillprobe_runner.store.runs import RunStore",
        "from skillprobe_judge.check import Judge",
        "def late():\n    from skillprobe_cli.options import given_settings",
    ],
)
def test_a_private_import_is_found(line):
    assert len(list(private_imports(line, "skillprobe_other"))) == 1


@pytest.mark.parametrize("front", FRONTS)
def test_every_exported_name_can_be_imported(front):
    module = importlib.import_module(front)
    assert [name for name in module.__all__ if not hasattr(module, name)] == []
    assert not hasattr(module, "misspelt")


def test_importing_a_package_leaves_its_heavy_libraries_unloaded():
    code = (
        "import sys, skillprobe_cli, skillprobe_gateway, skillprobe_reporters, skillprobe_schema; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"click", "httpx", "jinja2", "rich", "yaml"} & set(loaded) == set()


def test_every_public_name_has_a_docstring():
    assert [item.name for item in PUBLIC if not item.doc] == []


def test_no_other_class_has_the_name_of_a_public_one():
    bodies = [ast.parse(path.read_bytes()).body for path in SOURCES]
    uses = Counter(node.name for body in bodies for node in body if isinstance(node, ast.ClassDef))
    assert [item.name for item in PUBLIC if uses[item.name] > 1] == []


def test_the_api_page_has_every_hook_and_public_name():
    page = (REPOSITORY / "docs/api.md").read_text(encoding="utf-8")
    names = [
        *importlib.import_module("skillprobe_schema").__all__,
        *importlib.import_module("skillprobe_sandbox").__all__,
    ]
    hooks = [name for name in dir(importlib.import_module("skillprobe_schema.hooks")) if name.startswith("skillprobe_")]
    assert [name for name in names if f"\n### {name}\n" not in page] == []
    assert [name for name in hooks if f"| `{name}(" not in page] == []
