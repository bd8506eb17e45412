"""Answer a call of a stub command."""

import re
from collections import Counter
from collections.abc import Sequence

from skillprobe_runner.checks import args_fit, fits
from skillprobe_schema.stubs import CommandAnswer, StubCall

UNMATCHED_EXIT_CODE = 127

_NAMES_STDIN = re.compile(r"(?:.*[=@]|-[a-zA-Z])?(?:-|/dev/stdin)")


def wants_stdin(call: StubCall, answers: Sequence[CommandAnswer]) -> bool:
    """Say whether to read stdin. Reading it needlessly would eat a `while read` loop's input, or hang."""
    asking = (answer for answer in answers if answer.reads_stdin or answer.stdin_matches)
    is_named = any(map(_NAMES_STDIN.fullmatch, call.args))
    return is_named or any(args_fit(answer.args, answer.args_matches, call.args) for answer in asking)


def answer_command(call: StubCall, answers: Sequence[CommandAnswer], earlier: Sequence[StubCall]) -> CommandAnswer:
    """Answer the call, and record in `call` which answer it got."""
    used = Counter(other.answer for other in earlier if other.name == call.name)
    complaint = f"skillprobe: `{call.name}` is a stub, and has no answer for: {call}\n"
    chosen = CommandAnswer(stderr=complaint, exit_code=UNMATCHED_EXIT_CODE)
    for number, answer in enumerate(answers, 1):
        is_left = answer.times is None or used[number] < answer.times
        fit = args_fit(answer.args, answer.args_matches, call.args) and fits(answer.stdin_matches, call.stdin or "")
        if is_left and fit:
            call.answer, chosen = number, answer
            break
    call.result, call.failed = chosen.stdout + chosen.stderr, chosen.exit_code != 0
    return chosen
