"""Replays whose tool results differ from their recordings, though the skill is not the cause."""

from collections.abc import Iterator

from skillprobe_reporters import text
from skillprobe_reporters.sections.section import Section, Tone
from skillprobe_schema import Report
from skillprobe_schema.summing import is_matrix

_MAX_TRIALS = 10


def sections(report: Report) -> Iterator[Section]:
    matrix = is_matrix(report)
    trials = [(text.title(item, matrix=matrix), trial) for item in report.scenarios for trial in item.own_trials]
    drifted = [(name, trial.drift) for name, trial in trials if trial.drift and trial.reason != "drifted"]
    notes: list[tuple[Tone, str]] = []
    for name, drift in drifted[:_MAX_TRIALS]:
        lines = drift[0].diff.split("\n")[2:]
        changed = (next((line for line in lines if line.startswith(sign)), None) for sign in "-+")
        more = f", and {len(drift) - 1} more" * (len(drift) > 1)
        notes.append(("plain", f"{name}: {text.one_line(drift[0].what, 100)}{more}"))
        notes += [("plain", f"  {text.one_line(line, 110)}") for line in changed if line]
    if drifted:
        rest = f"{len(drifted) - _MAX_TRIALS} more trials drifted. " * (len(drifted) > _MAX_TRIALS)
        notes.append(("plain", f"{rest}The JSON report has each diff. With --on-drift error, drift is an error."))
        yield Section(title="Drift: results that differ from the recording, but not through the skill", notes=notes)
    yield from controls(report)


def controls(report: Report) -> Iterator[Section]:
    trials = [trial for item in report.scenarios for trial in item.own_trials]
    if controlled := [trial.control_runs for trial in trials if trial.control_runs]:
        runs, trial_count = text.count(sum(controlled), "time"), text.count(len(controlled), "trial")
        said = f"To tell an edit from noise, the skill as recorded ran {runs} for {trial_count}."
        said += " Its tools acted for real: `replay: {controls: false}` forbids that."
        yield Section(title="Controls", notes=[("plain", said)])
