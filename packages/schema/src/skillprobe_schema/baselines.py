"""What a baseline store keeps, and what it must be able to do."""

from pathlib import Path

from msgspec import Struct

from skillprobe_schema.evidence import Usage
from skillprobe_schema.findings import HistoryPoint
from skillprobe_schema.settings import Settings


class Subject(Struct, frozen=True, kw_only=True):
    """Results are comparable when all of this is the same."""

    skill: str
    agent: str
    provider: str | None = None
    """Set for the `api` agent only."""
    model: str | None


class CheckOutcome(Struct, frozen=True):
    """How one check, or one of a judge's criteria, came out."""

    text: str
    passed: bool
    evidence: str


class ScenarioOutcome(Struct, kw_only=True, omit_defaults=True):
    """One measured scenario. A store need give back only the first five fields."""

    id: str
    passed: bool
    source: str | None = None
    skipped_checks: int = 0
    passed_on_rerun: bool = False
    prompt: str = ""
    response: str = ""
    duration_s: float = 0.0
    expectations: list[CheckOutcome] = []
    skill_model: str | None = None
    """The model that a skill's own `model:` put in place of the subject's."""

    @property
    def held(self) -> bool:
        """A failure that its rerun did not confirm must not lower the bar for the next run."""
        return self.passed or self.passed_on_rerun


class SkillResult(Struct, kw_only=True):
    """One run's outcomes for one subject: what a baseline store keeps."""

    key: str
    """The same for the same trials on the same branch, however often they are resumed or merged."""
    subject: Subject
    recorded_at: str
    """ISO 8601, in UTC."""
    branch: str | None = None
    commit: str | None = None
    outcomes: list[ScenarioOutcome]
    usage: Usage = Usage()

    @property
    def passed(self) -> int:
        return sum(outcome.passed for outcome in self.outcomes)

    @property
    def point(self) -> HistoryPoint:
        return HistoryPoint(
            skill=self.subject.skill,
            agent=self.subject.agent,
            provider=self.subject.provider,
            model=self.subject.model,
            skill_model=next((outcome.skill_model for outcome in self.outcomes if outcome.skill_model), None),
            recorded_at=self.recorded_at,
            branch=self.branch,
            commit=self.commit,
            passed=self.passed,
            total=len(self.outcomes),
            cost_usd=self.usage.cost_usd,
        )


class StoreError(Exception):
    """The store could not be read or written. That is never the same as its being empty."""


class BaselineStore:
    """A place where earlier results are kept, for later runs to be compared with."""

    name: str
    """What `--baseline` calls it."""

    def open(self, root: Path, settings: Settings) -> None:
        """Get ready, before any trial of a run that uses the store. Raise `InputError` for unusable settings."""

    def newest(self, subject: Subject, branch: str | None, limit: int) -> list[SkillResult]:
        """Return results, newest first, of one branch or of all. Raises `StoreError`."""
        raise NotImplementedError

    def save(self, result: SkillResult) -> None:
        """Save the result, unless one with its key is stored. Raises `StoreError`."""
        raise NotImplementedError


# As the first release named them.
Outcome = ScenarioOutcome
Expectation = CheckOutcome
