"""Run each trial that has an image in a container of podman or docker."""
