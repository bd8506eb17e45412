"""The model APIs that the gateway speaks. It never translates between them."""

from skillprobe_gateway.apis.anthropic import Anthropic
from skillprobe_gateway.apis.base import Api

APIS: dict[str, Api] = {api.name: api for api in (Anthropic(),)}
