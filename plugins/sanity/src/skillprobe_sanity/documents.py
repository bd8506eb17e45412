"""`skillEvalResult` documents, in the shape that the skill-eval action writes and its dashboards read."""

from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from msgspec import Struct, field

from skillprobe_runner.store import slug
from skillprobe_schema import ScenarioOutcome, SkillResult, Subject, Usage

TYPE = "skillEvalResult"
VERSION = 1
_RESPONSE_LENGTH = 2_000
# A dot would make a document unreadable without a token, so an id holds nothing but this and a digest.
_ID_PREFIX = f"{TYPE}-"

PROJECTION = """{
  _id, schemaVersion, timestamp, branch, commit, "cost": costEstimate.estimatedCostUsd,
  results[]{file, passRate, scenario, source, status, skippedChecks, passedOnRerun, skillModel}
}"""


class _Test(Struct, rename="camel"):
    file: str
    pass_rate: float
    scenario: str | None = None
    source: str | None = None
    status: str | None = None
    skipped_checks: int | None = None
    passed_on_rerun: bool | None = None
    skill_model: str | None = None


class Stored(Struct, rename="camel", kw_only=True):
    """What `PROJECTION` gives. The action's own documents lack the fields that are optional here."""

    id: str = field(name="_id")
    schema_version: int | None = None
    timestamp: datetime
    branch: str | None = None
    commit: str | None = None
    cost: float | None = None
    results: list[_Test]

    def result(self, subject: Subject) -> SkillResult:
        outcomes = [
            ScenarioOutcome(
                id=test.scenario or f"{slug(subject.skill)}/{slug(PurePosixPath(test.file).stem)}",
                passed=test.status == "pass" if test.status else test.pass_rate == 1,
                source=test.source,
                skipped_checks=test.skipped_checks or 0,
                passed_on_rerun=bool(test.passed_on_rerun),
                skill_model=test.skill_model,
            )
            for test in self.results
        ]
        return SkillResult(
            key=self.id.removeprefix(_ID_PREFIX),
            subject=subject,
            recorded_at=_utc(self.timestamp),
            branch=self.branch,
            commit=self.commit,
            outcomes=outcomes,
            usage=Usage(cost_usd=self.cost),
        )


def identity(subject: Subject) -> dict[str, str | None]:
    """Return the identifying fields. `provider` holds an agent's name, to keep it apart from a bare model."""
    return {"skill": subject.skill, "provider": subject.provider or subject.agent, "model": subject.model}


def document(result: SkillResult) -> dict[str, Any]:
    total, usage = len(result.outcomes), result.usage
    return {
        "_id": _ID_PREFIX + result.key,
        "_type": TYPE,
        "schemaVersion": VERSION,
        **identity(result.subject),
        "agent": result.subject.agent,
        "commit": result.commit,
        "branch": result.branch,
        "timestamp": _utc(datetime.fromisoformat(result.recorded_at)).replace("+00:00", "Z"),
        "passRate": result.passed / total,
        "totalTests": total,
        "passed": result.passed,
        "failed": total - result.passed,
        "results": _keyed([_test(outcome) for outcome in result.outcomes]),
        "costEstimate": {
            "inputTokens": usage.input_tokens,
            "outputTokens": usage.output_tokens,
            "estimatedCostUsd": usage.cost_usd,
        },
    }


def _test(outcome: ScenarioOutcome) -> dict[str, Any]:
    held = [expectation.passed for expectation in outcome.expectations] or [outcome.passed]
    return {
        "file": PurePosixPath(outcome.source or outcome.id).name,
        "scenario": outcome.id,
        "source": outcome.source,
        "status": "pass" if outcome.passed else "fail",
        "skippedChecks": outcome.skipped_checks,
        "passedOnRerun": outcome.passed_on_rerun,
        **({"skillModel": outcome.skill_model} if outcome.skill_model else {}),
        "prompt": outcome.prompt,
        "response": outcome.response[:_RESPONSE_LENGTH],
        "passRate": sum(held) / len(held),
        "durationMs": round(outcome.duration_s * 1000),
        "expectations": _keyed(
            [{"text": item.text, "passed": item.passed, "evidence": item.evidence} for item in outcome.expectations]
        ),
    }


def _keyed(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"_key": f"k{index}", **item} for index, item in enumerate(items)]


def _utc(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")
