"""What the `/skillprobe` skill tells an agent to type holds for today's product."""

import json
import re
import shlex

import click

from skillprobe_cli.bundled import bundled_files
from skillprobe_cli.main import cli
from skillprobe_improve.cases import ADVISED_CASES, Exposure, cases_needed, split
from support.improving import queries

SKILL, REFERENCE = (bundled_files("skillprobe")[name] for name in ("SKILL.md", "reference.md"))


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(text):
    filled = text.replace("<skill folder>", "skills/totals").replace("<skill>", "totals")
    return [shlex.split(line)[1:] for block in blocks(filled, "sh") for line in block.splitlines()]


def spends(words):
    is_free = re.search("--dry-run|--mode (scripted|replay)", " ".join(words))
    return words[0] in ("run", "mutate", "improve") and not is_free


def test_every_command_is_accepted_and_each_that_spends_has_a_cap_and_is_asked_about():
    root, paid = click.Context(cli), set()
    for step in SKILL.split("\n## "):
        for words in commands(step):
            given = cli.get_command(root, words[0]).make_context(words[0], words[1:], root).params
            if spends(words):
                paid.add(words[0])
                assert given["max_cost"], words
                assert re.search(r"[Aa]sk (before|whether)", step), words
    assert paid == {"run", "mutate", "improve"}
    fewest_queries = split(queries(2), [], Exposure()).cases_needed
    assert f"at least {cases_needed(0)} scenarios or {fewest_queries} queries, and {ADVISED_CASES} are advised" in SKILL


def test_the_examples_load_and_the_plans_are_free(project, model):
    project.skill("---\ndescription: Adds up orders.\n---\n# Steps\nAdd.\n", name="totals")
    for name, text in zip(("trap", "happy"), blocks(REFERENCE, "yaml"), strict=True):
        project.write(f"scenarios/totals-{name}.yaml", text)
    example = json.loads(blocks(REFERENCE, "json")[0])
    example["queries"] = [item | {"query": f"{item['query']} {n}"} for item in example["queries"] for n in range(10)]
    project.write("skills/totals/evals/trigger-eval.json", json.dumps(example))
    said = ""
    for words in commands(SKILL):
        if words[0] == "validate" or "--dry-run" in words:
            outcome = project.cli(*words)
            assert outcome.code == 0, outcome.text
            said += outcome.text
    assert "2 scenarios loaded, 0 errors" in said
    assert "Mutants that would be tried" in said
    assert "Plan: improve the description of totals" in said
    assert model.requests == []
