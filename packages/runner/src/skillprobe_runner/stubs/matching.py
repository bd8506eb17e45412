"""Whether a call fits a pattern. Answers and checks share this."""

import fnmatch
import re
from collections.abc import Sequence

from skillprobe_schema import search


def fits(pattern: str | None, text: str) -> bool:
    return pattern is None or search(pattern, text) is not None


def args_fit(wildcard: str | None, pattern: str | None, args: Sequence[str]) -> bool:
    line = " ".join(args)
    if wildcard is None:
        return fits(pattern, line)
    # Only `*` is special: URLs and jq filters are full of `?` and `[`.
    glob = re.sub(r"[?[]", r"[\g<0>]", wildcard.strip())
    return any(fnmatch.fnmatchcase(line, form) for form in (glob, glob.removesuffix(" *"))) and fits(pattern, line)
