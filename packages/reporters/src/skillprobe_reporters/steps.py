"""A trial's figures and its steps in order, as plain data, for the HTML report and `skillprobe show`."""

from typing import Any

from skillprobe_reporters import text
from skillprobe_schema import TrialResult
from skillprobe_schema.answers import QUESTION_TOOL
from skillprobe_schema.evidence import Asked, ToolCall
from skillprobe_schema.storage import compact_json


def facts(trial: TrialResult) -> dict[str, str]:
    usage = trial.usage
    saved = f"{text.count(trial.saved_calls, 'call')}, {text.cost(trial.saved_usage)}" if trial.saved_calls else None
    facts = {
        "Model": text.model_name(trial.model, trial.skill_model),
        "Time": f"{trial.duration_s:.1f} s",
        "Turns": str(trial.turns),
        "Tokens": f"{usage.input_tokens:,} in, {usage.output_tokens:,} out",
        "Cost": "unknown" if usage.cost_usd is None else text.cost(usage),
        "Replay saved": saved,
        "Skills used": ", ".join(trial.skills_used),
        "Verdict": "for comparison only" if trial.variant != "default" else None,
    }
    return {name: value for name, value in facts.items() if value}


def timeline(trial: TrialResult) -> list[dict[str, Any]]:
    said = [
        (item.after_calls, {"kind": speaker(item.role, item.by_model), "text": item.text}) for item in trial.messages
    ]
    questions = [item for item in trial.asked if item.kind == "question" and not item.in_reply]
    called = [(index, _call(call, questions)) for index, call in enumerate(trial.tool_calls)]
    # The sort is stable, so a message comes before the call that followed it.
    steps: list[dict[str, Any]] = [step for _, step in sorted([*said, *called], key=lambda pair: pair[0])]
    if trial.output:
        if steps and steps[-1] == {"kind": "assistant", "text": trial.output}:
            steps.pop()
        steps.append({"kind": "response", "text": trial.output})
    if trial.rerun:
        steps.append({"kind": "second run", "text": trial.rerun.output})
    return steps


def speaker(role: str, by_model: bool) -> str:
    return f"{role} (played by a model)" if by_model else role


def _call(call: ToolCall, questions: list[Asked]) -> dict[str, Any]:
    """It takes its own `questions` out of that list, so that one that was asked twice gets each answer once."""
    given = compact_json(call.input) if call.name == QUESTION_TOOL else ""
    asked: list[Asked] = []
    for item in list(questions):
        if compact_json(item.text) in given and all(item.text != other.text for other in asked):
            asked.append(item)
            questions.remove(item)
    tool = f"{'subagent: ' * call.subagent}{call.name}"
    note = f" [to the {speaker('user', True)}]" * any(item.by_model for item in asked)
    return {
        "kind": "tool",
        "name": f"{tool}{text.outcome(call)}{note}",
        "tool": tool,
        "main": text.MAIN_INPUTS.get(call.name),
        "outcome": text.outcome(call).strip(" ()"),
        "failed": call.failed or call.refused,
        "input": [[key, value if isinstance(value, str) else compact_json(value)] for key, value in call.input.items()],
        "result": call.result,
        "asked": [_question(item) for item in asked],
    }


def _question(item: Asked) -> dict[str, Any]:
    answer = ", ".join(item.answer) or f"({item.outcome})"
    return {"text": item.text, "options": item.options, "kind": speaker("user", item.by_model), "answer": answer}
