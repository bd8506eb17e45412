"""The judge's recorded answers for one trial. They have a file of their own, so that they go stale on their own."""

import contextlib
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Final, Literal

from msgspec import Struct, structs

from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_gateway.cassettes.ids import IdPairs
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_runner.project import Project, recording_path
from skillprobe_runner.replay import comparable, diff, shape
from skillprobe_schema import Trial, Unmeasured
from skillprobe_schema.checks import Question
from skillprobe_schema.evidence import Usage
from skillprobe_schema.storage import digest, map_text

JUDGE_SUFFIX = f".judge{cassettes.SUFFIX}"

_VERSION: Final = 1


class JudgeLeeway(Struct, frozen=True, kw_only=True):
    """How far a trial's evidence may differ from what the judge was shown."""

    is_new_work: bool = False
    """Whether the agent's part is being recorded anew."""
    is_drift: Callable[[], bool] = lambda: False
    """Whether the replay has shown that what differs is the machine's doing."""
    since: datetime | None = None
    """When the agent's part was recorded. An older answer is about other work."""
    carry: Callable[[str], str] = str
    """Puts today's values into a recorded text."""


class RecordedAnswer(Struct, kw_only=True):
    grader: str
    recorded_at: datetime
    instructions: str
    """A digest, which covers the criteria."""
    evidence: dict[str, str]
    answer: Any
    usage: Usage

    def __post_init__(self) -> None:
        if self.recorded_at.tzinfo is None:
            raise ValueError("`recorded_at` has no time zone")


class JudgeCassette(Struct, kw_only=True):
    cassette_version: Literal[1]
    source: str
    answers: list[RecordedAnswer]


class JudgeRecording:
    def __init__(self, project: Project, trial: Trial, view: Normalizer, leeway: JudgeLeeway) -> None:
        self._leeway, self._ignore = leeway, trial.scenario.replay_ignore
        self._path = recording_path(project, trial, JUDGE_SUFFIX)
        self.shown_as = project.shown(self._path)
        self._source, self._view = project.shown(trial.scenario.source), view
        self._grader = trial.settings.grader_model or "the trial's own"
        self._unplayed: list[RecordedAnswer] | None = None
        self._kept: list[RecordedAnswer] = []
        self._has_new = False

    def play(self, question: Question) -> tuple[Any, Usage]:
        """An answer that holds and has not been played yet, and what it cost. Else raises `Unmeasured`."""
        if self._unplayed is None:
            self._unplayed = cassettes.load_as(JudgeCassette, self._path, self.shown_as, _VERSION).answers
        now, why = self._portable(question, None, Usage()), None
        for then in (item for item in self._unplayed if item.instructions == now.instructions):
            ids = IdPairs(self._view.agent.id_patterns)
            if difference := next(self._differences(then, now, ids), None):
                why = why or difference
                continue
            self._unplayed.remove(then)
            self._has_new |= self._leeway.is_new_work
            self._kept.append(structs.replace(then, recorded_at=now.recorded_at) if self._leeway.is_new_work else then)
            answer = map_text(map_text(then.answer, self._leeway.carry), ids.with_todays)
            return map_text(answer, self._view.local), then.usage
        is_repeat = any(item.instructions == now.instructions for item in self._kept)
        why = why or ("it has too few votes" if is_repeat else "it has no answer for these criteria")
        raise Unmeasured(
            "cassette_stale", f"the judge's recording no longer holds (--mode refresh asks the judge again): {why}"
        )

    def last_evidence(self) -> dict[str, str]:
        """What the judge was shown for the answer that was played last."""
        return {label: self._view.local(text) for label, text in self._kept[-1].evidence.items()}

    def forget_last(self) -> None:
        self._kept.pop()

    def add(self, question: Question, answer: Any, usage: Usage) -> None:
        self._kept.append(self._portable(question, answer, usage))
        self._has_new = True

    def save(self, *, complete: bool) -> bool:
        """Whether the file was written. Once every question has had its answer, the other answers are dropped."""
        leftovers = self._unplayed or []
        if not (self._has_new or (complete and leftovers)):
            return False
        answers = self._kept if complete else self._kept + leftovers
        cassettes.save(JudgeCassette(cassette_version=_VERSION, source=self._source, answers=answers), self._path)
        return True

    def _portable(self, question: Question, answer: Any, usage: Usage) -> RecordedAnswer:
        return RecordedAnswer(
            grader=self._grader,
            recorded_at=datetime.now().astimezone(),
            instructions=digest([question.instructions, question.schema]),
            evidence=map_text(question.evidence, self._view.portable),
            answer=map_text(answer, self._view.portable),
            usage=usage,
        )

    def _differences(self, then: RecordedAnswer, now: RecordedAnswer, ids: IdPairs) -> Iterator[str]:
        if then.grader != now.grader:
            yield f"the judge's model changed from {then.grader} to {now.grader}"
        if then.evidence == now.evidence:
            return
        if self._leeway.is_new_work:
            yield "the agent was recorded again"
        leeway = self._leeway
        is_drift = leeway.since is not None and then.recorded_at >= leeway.since and leeway.is_drift()
        # A file's name may hold the day's date, or an id.
        labels = [[shape(label) if is_drift else label for label in side.evidence] for side in (then, now)]
        pairs = [("the list of evidence", "\n".join(labels[0]), "\n".join(labels[1]))]
        pairs += () if is_drift else zip(now.evidence, then.evidence.values(), now.evidence.values(), strict=False)
        for label, old, new in pairs:
            ids.learn(old, new)
            texts = (self._view.portable(old), ids.with_recorded(new))
            old, new = (comparable(text, self._view, self._ignore) for text in texts)
            if old != new:
                yield f"{label} now reads differently:\n{diff(old, new)}"


def judge_source_of(path: Path) -> str | None:
    """The scenario file that it was recorded from. None if this is not a recording that we can read."""
    with contextlib.suppress(Unmeasured):
        return cassettes.load_as(JudgeCassette, path, path.name).source
    return None
