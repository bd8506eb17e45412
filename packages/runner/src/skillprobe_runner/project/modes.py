"""What each `--mode` means. No other module compares a mode's name."""

from msgspec import Struct

from skillprobe_schema import Settings
from skillprobe_schema.evidence import Origin


class Mode(Struct, frozen=True):
    sources: tuple[Origin, ...]
    """Where replies come from. Each further source is tried only if the one before could not answer."""
    records: bool = False

    @property
    def is_scripted(self) -> bool:
        return "scripted" in self.sources

    @property
    def replays(self) -> bool:
        return "replay" in self.sources

    @property
    def only_replays(self) -> bool:
        return self.sources == ("replay",)

    @property
    def refreshes(self) -> bool:
        """Whether a model is called only where a recording no longer holds."""
        return self.replays and self.records

    @property
    def uses_cassettes(self) -> bool:
        return self.replays or self.records


MODES = {
    "scripted": Mode(("scripted",)),
    "live": Mode(("live",)),
    "record": Mode(("live",), records=True),
    "replay": Mode(("replay",)),
    "refresh": Mode(("replay", "live"), records=True),
}


def mode_of(settings: Settings) -> Mode:
    return MODES[settings.mode]
