"""The plugin's front: images are made ready, and each trial is given a container."""

import functools

from skillprobe_containers.engine import ContainerEngine
from skillprobe_containers.images import ImageStore
from skillprobe_containers.programs import ProgramFinder
from skillprobe_containers.workspace import ContainerWorkspace
from skillprobe_schema import Agent, GuestWorkspace, Image, ImageRunner, Installer, LinuxSystem, SandboxRequest


class Containers(ImageRunner):
    def describe(self) -> str:
        return self._engine.program

    def prepare(self, image: Image) -> LinuxSystem:
        return self._images.ready(image).system

    def workspace(self, image: Image, request: SandboxRequest, agent: Agent, install: Installer) -> GuestWorkspace:
        ready = self._images.ready(image)
        programs = ProgramFinder(self._engine, ready, install).find(agent)
        return ContainerWorkspace(self._engine, image, ready, programs, request)

    @functools.cached_property
    def _engine(self) -> ContainerEngine:
        return ContainerEngine.find()

    @functools.cached_property
    def _images(self) -> ImageStore:
        return ImageStore(self._engine)
