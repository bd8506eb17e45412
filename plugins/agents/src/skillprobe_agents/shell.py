"""The shell in which an agent runs its commands."""

import os

from skillprobe_schema import Scenario

# One path everywhere, since bash's own error messages begin with it.
_BASH = "/bin/bash"


def pinned_shell(scenario: Scenario) -> dict[str, str]:
    """Left to itself an agent takes zsh on a Mac and bash on Linux, and a recording would not travel."""
    is_chosen = "SHELL" in scenario.env or "SHELL" in scenario.pass_env
    return {} if is_chosen or not os.path.isfile(_BASH) else {"SHELL": _BASH}
