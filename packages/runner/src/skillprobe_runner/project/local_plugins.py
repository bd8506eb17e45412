"""Import the Python files that the config's `plugins` names."""

import contextlib
import importlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Annotated

from msgspec import Meta

from skillprobe_schema import Check
from skillprobe_schema.checks import Text
from skillprobe_schema.crashes import CRASHES, PLUGIN_NAME
from skillprobe_schema.decoding import Decoder, type_info
from skillprobe_schema.documents import parse_json_document, read_text
from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.storage import digest

CONFIG_NAME = "skillprobe.config.json"

PluginFiles = Annotated[
    tuple[Text, ...], Meta(description="Python files to load as plugins, from this folder. They run with your rights.")
]


def find_config(start: Path) -> Path | None:
    return next(filter(os.path.lexists, (folder / CONFIG_NAME for folder in (start, *start.parents))), None)


def plugin_files(config: Path | None) -> dict[str, Path]:
    """By the name that messages give each. The rest of the config can be read only once these are loaded."""
    try:
        text = read_text(config) if config else ""
    except InputError:  # Reported by the commands that need the config.
        return {}
    node = parse_json_document(text, config).root.get("plugins") if config and '"plugins"' in text else None
    if not (config and node):
        return {}
    decoder, names = Decoder(str(config)), dict[Path, str]()
    for item in node.value if isinstance(node.value, list) else [node]:
        for typed in decoder.decode_as(item, type_info(PluginFiles), "plugins") or ():
            name = os.path.normpath(typed.replace("\\", "/"))
            if name.endswith(".py") and os.path.isfile(config.parent / name):
                names.setdefault((config.parent / name).resolve(), name)
            else:
                decoder.error(item.line, f"`plugins`: `{typed}` is not a .py file. Tried {config.parent / name}.")
    if decoder.problems:
        raise InputError(*decoder.problems)
    return {name: path for path, name in names.items()}


def load_plugin(name: str, path: Path) -> ModuleType:
    """Its code runs once in a process. What it prints meanwhile stays out of `--json`, and it leaves no cache."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with contextlib.redirect_stdout(sys.stderr):
            module = _import(path)
    except CRASHES as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        message = f"the plugin `{name}` cannot be loaded: {type(error).__name__}: {error}"
        raise InputError(Problem(file=name, line=line, message=message)) from None
    finally:
        sys.dont_write_bytecode = before
    setattr(module, PLUGIN_NAME, name)
    if not hasattr(module, "skillprobe_checks"):
        module.skillprobe_checks = lambda: _checks_in(module)  # type: ignore[attr-defined]
    return module


def _checks_in(module: ModuleType) -> list[type[Check]]:
    classes = dict.fromkeys(item for item in vars(module).values() if isinstance(item, type))
    return [it for it in classes if issubclass(it, Check) and it.__module__ == module.__name__ and "type" in vars(it)]


def _import(path: Path) -> ModuleType:
    """Like a conftest.py, it can import its neighbours. They come last on the path, so they replace no library."""
    base = next(folder for folder in path.parents if not os.path.isfile(folder / "__init__.py"))
    parts = path.relative_to(base).with_suffix("").parts
    if str(base) not in sys.path:
        sys.path.append(str(base))
    importlib.invalidate_caches()
    if all(map(str.isidentifier, parts)) and _is_found_in(base, parts[0], path):
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))
    # Its name is taken, perhaps by another folder's checks.py.
    name = f"skillprobe_local_{digest(str(path))}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if not (spec and spec.loader):
            raise ImportError(f"{path} is not a Python file")
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _is_found_in(base: Path, top: str, path: Path) -> bool:
    spec = None if top == "__main__" else importlib.util.find_spec(top)
    wanted = path if path.parent == base else base / top / "__init__.py"
    return bool(spec and spec.origin and Path(spec.origin).resolve() == wanted)
