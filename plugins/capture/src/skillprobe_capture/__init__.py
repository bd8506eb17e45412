"""`skillprobe capture`: a scenario from a saved Claude Code conversation."""
