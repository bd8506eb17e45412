"""Print, as JSON, what the skillprobe beside this Python offers: a list of facts for each thing that has a name.

    python surface.py path/to/action.yml

A later version is compatible if it keeps every fact, so each one is worded to survive an addition.
"""

import inspect
import json
import pkgutil
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import yaml

import skillprobe_sandbox
import skillprobe_schema

HIDDEN_COMMANDS = ["github-action"]
DOCUMENTED_IN_SUBMODULES = ["skillprobe_schema.agents.Agent", "skillprobe_schema.checks.Question"]


def output(program, *arguments):
    command = [Path(sys.executable).with_name(program), *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def flags(place, help_text):
    for entry in re.findall(r"^  (-.*(?:\n {6,}.*)*)", help_text, re.MULTILINE):
        names, value = re.match(r"((?:-[\w-]+(?:, | / )?)+)(?:[ =](\S+))?", entry).groups()
        for name in re.findall(r"-[\w-]+", names):
            yield f"{place}/{name}", "takes a value" if value else "takes no value"
            for choice in value.strip("[]").split("|") if value and "|" in value else ():
                yield f"{place}/{name}", f"choice {choice}"
            if default := re.search(r"\[default:(.*?)\]", "".join(entry.split())):
                yield f"{place}/{name}", f"default {default[1]}"


def command_line():
    overview = output("skillprobe", "--help")
    yield from flags("command", overview)
    for name in re.findall(r"^  ([a-z][\w-]*)  ", overview, re.MULTILINE) + HIDDEN_COMMANDS:
        text = output("skillprobe", name, "--help")
        usage = text.partition("\n\n")[0].partition("[OPTIONS]")[2]
        yield f"command/{name}", "exists"
        yield from ((f"command/{name}", f"argument {word}") for word in re.findall(r"\w+", usage))
        yield from flags(f"command/{name}", text)
    yield from (fact for fact in flags("pytest", output("pytest", "--help")) if "skillprobe" in fact[0])
    for name in re.findall(r"^(skillprobe\w*) --", output("pytest", "--fixtures"), re.MULTILINE):
        yield f"pytest/{name}", "fixture"


def alternatives(place, node, definitions, inside=()):
    """Each form that a JSON Schema allows, at each place in a document."""
    if reference := node.get("$ref"):
        if reference not in inside:
            yield from alternatives(place, definitions[reference.rpartition("/")[2]], definitions, (*inside, reference))
        return
    yield place, node
    items = [node["items"]] if node.get("items") else node.get("prefixItems", [])
    below = [(place, form) for form in node.get("anyOf", [])] + [(f"{place}[]", item) for item in items]
    below += [(f"{place}/{name}", value) for name, value in node.get("properties", {}).items()]
    if isinstance(node.get("additionalProperties"), dict):
        below.append((f"{place}/*", node["additionalProperties"]))
    for path, child in below:
        yield from alternatives(path, child, definitions, inside)


def forms_of(kind):
    schema = json.loads(output("skillprobe", "schema", kind))
    return list(alternatives(kind, schema, schema["$defs"]))


def types_of(form):
    named = form.get("type", [])
    return [named] if isinstance(named, str) else named


def accepted(forms):
    """A file that users write may come to accept more. One value stands for a list of one, so they share a place."""
    for path, form in forms:
        place = path.replace("[]", "")
        yield place, "exists"
        yield from ((place, name) for name in types_of(form))
        yield from ((place, f"value {value}") for value in form.get("enum", []))
        optional = form.get("properties", {}).keys() - form.get("required", [])
        yield from ((f"{place}/{name}", "optional") for name in optional)


def written(forms):
    """A field that programs read may gain a value, but no type: a new null would break them."""
    types = defaultdict(set)
    for place, form in forms:
        values = form.get("enum", [])
        types[place] |= {*types_of(form), *("string" for value in values if isinstance(value, str))}
        yield from ((place, f"value {value}") for value in values)
    yield from ((place, " or ".join(sorted(names)) or "anything") for place, names in types.items())


def action(path):
    document = yaml.safe_load(Path(path).read_bytes())
    for name, entry in document["inputs"].items():
        yield f"action/inputs/{name}", "required" if entry.get("required") else f"default {entry.get('default', '')!r}"
    yield from ((f"action/outputs/{name}", "exists") for name in document["outputs"])


def parameters(place, function):
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # Built in, as a bare exception's constructor is.
        return
    for position, item in enumerate(found):
        name = f"{place}()/{item.name}"
        yield f"{place}()", "exists"
        if item.kind in (item.POSITIONAL_ONLY, item.POSITIONAL_OR_KEYWORD):
            yield name, f"position {position}"
        if item.kind in (item.KEYWORD_ONLY, item.POSITIONAL_OR_KEYWORD):
            yield name, "keyword"
        if item.default is not item.empty:
            is_plain = isinstance(item.default, str | int | float | None)
            yield name, f"default {item.default!r}" if is_plain else "optional"
        elif item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD):
            yield name, "required"


def members(place, kind):
    declared = [name for base in kind.__mro__ for name in inspect.get_annotations(base)]
    inherited = dir(Exception) if issubclass(kind, Exception) else ()
    if inherited:
        yield place, "exception"
    for name in {*dir(kind), *declared}.difference(inherited):
        if not name.startswith("_"):
            member = getattr(kind, name, None)
            yield f"{place}.{name}", "method" if inspect.isfunction(member) else "attribute"
            if inspect.isfunction(member):
                yield from parameters(f"{place}.{name}", member)


def python_names():
    packages = (skillprobe_schema, skillprobe_sandbox)
    names = [f"{package.__name__}.{name}" for package in packages for name in package.__all__]
    for name in names + DOCUMENTED_IN_SUBMODULES:
        thing, place = pkgutil.resolve_name(name), f"python/{name}"
        yield place, "exists"
        if inspect.isclass(thing):
            yield place, "class"
        # How `Settings` holds its fields is its own affair, so `settings` asks an instance.
        if thing is not skillprobe_schema.Settings and (inspect.isclass(thing) or inspect.isfunction(thing)):
            yield from parameters(place, thing)
            yield from members(place, thing) if inspect.isclass(thing) else ()
    with skillprobe_sandbox.Sandbox() as box:
        own = [name for name in vars(box) if not name.startswith("_")]
    yield from ((f"python/skillprobe_sandbox.Sandbox.{name}", "attribute") for name in own)


def settings(config_forms):
    defaults = skillprobe_schema.Settings()
    for name in {*dir(defaults), *(place.removeprefix("config/") for place, _ in config_forms)}:
        if not name.startswith("_") and hasattr(defaults, name):
            yield f"python/skillprobe_schema.Settings.{name}", f"default {getattr(defaults, name)!r}"


def main(action_file):
    config, facts = forms_of("config"), defaultdict(set)
    parts = [command_line(), accepted(config), accepted(forms_of("scenario")), written(forms_of("report"))]
    for part in [*parts, action(action_file), python_names(), settings(config)]:
        for place, fact in part:
            facts[place].add(fact)
    lines = [f"{json.dumps(place)}: {json.dumps(sorted(facts[place]))}" for place in sorted(facts)]
    print("{", ",\n".join(lines), "}", sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
