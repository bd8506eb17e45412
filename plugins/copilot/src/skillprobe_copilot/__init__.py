"""GitHub Copilot CLI as an agent. It uses nothing of skillprobe but the public API."""
