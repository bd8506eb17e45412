"""Stand-in servers and helpers for tests."""
