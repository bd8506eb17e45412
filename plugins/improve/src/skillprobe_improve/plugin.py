from typing import Any

from skillprobe_schema import hookimpl


@hookimpl
def skillprobe_commands() -> list[Any]:
    from skillprobe_improve.command import improve

    return [improve]
