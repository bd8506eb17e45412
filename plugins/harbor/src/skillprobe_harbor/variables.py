"""A task's environment variables. Its `${NAME}` would read the machine's own, which a downloaded task must not."""

import re
from collections.abc import Mapping

_TEMPLATE = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")


def with_defaults(variables: Mapping[str, str]) -> dict[str, str]:
    """Each `${NAME:-default}` has its default."""
    found = {name: _TEMPLATE.fullmatch(value) for name, value in variables.items()}
    return {name: match[2] or "" if match else variables[name] for name, match in found.items()}


def asked_of_machine(variables: Mapping[str, str]) -> list[str]:
    """An empty default counts as none: that is how a key is usually asked for, and a verifier that lacks it gives 0."""
    return [match[1] for value in variables.values() if (match := _TEMPLATE.fullmatch(value)) and not match[2]]
