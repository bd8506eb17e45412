"""Collect scenario files as pytest tests. Nothing here is public API."""
