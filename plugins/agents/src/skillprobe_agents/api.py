"""No agent at all: one model call, with the skill's text as the system prompt and no tools."""

import contextlib
import re
from pathlib import Path

from skillprobe_agents.scripts import scripted_calls
from skillprobe_gateway import APIS, Prompt, ask
from skillprobe_runner.store import digest, walk
from skillprobe_schema import Agent, Fixture, Job, Message, Scenario, Transcript, Trial, Unmeasured, Usage

_COMMAND = re.compile(r"\s*/([\w:-]+)(?:\s+(.*))?", re.DOTALL)
_BARE_COMMAND = "Follow your instructions."


class PlainApi(Agent):
    name = "api"
    has_tools = False

    def api(self, trial: Trial) -> str:
        return trial.settings.provider

    def programs(self) -> list[Path]:
        return []

    def unsupported(self, trial: Trial) -> str | None:
        scenario = trial.scenario
        if not trial.settings.gateway:
            return "the agent `api` needs the gateway: drop --no-gateway"
        needs = {
            "a fixture": scenario.fixture != Fixture(),
            "rival skills": scenario.rivals,
            "a second run in the same workspace": scenario.reruns,
            "a script that calls tools": trial.settings.mode == "scripted" and scripted_calls(scenario.script),
        }
        has = " and ".join(what for what, is_needed in needs.items() if is_needed)
        return (
            f"the agent `api` has no tools or files, and this scenario has {has}. Try --agent claude." if has else None
        )

    def shown_to_model(self, trial: Trial) -> dict[str, str]:
        references = _references(trial.scenario).items()
        files = {f"the skill's file {name}": digest(text) for name, text in references if text is not None}
        return {"the provider": trial.settings.provider, **files}

    def run(self, job: Job) -> Transcript:
        assert job.endpoint
        scenario, api = job.trial.scenario, APIS[self.api(job.trial)]
        model, references = job.model or api.default_model, _references(scenario)
        question = _question(scenario, references)
        job.begin()
        reply = ask(api, job.endpoint, model, question, cancelled=job.stopped)
        return Transcript(
            output=reply.text,
            messages=[Message("user", scenario.prompt), Message("assistant", reply.text)],
            skills_used=[scenario.skill.name] if scenario.skill else [],
            opened_files=[name for name, text in references.items() if text is not None],
            turns=1,
            model=model,
            usage=Usage(cost_usd=None),  # Only the gateway knows prices.
            warnings=[
                f"{name} was left out: it is not UTF-8 text" for name, text in references.items() if text is None
            ],
        )


def _references(scenario: Scenario) -> dict[str, str | None]:
    """Read the skill's references, by path inside the skill. A file that is not text gives None."""
    found = walk(scenario.skill.path, scenario.withheld) if scenario.skill else ()
    return {
        name: _text_of(real)
        for name, real in found
        if name.startswith("references/") and "/." not in name and real.is_file()
    }


def _text_of(file: Path) -> str | None:
    with contextlib.suppress(UnicodeDecodeError):
        text = file.read_text("utf-8-sig")
        return None if "\0" in text else text
    return None


def _question(scenario: Scenario, references: dict[str, str | None]) -> Prompt:
    skill, prompt = scenario.skill, scenario.prompt
    body = skill.text.body.strip() if skill else ""
    if "\0" in body:
        raise Unmeasured("skill_not_loaded", "SKILL.md is not saved as UTF-8")
    if skill and (command := _COMMAND.fullmatch(prompt)):
        if command[1] not in skill.names:
            raise Unmeasured("skill_not_loaded", f"the prompt calls `/{command[1]}`, but the skill is `{skill.name}`")
        arguments = (command[2] or "").strip()
        body, prompt = body.replace("$ARGUMENTS", arguments), arguments or _BARE_COMMAND
    files = [f"## {name}\n\n{text.strip()}" for name, text in references.items() if text is not None]
    return Prompt("\n\n".join(filter(None, [body, *files, scenario.system_prompt])), prompt)
