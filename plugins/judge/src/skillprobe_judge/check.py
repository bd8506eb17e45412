"""The `judge` check."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from skillprobe_judge.inputs import JudgeInput, TrialPart
from skillprobe_judge.rubric import Rubric, Vote
from skillprobe_runner.checks import Text
from skillprobe_schema import Check, Context, CriterionResult, PathPattern, Question, Unmeasured, Verdict


class Judge(Check, frozen=True):
    """A model finds that each of these plain-language criteria holds."""

    type = "judge"
    shorthand = "criteria"
    asks_model = True
    criteria: Annotated[tuple[Text, ...], Meta(min_length=1)]
    files: tuple[PathPattern, ...] = ()
    votes: Annotated[int, Meta(ge=1, le=99)] | None = None
    reference: str = ""
    sees: tuple[TrialPart, ...] = ("prompt", "response")

    def __post_init__(self) -> None:
        if not self.criteria or not all(criterion.strip() for criterion in self.criteria):
            raise ValueError("a criterion is empty")
        if not (self.sees or self.files):
            raise ValueError("the judge would be shown nothing: give `sees` or `files`")

    def evaluate(self, context: Context) -> Verdict:
        shown = JudgeInput(context, self.sees, self.files)
        rubric = Rubric(self.criteria, self.reference, may_abstain=bool(shown.unshown))
        question = Question(rubric.instructions(), shown.texts, rubric.schema())
        ballots = [context.ask(question, rubric.read) for _ in range(self.votes or context.judge_votes)]
        findings = [
            _majority(criterion, votes)
            for criterion, votes in zip(self.criteria, zip(*ballots, strict=True), strict=True)
        ]
        failed = [finding for finding in findings if finding.status == "fail"]
        undecided = [finding for finding in findings if finding.status == "error"]
        if undecided and not failed:
            unshown = f"\nIt could not be shown: {', '.join(shown.unshown)}" if shown.unshown else ""
            raise Unmeasured("inconclusive", f"the judge did not decide:\n{_listed(undecided)}{unshown}")
        notes = [f"{path} is missing" for path in shown.missing]
        notes += [f"{path} is binary, and was not shown" for path in shown.unshown]
        expected = "; ".join(finding.criterion for finding in failed or findings)
        return Verdict(not failed, expected, "\n".join([_listed(failed), *notes]), tuple(findings), tuple(notes))


def _majority(criterion: str, votes: Sequence[Vote]) -> CriterionResult:
    verdicts = [vote.verdict for vote in votes]
    passes, winner = verdicts.count("pass"), max(verdicts, key=verdicts.count)
    evidence = votes[verdicts.index(winner)].evidence
    if winner == "unknown" or 2 * verdicts.count(winner) <= len(votes):
        return CriterionResult(criterion, "error", evidence, passes, len(votes))
    return CriterionResult(criterion, winner, evidence, passes, len(votes))


def _listed(findings: Sequence[CriterionResult]) -> str:
    return "\n".join(f"{finding.criterion}{finding.tally}: {finding.evidence}" for finding in findings)
