"""Loaders for other tools' skill test files. Nothing here is public API."""
