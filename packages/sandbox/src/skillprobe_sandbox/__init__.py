"""Run any command in a throwaway workdir and HOME. The names listed here are public; the modules are not."""

from skillprobe_sandbox.confinement import Confinement, confinement_problem
from skillprobe_sandbox.errors import SandboxError
from skillprobe_sandbox.redaction import Redactor
from skillprobe_sandbox.sandbox import Result, Sandbox
from skillprobe_sandbox.snapshots import Snapshot

__all__ = ["Confinement", "Redactor", "Result", "Sandbox", "SandboxError", "Snapshot", "confinement_problem"]
