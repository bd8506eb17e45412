"""A third party's options, secrets, commands and wrappers."""

import json
import textwrap

import jsonschema
import pytest

HEAD = """
from typing import Annotated
import click, msgspec
from skillprobe_schema import Check, Options, Verdict, hookimpl, option
"""
OPTIONS = """
class Mine(Options, frozen=True):
    effort: Annotated[int, msgspec.Meta(ge=1), option("How hard to try.", "N", scope="trial")] = 1
    labels: Annotated[tuple[str, ...], option("Labels.", "TEXT", scope="output")] = ()
    colour: Annotated[bool, option("Colour.", scope="output", negatable=True)] = True

@hookimpl
def skillprobe_options():
    return [Mine]

@hookimpl
def skillprobe_sinks(settings):
    click.echo(Mine.of(settings), err=True)
"""
COMMAND = """
@hookimpl
def skillprobe_commands():
    return [click.Command("greet", help="Say hello."), click.Command("inner", hidden=True)]
"""


def install(project, source, name="acme"):
    project.write(f"site/{name}.py", HEAD + textwrap.dedent(source))
    project.write(f"site/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
    project.write(f"site/{name}-1.dist-info/entry_points.txt", f"[skillprobe]\n{name} = {name}\n")
    # An edited plugin of the same length must not be read from stale bytecode.
    project.env |= {"PYTHONPATH": str(project.root / "site"), "PYTHONDONTWRITEBYTECODE": "1"}


def test_options_are_layered_and_only_those_of_a_trial_spoil_a_resume(project):
    install(project, OPTIONS)
    project.scenario(script=["ok"])
    project.write("skillprobe.config.json", json.dumps({"effort": 2, "labels": "kept", "no_colour": True}))

    assert "Mine(effort=3, labels=('kept',), colour=False)" in project.scripted("--effort", 3).err
    shown = project.cli("report", "--labels", "a", "--labels", "b", "--colour")
    assert "Mine(effort=2, labels=('a', 'b'), colour=True)" in shown.err

    def left(*flags):
        return len(project.scripted("--resume", "--dry-run", *flags).report["trials"])

    assert left("--effort", 3, "--labels", "other", "--concurrency", 2) == 0
    assert left() == 1
    assert left("--effort", 3, "--show-descriptions") == 1


def test_options_are_validated_and_described(project):
    install(project, OPTIONS)
    project.scenario()
    assert "`--effort` must be a whole number (at least 1), not `0`" in project.scripted("--effort", 0).err
    assert "No such option" in project.cli("report", "--effort", 2).err
    schema = jsonschema.Draft202012Validator(project.cli("schema", "config").report)
    assert schema.is_valid({"effort": 2, "ablate": True})
    assert not schema.is_valid({"effort": 0})
    project.write("skillprobe.config.json", '{\n"effort": "lots"}')
    assert "skillprobe.config.json:2: error: `effort` must be a whole number" in project.cli("validate").text


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("effort", "baseline", "`baselines` and `acme` both define the option `baseline`"),
        ("effort", "timeout", "`builtins` and `acme` both define the option `timeout`"),
        ("effort", "no_gateway", "`acme` defines the option `no_gateway`, which `run` already takes"),
        ("effort", "scenarios", "`acme` defines the option `scenarios`, which the config file has"),
        (")] = 1", ")]", "`acme` has an option with no default"),
        ('"trial"', '"everything"', "`acme` must describe `effort` with `option` and a scope"),
        ("[Mine]", "[Mine()]", "which is not an `Options` class"),
    ],
)
def test_an_option_that_cannot_be_offered_is_refused(project, old, new, said):
    install(project, OPTIONS.replace(old, new))
    project.write("skillprobe.config.json", "{}")
    outcome = project.cli("run")
    assert (outcome.code, said in outcome.err) == (2, True), outcome.err


def test_a_declared_secret_is_redacted(project):
    install(project, "@hookimpl\ndef skillprobe_secrets():\n    return ['ACME_PASS']")
    secrets = {"ACME_PASS": "made-up-acme-7d1f0c52", "SANITY_AUTH_TOKEN": "made-up-sanity-93be41aa"}
    project.scenario(script=[" ".join(["ok", *secrets.values()])])
    outcome = project.scripted(env=secrets)
    assert "ok [redacted:ACME_PASS] [redacted:SANITY_AUTH_TOKEN]" in outcome.out
    assert not any(secret.encode() in project.stored_bytes() + outcome.text.encode() for secret in secrets.values())


def test_help_lists_a_third_partys_command_even_beside_a_broken_plugin(project):
    install(project, COMMAND)
    install(project, "import not_installed", name="broken")
    outcome = project.cli("--help")
    assert outcome.code == 0
    assert "greet Say hello." in " ".join(outcome.out.split())
    assert "inner" not in outcome.out
    assert "the plugin `broken`" in outcome.err


def test_a_wrapper_may_add_and_remove_what_others_offer(project):
    source = """
        class Added(Check, frozen=True):
            type = "added"
            def evaluate(self, context):
                return 1 / 0

        @hookimpl(wrapper=True)
        def skillprobe_checks():
            offers = yield
            return [[Added], *([check for check in offer if check.type != "file_exists"] for offer in offers)]

        @hookimpl(wrapper=True)
        def skillprobe_sandbox():
            make = yield
            return lambda request: click.echo("wrapped", err=True) or make(request)
        """
    install(project, source)
    project.scenario("added", {"output_contains": "ok"}, script=["ok"])
    outcome = project.scripted()
    assert "wrapped" in outcome.err
    assert [check["status"] for check in outcome.trial["checks"]] == ["error", "pass"]
    assert "the plugin `acme`" in outcome.trial["checks"][0]["message"]
    project.scenario({"file_exists": "a.md"})
    assert "unknown assertion `file_exists`" in project.cli("validate").text


@pytest.mark.parametrize(
    "source",
    [
        "@hookimpl\ndef skillprobe_sandbox():\n    raise OSError('no engine')",
        "@hookimpl\ndef skillprobe_sandbox():\n    return 'podman'",
        "@hookimpl\ndef skillprobe_secrets():\n    return 'ACME_PASS'",
        "@hookimpl(wrapper=True)\ndef skillprobe_sandbox():\n    yield",
        "@hookimpl(wrapper=True)\ndef skillprobe_checks():\n    yield\n    raise SystemExit(0)",
        "@hookimpl(wrapper=True)\ndef skillprobe_checks():\n    return []\n    yield",
    ],
    ids=["raises", "not-a-function", "not-a-list", "wrapper-returns-nothing", "wrapper-exits", "wrapper-never-yields"],
)
def test_a_hook_that_fails_gives_exit_2_and_names_its_plugin_alone(project, source):
    install(project, source)
    install(project, "@hookimpl(wrapper=True)\ndef skillprobe_sandbox():\n    return (yield)", name="sound")
    project.scenario(script=["ok"])
    outcome = project.scripted()
    assert (outcome.code, "the plugin `acme`" in outcome.err, "sound" in outcome.err) == (2, True, False), outcome.err
