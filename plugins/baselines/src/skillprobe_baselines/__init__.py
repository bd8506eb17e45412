"""Baselines, their SQLite store, and the history command. Nothing here is public API."""
