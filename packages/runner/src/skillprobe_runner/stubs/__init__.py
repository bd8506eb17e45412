"""Stub commands and stub MCP tools. They are answered from this process, where the agent cannot read or edit them."""

from skillprobe_runner.stubs.installation import InstalledStubs, stub_programs, unsupported_stubs
from skillprobe_runner.stubs.profiles import keep_first_on_path
from skillprobe_runner.stubs.tools import JSON_TYPES, listing

__all__ = ["JSON_TYPES", "InstalledStubs", "keep_first_on_path", "listing", "stub_programs", "unsupported_stubs"]
