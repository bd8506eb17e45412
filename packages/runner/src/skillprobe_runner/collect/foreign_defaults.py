"""Give another tool's tests the defaults that say where a skill runs. What they ask and check stays their own."""

import functools

from msgspec import structs

from skillprobe_runner.collect.defaults import Defaults, defaults_in
from skillprobe_runner.collect.locations import Locator, line_of
from skillprobe_runner.collect.merging import merged
from skillprobe_runner.collect.rivals import find_rivals, rival_globs
from skillprobe_runner.collect.scenario_file import ScenarioKeys
from skillprobe_schema.decoding import Decoder, type_info
from skillprobe_schema.documents import Document, Node
from skillprobe_schema.extensions import LoadContext
from skillprobe_schema.scenario import Scenario

_TAKEN = ("requires", "image", "env", "pass_env", "rivals")


def with_defaults(scenarios: list[Scenario], document: Document, context: LoadContext) -> list[Scenario]:
    defaults = defaults_in(document.path.parent, context.root, is_foreign=True)
    context.problems += defaults.problems
    scenarios = [structs.replace(it, made_from=(*it.made_from, *defaults.files, *defaults.absent)) for it in scenarios]
    if not defaults.layers:
        return scenarios
    root = functools.reduce(lambda under, over: merged(under, over, type_info(ScenarioKeys)), defaults.layers)
    # A file that has `rivals` anywhere decides them itself. A misspelt key is kept, so that it is reported.
    unused = set(ScenarioKeys.__struct_encode_fields__).difference(_TAKEN) | ({"rivals"} & _keys_in(document.root))
    root = Node({key: node for key in _keys_in(root, 1) - unused if (node := root.get(key))}, root.line)
    decoder = Decoder(str(document.path))
    keys = ScenarioKeys(**decoder.fields(root, ScenarioKeys, "the scenario"))
    locator = Locator(document.path.parent, context.root, decoder)
    completed = [_completed(scenario, keys, root, locator, defaults) for scenario in scenarios]
    context.problems += dict.fromkeys(decoder.problems)
    return [] if any(item.severity == "error" for item in (*defaults.problems, *decoder.problems)) else completed


def _completed(scenario: Scenario, keys: ScenarioKeys, root: Node, locator: Locator, defaults: Defaults) -> Scenario:
    if keys.rivals and not scenario.rivals:
        rivals = find_rivals(keys.rivals, scenario.skill, root, locator, scenario.plugins)
        scenario = structs.replace(scenario, rivals=rivals, rival_globs=rival_globs(keys.rivals, root, locator))
    if root.get("requires"):
        scenario = structs.replace(scenario, requires=keys.requires.build())
    if keys.image and not scenario.image:
        scenario = structs.replace(scenario, image=keys.image.build(locator, line_of(root, "image", "dockerfile")))
    return structs.replace(
        scenario,
        env=keys.env | scenario.env,
        pass_env=tuple(dict.fromkeys((*keys.pass_env, *scenario.pass_env))),
        withheld=scenario.withheld | {path.resolve() for path in defaults.files},
    )


def _keys_in(node: Node, depth: int = 3) -> set[str]:
    if isinstance(node.value, str) or not depth:
        return set()
    if isinstance(node.value, list):
        return {key for item in node.value for key in _keys_in(item, depth)}
    return set(node.value).union(*(_keys_in(item, depth - 1) for item in node.value.values()))
