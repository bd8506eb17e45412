"""The loopback endpoint between an agent and its model. Nothing here is public API."""
