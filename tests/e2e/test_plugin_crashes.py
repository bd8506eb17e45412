"""Wherever a plugin exits or raises, the run says so, names it, and does not pass in silence."""

from types import SimpleNamespace

import pytest

PLUGIN = """
import sys
from skillprobe_agents.api import PlainApi
from skillprobe_schema import Analyser, BaselineStore, Check, Loader, Sink, Variants, Verdict, hookimpl

def at(place):
    if place == {place!r}:
        {crash}

class Mine(Check, frozen=True):
    type = "mine"
    def __post_init__(self): at("post_init")
    def evaluate(self, context): return at("evaluate") or Verdict(True, "anything")

class MyLoader(Loader):
    format = "mine"
    def recognises(self, document): return at("recognises")

class MySink(Sink):
    is_required = True
    def run_finished(self, report): at("sink")

class MyAnalyser(Analyser):
    def prepare(self, run): at("prepare")
    def analyse(self, run): at("analyse")

class MyVariants(Variants):
    def beside(self, trial): return at("variants") or []

class MyStore(BaselineStore):
    name = "mine"
    def open(self, root, settings): at("store")
    def newest(self, subject, branch, count): return at("newest") or []
    def save(self, result): at("save")

class MyAgent(PlainApi):
    name = "mine"
    def unsupported(self, trial): return at("agent")

skillprobe_checks = hookimpl(lambda: [Mine])
skillprobe_loaders = hookimpl(lambda: [MyLoader()])
skillprobe_sinks = hookimpl(lambda: [MySink()])
skillprobe_analysers = hookimpl(lambda: [MyAnalyser()])
skillprobe_variants = hookimpl(lambda: [MyVariants()])
skillprobe_baseline_stores = hookimpl(lambda: [MyStore()])
skillprobe_agents = hookimpl(lambda: [MyAgent()])
if {place!r} == "sandbox":
    skillprobe_sandbox = hookimpl(lambda: lambda request: at("sandbox"))
"""


def run_with_crash(project, place, crash, *arguments):
    project.write("site/faulty.py", PLUGIN.format(place=place, crash=crash))
    project.write("site/faulty-1.dist-info/METADATA", "Name: faulty\nVersion: 1\n")
    project.write("site/faulty-1.dist-info/entry_points.txt", "[skillprobe]\nfaulty = faulty\n")
    project.env["PYTHONPATH"] = str(project.root / "site")
    project.scenario("mine", script=["ok"])
    # `project.cli` would refuse the traceback that some of these print.
    process = project.start("run", "--agent=mine", *(arguments or ["--mode=scripted"]))
    out, err = process.communicate(timeout=60)
    return SimpleNamespace(code=process.returncode, text=out + err)


@pytest.mark.parametrize(
    ("place", "code"),
    [
        ("post_init", 2),
        ("recognises", 2),
        ("evaluate", 3),
        ("sink", 3),
        ("prepare", 3),
        ("variants", 3),
        ("agent", 3),
        ("sandbox", 3),
        ("analyse", 3),
    ],
)
def test_a_plugin_that_exits_is_named(project, place, code):
    outcome = run_with_crash(project, place, "sys.exit(0)")
    assert outcome.code == code, outcome.text
    assert "the plugin `faulty`" in outcome.text
    assert "SystemExit(0)" in outcome.text


def test_a_store_that_exits_is_named_though_another_plugin_called_it(project):
    outcome = run_with_crash(project, "store", "sys.exit(0)", "--mode=replay", "--baseline=mine")
    assert outcome.code == 3
    assert "the plugin `faulty` raised SystemExit(0)" in outcome.text


@pytest.mark.parametrize(("place", "code"), [("nowhere", 0), ("newest", 3), ("save", 3)])
def test_a_store_that_crashes_does_not_open_the_regression_gate(project, model, place, code):
    model.play("ok")
    outcome = run_with_crash(project, place, "1 / 0", "--baseline=mine")
    assert (outcome.code, "1 passed, 0 failed, 1 analyser crashed" in outcome.text) == (code, bool(code)), outcome.text


@pytest.mark.parametrize(("place", "code"), [("post_init", 2), ("variants", 3)])
@pytest.mark.parametrize("crash", ["1 / 0", "import click; raise click.exceptions.Exit(0)"])
def test_a_plugin_that_raises_is_named(project, place, crash, code):
    outcome = run_with_crash(project, place, crash)
    assert outcome.code == code
    assert "the plugin `faulty` raised" in outcome.text
