from skillprobe_schema import Agent, Loader, hookimpl


@hookimpl
def skillprobe_loaders() -> list[Loader]:
    from skillprobe_harbor.loader import TaskLoader

    return [TaskLoader()]


@hookimpl
def skillprobe_agents() -> list[Agent]:
    from skillprobe_harbor.oracle import Oracle

    return [Oracle()]
