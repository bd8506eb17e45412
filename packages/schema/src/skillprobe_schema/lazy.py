"""Exports that cost nothing until they are used, since every command imports the packages' `__init__`."""

import ast
import functools
import importlib
import sys
from pathlib import Path
from typing import Any


def lazy_export(package: str, name: str) -> Any:
    """A package's `__getattr__`: import `name` from where the package's `if TYPE_CHECKING:` block says it is."""
    if name not in sys.modules[package].__all__:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    module, original = _sources(package)[name]
    return getattr(importlib.import_module(module), original)


@functools.cache
def _sources(package: str) -> dict[str, tuple[str, str]]:
    tree = ast.parse(Path(str(sys.modules[package].__file__)).read_bytes())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    return {item.asname or item.name: (str(node.module), item.name) for node in imports for item in node.names}
