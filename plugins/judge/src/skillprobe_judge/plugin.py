from skillprobe_judge.check import Judge
from skillprobe_schema import Check, hookimpl


@hookimpl
def skillprobe_checks() -> list[type[Check]]:
    return [Judge]
