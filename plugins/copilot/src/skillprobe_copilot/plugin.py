from skillprobe_schema import Agent, hookimpl


@hookimpl
def skillprobe_agents() -> list[Agent]:
    from skillprobe_copilot.adapter import Copilot

    return [Copilot()]
