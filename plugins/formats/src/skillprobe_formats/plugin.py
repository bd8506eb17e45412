from skillprobe_formats.options import FormatOptions
from skillprobe_schema import Loader, Options, hookimpl


@hookimpl
def skillprobe_options() -> list[type[Options]]:
    return [FormatOptions]


@hookimpl
def skillprobe_loaders() -> list[Loader]:
    """The first that recognises a file gets it, so those with the most telling keys come first."""
    from skillprobe_formats.cases import CasesLoader
    from skillprobe_formats.evals import EvalsLoader
    from skillprobe_formats.expectations import ExpectationsLoader
    from skillprobe_formats.plugin_eval import PluginEvalLoader
    from skillprobe_formats.triggers import TriggerLoader

    return [PluginEvalLoader(), CasesLoader(), TriggerLoader(), EvalsLoader(), ExpectationsLoader()]
