"""A plugin as it could be written against release 0.1.0. Do not bring it up to date: its author would not."""

import json
from pathlib import Path

import click
import httpx

from skillprobe_schema import Check, PathPattern, Regex, Sink, Unmeasured, Verdict, hookimpl, search
from skillprobe_schema.agents import Agent
from skillprobe_schema.baselines import BaselineStore, Outcome, SkillResult
from skillprobe_schema.checks import Question
from skillprobe_schema.evidence import Message, ToolCall, Transcript
from skillprobe_schema.extensions import Loader
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import Skill


def note(event, value):
    with Path("events.jsonl").open("a", encoding="utf-8") as file:
        print(json.dumps([event, value]), file=file)


class Wrote(Check, frozen=True):
    type = "wrote"
    runs_commands = True
    path: PathPattern
    pattern: Regex

    def evaluate(self, context):
        texts = [context.files.read(path) for path in context.files.find_files(self.path)]
        if context.turns:
            ran = context.run("cat said.txt", 30)
            seen = {
                "trial": [context.prompt, context.output, context.skill, list(context.skills_used), context.turns],
                "calls": [[c.name, c.input, c.result, c.failed, c.refused, c.subagent] for c in context.tool_calls],
                "changes": [[c.path, c.kind, c.exempt, "+hello" in c.diff] for c in context.changes],
                "files": [context.files.find("*.txt"), context.files.read_bytes("said.txt").decode()],
                "ran": [ran.exit_code, ran.output, ran.timed_out],
            }
            note("context", seen)
        return Verdict(any(search(self.pattern, text) is not None for text in texts), expected="a match")


class Kind(Check, frozen=True):
    type = "kind"
    asks_model = True

    def evaluate(self, context):
        question = Question("Is it kind?", {"response": context.output}, {"type": "object"})
        return Verdict(context.ask(question, lambda answer: answer["kind"]), "kindness")


class Unknowable(Check, frozen=True):
    type = "unknowable"

    def evaluate(self, context):
        raise Unmeasured("unsupported", "nobody can tell")


class OneCall(Agent):
    """Asks its model once, and writes the answer to a file."""

    name = "one-call"
    skills_folder = "home:.one-call/skills"

    def api(self, trial):
        return "anthropic"

    def programs(self):
        return []

    def run(self, job):
        scenario = job.trial.scenario
        skill = job.workspace.path(f"{self.skills_folder}/{scenario.skill.name}/SKILL.md").read_text()
        messages = [{"role": "user", "content": scenario.prompt}]
        body = {"model": job.model, "max_tokens": 50, "system": skill, "messages": messages}
        body["tools"] = [{"name": "Write", "input_schema": {"type": "object"}}]
        job.begin()
        headers = {"x-api-key": job.endpoint.token}
        reply = httpx.post(f"{job.endpoint.url}/v1/messages", json=body, headers=headers, trust_env=False, timeout=60)
        text = reply.json()["content"][0]["text"]
        job.workspace.write("said.txt", text)
        return Transcript(
            output=text,
            tool_calls=[ToolCall("Write", {"file_path": "said.txt"}, result="written")],
            messages=[Message("user", scenario.prompt), Message("assistant", text)],
            skills_used=[scenario.skill.name],
            turns=1,
            model=job.model,
        )


class Quiz(Loader):
    format = "quiz"

    def recognises(self, document):
        return document.root.get("quiz") is not None

    def load(self, document, context):
        skill = Skill(context.root / "skills/notes", "notes")
        checks = (context.checks["wrote"](path="ws:said.txt", pattern="^hello"), Kind())
        prompts = document.root.plain()["quiz"]
        return [
            Scenario(name=name, source=document.path, format=self.format, skill=skill, prompt=prompt, checks=checks)
            for name, prompt in prompts.items()
        ]


class Shelf(BaselineStore):
    name = "shelf"

    def open(self, root, settings):
        note("open", [root.name, settings.baseline, settings.regression_margin])

    def newest(self, subject, branch, limit):
        outcomes = [Outcome(id="notes/greets", passed=True)]
        return [SkillResult(key="old", subject=subject, recorded_at="2020-01-02T03:04:05+00:00", outcomes=outcomes)]

    def save(self, result):
        note("save", [result.subject.agent, [[outcome.id, outcome.passed] for outcome in result.outcomes]])


class Events(Sink):
    def run_started(self, trials, notices):
        note("run_started", [trial.id for trial in trials])

    def trial_started(self, trial):
        note("trial_started", trial.scenario.name)

    def trial_finished(self, trial, result):
        note("trial_finished", [trial.agent, result.status, result.output])

    def run_finished(self, report):
        note("run_finished", [report.totals.passed, report.exit_code])


@click.command("greet")
@click.argument("name")
def greet(name):
    click.echo(f"Hello, {name}")


@hookimpl
def skillprobe_checks():
    return [Wrote, Kind, Unknowable]


@hookimpl
def skillprobe_agents():
    return [OneCall()]


@hookimpl
def skillprobe_loaders():
    return [Quiz()]


@hookimpl
def skillprobe_baseline_stores():
    return [Shelf()]


@hookimpl
def skillprobe_sinks(settings):
    return [Events()]


@hookimpl
def skillprobe_commands():
    return [greet]
