"""Collect, plan, execute, grade and aggregate. Nothing here is public API."""
