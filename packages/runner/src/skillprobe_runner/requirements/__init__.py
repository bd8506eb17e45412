"""A scenario's `requires`: find its commands, and install its packages once, into a cache that trials only read."""

from skillprobe_runner.requirements.cache import environments_folder
from skillprobe_runner.requirements.provider import Provided, Provider, require_in_image, requirement_problems

__all__ = ["Provided", "Provider", "environments_folder", "require_in_image", "requirement_problems"]
