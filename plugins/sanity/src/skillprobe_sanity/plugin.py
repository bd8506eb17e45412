"""Every command loads this module, so the hook imports the store only when called."""

from skillprobe_sanity.options import SanityOptions
from skillprobe_schema import BaselineStore, Options, hookimpl


@hookimpl
def skillprobe_options() -> list[type[Options]]:
    return [SanityOptions]


@hookimpl
def skillprobe_secrets() -> list[str]:
    return ["SANITY_AUTH_TOKEN"]


@hookimpl
def skillprobe_baseline_stores() -> list[BaselineStore]:
    from skillprobe_sanity.store import SanityStore

    return [SanityStore()]
