"""The model APIs that the gateway speaks. It never translates between them."""

from skillprobe_gateway.apis.anthropic import Anthropic
from skillprobe_gateway.apis.base import Api
from skillprobe_gateway.apis.google import Gemini
from skillprobe_gateway.apis.openai import ChatCompletions
from skillprobe_gateway.apis.responses import Responses

APIS: dict[str, Api] = {api.name: api for api in (Anthropic(), ChatCompletions(), Responses(), Gemini())}
FALLBACKS = {"openai": APIS["openai-responses"]}
"""By the name of an API, another on the same endpoint, for the models that are served only there."""
