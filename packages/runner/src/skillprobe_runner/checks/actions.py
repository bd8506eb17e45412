"""Assertions on the skills that the agent used, and on the turns and tokens that it took."""

import difflib
from typing import Annotated

from msgspec import Meta

from skillprobe_schema import Check, Context, Unmeasured, Verdict
from skillprobe_schema.settings import Positive


def _skill_name(typed: str) -> str | None:
    """`skill_not_used: false` would otherwise look for a skill called "false", and always hold."""
    if typed.lower() in ("false", "no"):
        raise ValueError(f"`{typed}` does not negate it. Choose between `skill_used` and `skill_not_used`.")
    return None if typed.lower() in ("true", "yes") else typed.removeprefix("/")


SkillName = Annotated[str, Meta(min_length=1, extra={"validate": _skill_name})]


class SkillUsed(Check, frozen=True):
    """The text of the skill reached the model. Use this for a `/name` prompt, which makes no `Skill` call."""

    type = "skill_used"
    shorthand = "name"
    name: SkillName | None = None
    """The skill. By default, the one under test."""

    def evaluate(self, context: Context) -> Verdict:
        name, used = _skill_use(self.name, context)
        return Verdict(used, f"the skill {name} is used", f"skills used: {', '.join(context.skills_used) or 'none'}")


class SkillNotUsed(Check, frozen=True):
    """The text of the skill never reached the model."""

    type = "skill_not_used"
    shorthand = "name"
    name: SkillName | None = None
    """The skill. By default, the one under test."""

    def evaluate(self, context: Context) -> Verdict:
        name, used = _skill_use(self.name, context)
        return Verdict(not used, f"the skill {name} is not used", f"skills used: {', '.join(context.skills_used)}")


class MaxTurnsUsed(Check, frozen=True):
    """The main thread made at most this many model calls."""

    type = "max_turns_used"
    shorthand = "limit"
    limit: Positive
    """The number of calls."""

    def evaluate(self, context: Context) -> Verdict:
        return Verdict(context.turns <= self.limit, f"at most {self.limit} model calls", str(context.turns))


class MaxTokensUsed(Check, frozen=True):
    """The agent's model calls took at most this many tokens. A replay counts what the recording took. If the replies
    were scripted, or a call did not report its tokens, the check is an `error`.
    """

    type = "max_tokens_used"
    shorthand = "limit"
    limit: Positive
    """Input and output together, with cached tokens and subagents, and without the judge."""

    def evaluate(self, context: Context) -> Verdict:
        if context.tokens is None:
            cause = "the replies were scripted, or a model call did not say what it took"
            raise Unmeasured("unsupported", f"the tokens were not counted: {cause}")
        return Verdict(context.tokens <= self.limit, f"at most {self.limit:,} tokens", f"{context.tokens:,}")


def _skill_use(typed: str | None, context: Context) -> tuple[str, bool]:
    name = typed or context.skill
    if name is None:
        raise Unmeasured("unsupported", "this scenario has no single skill under test, so name the skill")
    near = difflib.get_close_matches(name.lower(), context.skill_names, n=1, cutoff=0.8)
    if near and name not in context.skill_names and name not in context.skills_used:
        # Misspelt, `skill_not_used` could never fail.
        raise Unmeasured("unsupported", f"no installed skill is called `{name}`. Did you mean `{near[0]}`?")
    return name, context.skill_names.get(name, name) in context.skills_used
