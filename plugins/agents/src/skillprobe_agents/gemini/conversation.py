"""Put each of the user's messages to Gemini CLI: the first to a new session, the others to that session resumed."""

import functools
from pathlib import Path

from skillprobe_agents.gemini import launch, skills
from skillprobe_agents.gemini.chats import read_chats
from skillprobe_agents.gemini.stream import StreamReader
from skillprobe_gateway import MALFORMED
from skillprobe_schema import AgentProcess, Fault, Job, Scenario, Transcript, Unmeasured, invoked_skill


def converse(program: Path, job: Job) -> Transcript:
    scenario = job.trial.scenario
    logs = functools.partial(read_chats, job.workspace.home)
    reader = StreamReader(launch.model(job), scenario.skills, job.mcp_servers, logs)
    transcript = reader.transcript
    transcript.warnings += _check_skills(scenario)
    job.begin()  # Before it starts, since it waits only a second for its input.
    prompt: str | None = scenario.prompt
    while prompt is not None and not job.stopped():
        try:
            _take_turn(program, job, reader, prompt)
        except MALFORMED as error:
            transcript.fault = Fault("crash", f"Gemini CLI wrote a record that skillprobe cannot read: {error!r}")
        prompt = None if transcript.fault else job.user.next_message(transcript)
    return transcript


def _check_skills(scenario: Scenario) -> list[str]:
    """Raises `Unmeasured` if the trial would test nothing. Gives the warnings about rivals."""
    called = [found[0] for prompt in scenario.prompts if (found := invoked_skill(prompt, scenario))]
    flaws = {skill: flaw for skill in scenario.skills if (flaw := skills.why_not_loaded(skill))}
    for skill, flaw in flaws.items():
        if scenario.skill in (skill, None) or skill in called:
            raise Unmeasured("skill_not_loaded", flaw)
    return list(flaws.values())


def _take_turn(program: Path, job: Job, reader: StreamReader, prompt: str) -> None:
    scenario = job.trial.scenario
    invoked, arguments = invoked_skill(prompt, scenario) or (None, "")
    loaded = [skill for skill in scenario.skills if skill == invoked or skill.name in reader.transcript.skills_used]
    reader.start_turn(prompt)
    child = AgentProcess(job.workspace, launch.command(program, job, reader.session, loaded), launch.environment(job))
    child.write((f"/{skills.command_name(invoked)} {arguments}" if invoked else prompt).encode())
    child.close_input()
    for event in child.events():
        reader.read(event)
    reader.end_turn(invoked, child.exit_report())
