"""Say why a command ended early, with no secret in the words."""

import contextlib
import os
import sys
import traceback
from collections.abc import Mapping

from skillprobe_reporters import strip_control_chars
from skillprobe_runner.project import Registry, describe_crash
from skillprobe_runner.trial import Credentials, OutputRedactor, known_secrets
from skillprobe_schema import ExitCode, InputError

_passed: dict[str, str] = {}


def hide(secrets: Mapping[str, str]) -> None:
    """Add secrets that only the scenarios name."""
    _passed.update(secrets)


def explain(error: BaseException) -> int:
    """Print the error, and return the exit code."""
    if isinstance(error, InputError | OSError):
        text, code = str(error) if isinstance(error, InputError) else f"error: {error}", 2
    else:
        # A fault of ours measured nothing. Python's own exit code, 1, would say that a skill had failed.
        text = f"{''.join(traceback.format_exception(error))}error: {describe_crash(error)}"
        code = ExitCode.UNMEASURED
    print(strip_control_chars(OutputRedactor(_secrets()).text(text)), file=sys.stderr)
    return int(code)


def _secrets() -> dict[str, str]:
    secrets = known_secrets(os.environ) | _passed
    # The error may be that a plugin cannot be loaded.
    with contextlib.suppress(Exception, SystemExit):
        secrets |= Credentials(Registry(), uses_gateway=True).secrets
    return secrets
