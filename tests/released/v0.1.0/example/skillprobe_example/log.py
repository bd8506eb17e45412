import json
from pathlib import Path

from skillprobe_schema import Sink, Trial, TrialResult


class TrialLog(Sink):
    """Appends one line of JSON to a file as each trial ends."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def trial_finished(self, trial: Trial, result: TrialResult) -> None:
        row = {"version": 1, "scenario": trial.scenario.name, "status": result.status, "origin": result.origin}
        with self._path.open("a", encoding="utf-8") as file:
            print(json.dumps(row), file=file)
