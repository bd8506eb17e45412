"""A model plays a scenario's `user`."""
