"""Adapters for agent CLIs. Nothing here is public API."""
