class SandboxError(Exception):
    """The sandbox could not do what was asked. The message says why."""
