"""Sanity as a baseline store. Nothing here is public API."""
