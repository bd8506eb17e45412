from skillprobe_schema import hookimpl
from skillprobe_schema.extensions import Loader


@hookimpl
def skillprobe_loaders() -> list[Loader]:
    from skillprobe_formats.triggers import TriggerLoader

    return [TriggerLoader()]
