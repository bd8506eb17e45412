"""Our side of the JSON-RPC exchange with `codex app-server`: the skills, the messages, and permissions."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import structs

from skillprobe_agents.codex import launch
from skillprobe_agents.codex.items import Item, calls_in, note_subagents, rejected_calls, without_shell
from skillprobe_agents.codex.permissions import is_restricted, permits
from skillprobe_agents.faults import STATUS_REASONS, out_of_turns
from skillprobe_schema import (
    AgentProcess,
    Fault,
    Job,
    Message,
    Skill,
    ToolCall,
    Transcript,
    Unmeasured,
    Usage,
    invoked_skill,
)

_UNREADABLE = (KeyError, IndexError, TypeError, AttributeError, ValueError)
_APPROVALS = ("item/commandExecution/requestApproval", "item/fileChange/requestApproval")


class Conversation:
    def __init__(self, child: AgentProcess, job: Job) -> None:
        self._child, self._job, self._scenario = child, job, job.trial.scenario
        home = job.workspace.inside(job.workspace.home)
        self._folders = {skill: f"{home}/.agents/skills/{skill.name}" for skill in self._scenario.skills}
        self._transcript = Transcript(usage=Usage(cost_usd=None))
        self._awaited: list[Callable[[Item], None]] = []
        self._calls: dict[str, list[ToolCall]] = {}
        self._raw_calls: dict[str, tuple[Item, int]] = {}
        """Each call of the model's, with the number of items that came before it."""
        self._running: dict[str, str] = {}
        self._usage: dict[str, Usage] = {}
        self._loaded: dict[Skill, Item] = {}
        self._thread = self._answer = ""
        self._is_over = False

    def converse(self) -> Transcript:
        transcript = self._transcript
        greeting = {"clientInfo": {"name": "skillprobe", "version": "1"}, "capabilities": {"experimentalApi": True}}
        self._ask("initialize", greeting, self._on_initialized)
        self._job.begin()
        for event in self._child.events():
            self._handle(event)
            if self._is_over or transcript.fault:
                break
        else:
            transcript.fault = Fault("crash", f"Codex ended before it had finished, with {self._child.exit_report()}")
        self._job.workspace.kill()
        return self._transcript_so_far()

    def _transcript_so_far(self) -> Transcript:
        transcript = self._transcript
        transcript.tool_calls = [call for calls in self._calls.values() for call in calls]
        transcript.unfinished = list(self._running.values())
        transcript.usage = sum(self._usage.values(), Usage(cost_usd=None))
        return transcript

    def _ask(self, method: str, params: Item, then: Callable[[Item], None] = lambda _: None) -> None:
        self._awaited.append(then)
        self._child.send({"id": len(self._awaited) - 1, "method": method, "params": params})

    def _handle(self, event: Item) -> None:
        try:
            if "method" not in event and "error" in event:
                raise Unmeasured("crash", f"Codex refused to go on: {event['error']['message']}")
            if "method" not in event:
                self._awaited[event["id"]](event["result"])
            elif "id" in event:
                self._child.send({"id": event["id"], **self._reply(event["method"], event["params"])})
            else:
                self._note(event["method"], event.get("params") or {})
        except Unmeasured as error:
            self._transcript.fault = error.fault
        except _UNREADABLE as error:
            self._transcript.fault = Fault("crash", f"Codex printed an event that skillprobe cannot read: {error!r}")

    def _on_initialized(self, _: Item) -> None:
        self._child.send({"method": "initialized"})
        self._ask("skills/list", {}, self._check_skills)

    def _check_skills(self, result: Item) -> None:
        found = result["data"][0]
        loaded = {entry["path"].replace("\\", "/"): entry for entry in found["skills"] if entry["enabled"]}
        errors = {entry["path"].replace("\\", "/"): entry["message"] for entry in found["errors"]}
        for path, message in errors.items():
            if not path.endswith("/SKILL.md"):
                raise Unmeasured("crash", f"Codex could not look for skills: {message}")
        for skill, folder in self._folders.items():
            file = f"{folder}/SKILL.md".replace("\\", "/")
            if file in loaded:
                self._loaded[skill] = {"type": "skill", "name": loaded[file]["name"], "path": loaded[file]["path"]}
                continue
            flaw = f"Codex did not load `{skill.name}`: {errors.get(file, 'it is not among its skills')}"
            if self._scenario.skill in (skill, None):
                raise Unmeasured("skill_not_loaded", flaw)
            self._transcript.warnings.append(flaw)
        for prompt in self._scenario.prompts:
            invoked_skill(prompt, self._scenario)
        self._ask("thread/start", launch.thread(self._job), self._started)

    def _started(self, result: Item) -> None:
        self._thread = result["thread"]["id"]
        self._transcript.model, self._transcript.agent_version = result["model"], result["thread"]["cliVersion"]
        self._say(self._scenario.prompt)

    def _say(self, prompt: str) -> None:
        self._answer = ""
        self._transcript.messages.append(Message("user", prompt, self._call_count))
        parts = [{"type": "text", "text": prompt}]
        if invoked := invoked_skill(prompt, self._scenario):
            skill, arguments = invoked
            if skill not in self._loaded:
                raise Unmeasured("skill_not_loaded", f"the prompt calls `{skill.name}`, which Codex did not load")
            # The path tells it from a built-in skill of the same name.
            mention = self._loaded[skill]
            parts = [{"type": "text", "text": f"${mention['name']} {arguments}".rstrip()}, mention]
            self._use(skill.name)
        for skill, mention in self._loaded.items():
            if f"${mention['name']}" in (word.rstrip(".,;:!?") for word in prompt.split()):
                self._use(skill.name)
        self._ask("turn/start", {"threadId": self._thread, "input": parts})

    def _note(self, method: str, params: Item) -> None:
        is_main = params.get("threadId") == self._thread
        match method:
            case "item/started" | "item/completed":
                self._note_item(params["item"], is_main=is_main, is_done=method == "item/completed")
            case "item/commandExecution/terminalInteraction" if params["stdin"]:
                # What is typed into a running shell is a command like any other.
                self._add([ToolCall("Bash", {"command": params["stdin"]}, "write_stdin")], is_main=is_main)
            case "rawResponseItem/completed" if call_id := params["item"].get("call_id"):
                call, earlier = self._raw_calls.setdefault(call_id, (params["item"], len(self._calls)))
                reported = [made for calls in list(self._calls.values())[earlier:] for made in calls]
                self._add(rejected_calls(call, params["item"], reported), is_main=is_main)
            case "thread/tokenUsage/updated":
                self._count_call(params["threadId"], params["tokenUsage"]["total"])
            case "model/rerouted" if is_main:
                raise Unmeasured("model_changed", f"Codex moved from {params['fromModel']} to {params['toModel']}")
            case "turn/completed" if is_main:
                self._end_turn(params["turn"])

    def _note_item(self, item: Item, *, is_main: bool, is_done: bool) -> None:
        if item["type"] == "agentMessage" and is_main and is_done:
            self._answer = item["text"]
            self._transcript.messages.append(Message("assistant", item["text"], self._call_count))
        note_subagents(item, self._job.tasks)
        if is_done:
            self._running.pop(item["id"], None)
        elif item["type"] == "commandExecution":
            self._running[item["id"]] = without_shell(item["command"])
        if calls := calls_in(item, self._folders):
            # A command that was left running may end after the answer.
            if is_main and item["id"] not in self._calls:
                self._answer = ""
            self._calls[item["id"]] = [structs.replace(call, subagent=not is_main) for call in calls]
        for call in calls:
            # The command as a whole may have failed after it had shown the file.
            if call.name == "Skill" and is_done and not call.refused and (call.result or not call.failed):
                self._use(call.input["skill"])

    def _add(self, calls: list[ToolCall], *, is_main: bool) -> None:
        """Record calls that Codex does not report as items."""
        if calls:
            self._calls[f"#{len(self._calls)}"] = [structs.replace(call, subagent=not is_main) for call in calls]

    def _count_call(self, thread: str, total: Item) -> None:
        transcript, limit = self._transcript, self._job.trial.max_turns
        cached = (total["cachedInputTokens"], total.get("cacheWriteInputTokens", 0))
        self._usage[thread] = Usage(total["inputTokens"], total["outputTokens"], *cached, None)
        transcript.model_calls += 1
        transcript.turns += thread == self._thread
        # It has no limit of its own, and without the gateway nothing else would stop it.
        if self._job.endpoint is None and limit and transcript.turns >= limit + bool(self._answer):
            transcript.fault = out_of_turns(limit)

    def _end_turn(self, turn: Item) -> None:
        transcript = self._transcript
        if turn["status"] != "completed":
            said = (turn.get("error") or {}).get("message") or f"the turn was {turn['status']}"
            status = re.search(r"\bstatus:? (\d+)", said)
            reason = STATUS_REASONS.get(int(status[1]) if status else None, "provider")
            transcript.fault = Fault(reason, f"Codex gave up: {said}")
            return
        transcript.output = self._answer
        following = self._job.user.next_message(self._transcript_so_far())
        self._is_over = following is None
        if following is not None:
            transcript.output = ""
            self._say(following)

    def _reply(self, method: str, params: Item) -> dict[str, Any]:
        if method not in _APPROVALS:
            self._transcript.warnings.append(f"Codex asked for something that nobody was there to give ({method})")
            return {"error": {"code": -32601, "message": "Nobody is here to answer."}}
        calls = self._calls.get(params["itemId"], [])
        is_allowed = bool(calls) and all(permits(call, self._scenario, self._job.user) for call in calls)
        return {"result": {"decision": "accept" if is_allowed or not is_restricted(self._scenario) else "decline"}}

    def _use(self, skill: str) -> None:
        if skill not in self._transcript.skills_used:
            self._transcript.skills_used.append(skill)

    @property
    def _call_count(self) -> int:
        return sum(map(len, self._calls.values()))
