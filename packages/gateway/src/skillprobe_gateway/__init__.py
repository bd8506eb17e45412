"""The loopback endpoint between an agent and its model.

The names listed here are for skillprobe's own plugins. They are not promised to third parties.
"""

from functools import partial
from typing import TYPE_CHECKING

from skillprobe_schema.lazy import lazy_export

if TYPE_CHECKING:
    from skillprobe_gateway.apis import APIS
    from skillprobe_gateway.apis.base import MALFORMED
    from skillprobe_gateway.client import Prompt, ask
    from skillprobe_gateway.connection import new_client, send
    from skillprobe_gateway.exchange import SIDE, Reply, StopTrial, Tokens
    from skillprobe_gateway.prices import Ledger
    from skillprobe_gateway.scripted import Script
    from skillprobe_gateway.server import Gateway
    from skillprobe_gateway.session import Call, Session
else:
    __getattr__ = partial(lazy_export, __name__)

__all__ = [
    "APIS",
    "MALFORMED",
    "SIDE",
    "Call",
    "Gateway",
    "Ledger",
    "Prompt",
    "Reply",
    "Script",
    "Session",
    "StopTrial",
    "Tokens",
    "ask",
    "new_client",
    "send",
]
