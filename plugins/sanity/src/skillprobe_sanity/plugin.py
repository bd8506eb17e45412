"""Every command loads this module, so the hook imports the store only when called."""

from skillprobe_schema import BaselineStore, hookimpl


@hookimpl
def skillprobe_baseline_stores() -> list[BaselineStore]:
    from skillprobe_sanity.store import SanityStore

    return [SanityStore()]
