"""Ablation, comparison with a revision, coverage and mutation. Nothing here is public API."""
