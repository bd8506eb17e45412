"""What every agent adapter must do, as tests. Run `python -m skillprobe_agents.conformance --agent NAME`."""
