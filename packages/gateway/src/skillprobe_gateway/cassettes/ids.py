"""Ids that are invented afresh in each run. The model repeats them, so a replayed reply needs today's."""

import re
from collections.abc import Sequence

_COMMON_PATTERNS = (
    r"\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b",
    r"/(tmp\.[A-Za-z0-9]{8,10})\b",
    # Python's temp names look like words (tmpl_header), so only those in a temp folder count.
    r"(?:/tmp|tmp\}\})/(tmp[a-z0-9_]{8})\b",
)


class IdPairs:
    def __init__(self, agent_patterns: Sequence[str]) -> None:
        self._patterns = [re.compile(pattern) for pattern in (*_COMMON_PATTERNS, *agent_patterns)]
        self.today: dict[str, str] = {}
        """Today's id, by the recorded one."""

    def learn(self, recorded: str, now: str) -> None:
        """Pair the ids in two tellings of the same thing, in the order in which they appear."""
        for pattern in self._patterns:
            old, new = (dict.fromkeys(pattern.findall(text)) for text in (recorded, now))
            # An id that both have is data, not an invention, wherever it stands now or later.
            for shared in old.keys() & new.keys():
                self.pair(shared, shared)
            if len(old) == len(new):
                for old_id, new_id in zip(old, new, strict=True):
                    if old_id not in new and new_id not in old:
                        self.pair(old_id, new_id)

    def pair(self, recorded: str, now: str) -> None:
        if recorded not in self.today and now not in self.today.values():
            self.today[recorded] = now

    def masked(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub("", text)
        return text

    def translate(self, recorded: str) -> str:
        # In one pass, so that an id just put in is not replaced in its turn.
        changed = "|".join(re.escape(old_id) for old_id, new_id in self.today.items() if old_id not in ("", new_id))
        return re.sub(changed, lambda found: self.today[found[0]], recorded) if changed else recorded
