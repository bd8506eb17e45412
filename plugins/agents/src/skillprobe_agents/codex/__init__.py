"""Codex, through `codex app-server`, which Codex marks as experimental. A ChatGPT login is never used."""
