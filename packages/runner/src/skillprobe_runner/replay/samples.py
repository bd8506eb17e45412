"""What the controls and the edited skill gave at each point of a cassette, and what that says of a difference."""

from collections.abc import Mapping
from typing import Literal

from skillprobe_gateway.cassettes.replay import Key
from skillprobe_runner.replay.differences import FAILED, NOTHING, Difference, diff
from skillprobe_runner.replay.variation import Departures, departures, is_shared, without_noise

Cause = Literal["noise", "edit", "machine", "unknown"]
"""`machine`: a call fails for the recorded skill too. `unknown`: it takes more runs to tell."""

_RUNS_A_SIDE = 3
_RUNS_A_SIDE_IF_SLIGHT = 5


class Samples:
    def __init__(self) -> None:
        self._controls: list[tuple[Mapping[Key, str], bool]] = []
        self._edited: dict[Key, list[str]] = {}
        self._controls_at_first_sight: dict[Key, int] = {}

    @property
    def control_runs(self) -> int:
        return len(self._controls)

    def add_control(self, seen: Mapping[Key, str], *, is_whole: bool) -> None:
        self._controls.append((seen, is_whole))

    def add_edited(self, seen: Mapping[Key, str]) -> None:
        for key, text in seen.items():
            self._edited.setdefault(key, []).append(text)
            self._controls_at_first_sight.setdefault(key, len(self._controls))

    def controls_at(self, key: Key) -> list[str]:
        """A control that came to a call, and was not told something there, counts as having been told nothing."""
        return [
            seen.get(key, NOTHING)
            for seen, is_whole in self._controls
            if key in seen or (key[0] != "file" and (is_whole or any(other[0] == key[0] for other in seen)))
        ]

    def edit_diff(self, difference: Difference) -> str:
        """Against a control, so that what differs only by noise or by the machine is not among the changed lines."""
        controls = self.controls_at(difference.key)
        return diff(controls[0], without_noise(controls, difference.today), ("the skill as recorded", "the skill now"))

    def cause(self, difference: Difference, *, is_sampled: bool = False) -> Cause:
        """`is_sampled` says that the run which met the difference has been added."""
        controls = self.controls_at(difference.key)
        earlier = self._edited.get(difference.key, [])[: -1 if is_sampled else None]
        if not controls:
            return "unknown"
        if difference.now_fails and any(text.startswith(FAILED) for text in controls):
            return "machine"
        edited = [*earlier, difference.today]
        if difference.now_fails:
            lasting: Departures = {(): False} if all(text.startswith(FAILED) for text in edited) else {}
        else:
            own = departures(controls, difference.today)
            lasting = _lasting(controls, edited) or _no_longer_varying(controls, edited)
            if not lasting and all(own.values()):
                return "noise"
        # A thing that varies on one side may have kept still on the other by chance.
        is_restless = len(set(controls)) == 1 < len(set(edited)) or len({text.count("\n") for text in edited}) > 1
        if not difference.now_fails:
            # So may one of a few values, if the recording or another edited run has yet another in that place.
            others = [departures(controls, difference.recorded), *(departures(edited[-1:], text) for text in earlier)]
            is_restless |= all(any(is_shared(place, other) for other in others) for place in lasting)
        is_slight = all(lasting.values()) or (is_restless and not difference.now_fails)
        needed = _RUNS_A_SIDE_IF_SLIGHT if is_slight else _RUNS_A_SIDE
        # Where the controls give what was recorded, the recording is one more run of that skill.
        of_recorded_skill = len(controls) + (set(controls) == {difference.recorded})
        # A control between the edited runs keeps a clock that has moved on from being taken for the edit's work.
        is_interleaved = len(self._controls) > self._controls_at_first_sight.get(difference.key, len(self._controls))
        return "edit" if lasting and is_interleaved and min(of_recorded_skill, len(edited)) >= needed else "unknown"


def _lasting(reference: list[str], texts: list[str]) -> Departures:
    """The departures from `reference` that every one of the texts makes."""
    *others, last = (departures(reference, text) for text in texts)
    return {place: is_slight for place, is_slight in last.items() if all(is_shared(place, other) for other in others)}


def _no_longer_varying(controls: list[str], edited: list[str]) -> Departures:
    """The places at which the edited runs agree on a value that no control gives, such as a key that was random."""
    found = _lasting(edited, controls) if len(edited) > 1 else {}
    return {place: True for place, is_slight in found.items() if not is_slight}
