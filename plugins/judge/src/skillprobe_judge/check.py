"""The `judge` check."""

import functools
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta, structs

from skillprobe_judge.first_release import FirstReleaseInput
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
    """A sentence, or a list of them. One call of the judge decides them all."""
    files: tuple[PathPattern, ...] = ()
    """Paths, globs or folders to show the judge, as the agent left them."""
    votes: Annotated[int, Meta(ge=1, le=99)] | None = None
    """How often to ask. A majority decides each criterion, so choose an odd number. By default `--judge-votes`."""
    reference: str = ""
    """An account of a good answer, as background."""
    sees: tuple[TrialPart, ...] = ("prompt", "response")
    """What else the judge is shown: the `prompt`, the `response`, the `transcript` (messages, tool calls and results),
    the `changes` (with diffs), the names of `created` files, or the `stub_calls`.
    """

    def __post_init__(self) -> None:
        if not self.criteria or not all(criterion.strip() for criterion in self.criteria):
            raise ValueError("a criterion is empty")
        if not (self.sees or self.files):
            raise ValueError("the judge would be shown nothing: give `sees` or `files`")

    def evaluate(self, context: Context) -> Verdict:
        shown = JudgeInput(context, self.sees, self.files)
        rubric, question = self._put(shown)
        question = structs.replace(question, formerly=functools.cache(lambda: self._as_first_released(context)))
        ballots = [context.ask(question, rubric.read) for _ in range(self.votes or context.judge_votes)]
        findings = [
            _majority(criterion, votes)
            for criterion, votes in zip(self.criteria, zip(*ballots, strict=True), strict=True)
        ]
        failed = [finding for finding in findings if finding.status == "fail"]
        undecided = [finding for finding in findings if finding.status == "error"]
        if undecided and not failed:
            reasons = ["the judge did not decide:", _listed(undecided), *_blind_spots(shown)]
            raise Unmeasured("inconclusive", "\n".join(reasons))
        notes = [*(f"{path} is missing" for path in shown.missing), *shown.contents.unshown]
        notes += [
            f"unverified: what the judge quoted for `{finding.criterion}` is not in the text that it was shown"
            for finding in findings
            if finding.verified is False
        ]
        expected = "; ".join(finding.criterion for finding in failed or findings)
        return Verdict(not failed, expected, "\n".join([_listed(failed), *notes]), tuple(findings), tuple(notes))

    def _put(self, shown: JudgeInput) -> tuple[Rubric, Question]:
        contents = shown.contents
        rubric = Rubric(
            self.criteria,
            self.reference,
            may_abstain=bool(_blind_spots(shown) or contents.pictures),
            has_pictures=bool(contents.pictures),
            has_text_only_documents=contents.has_text_only_documents,
        )
        return rubric, Question(rubric.instructions(), shown.texts, rubric.schema(), contents.pictures, rubric.review)

    def _as_first_released(self, context: Context) -> Question:
        rubric, question = self._put(FirstReleaseInput(context, self.sees, self.files))

        def review(reply: Any, evidence: Mapping[str, str]) -> tuple[Any, str | None]:
            verdicts = {vote.verdict for vote in rubric.read(reply)}
            if "unknown" in verdicts and "fail" not in verdicts:
                raise ValueError("the judge could not decide without what it can now be shown")
            return rubric.review(reply, evidence)

        return structs.replace(question, review=review)


def _blind_spots(shown: JudgeInput) -> list[str]:
    spots = list(shown.contents.unshown)
    if shown.contents.has_text_only_documents:
        spots.append("of a Word, Excel or PowerPoint file it sees only the text")
    if shown.ignored:
        spots.append("it sees dependencies, and what git ignores, only if `files` names them")
    return spots


def _majority(criterion: str, votes: Sequence[Vote]) -> CriterionResult:
    verdicts = [vote.verdict for vote in votes]
    passes, winner = verdicts.count("pass"), max(verdicts, key=verdicts.count)
    # Of the votes that won, one whose quotation holds.
    cited = min((vote for vote in votes if vote.verdict == winner), key=lambda vote: vote.verified is False)
    if winner == "unknown" or 2 * verdicts.count(winner) <= len(votes):
        return CriterionResult(criterion, "error", cited.evidence, passes, len(votes), cited.verified)
    return CriterionResult(criterion, winner, cited.evidence, passes, len(votes), cited.verified)


def _listed(findings: Sequence[CriterionResult]) -> str:
    return "\n".join(f"{finding.criterion}{finding.tally}: {finding.evidence}" for finding in findings)
