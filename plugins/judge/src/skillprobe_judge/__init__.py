"""The model-graded check. Nothing here is public API."""
