"""The sandboxes that the end-to-end tests run in. Those in a container run only in `nox -s containers`."""

import os

import pytest

from support.containers import FOLDER_VARIABLE, IMAGE, Podman

IN_A_CONTAINER = pytest.param("container", marks=pytest.mark.container)


def pytest_collection_modifyitems(config, items):
    if FOLDER_VARIABLE not in os.environ:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("container")])
        items[:] = [item for item in items if not item.get_closest_marker("container")]


@pytest.fixture
def podman(project):
    """The project is pointed at it, and may leave no container behind."""
    engine = Podman(os.environ[FOLDER_VARIABLE])
    project.env |= engine.env
    yield engine
    assert engine.containers_of(project.tmp) == []


def _flag(request):
    if request.param == "container":
        request.getfixturevalue("podman")
        return f"--image={IMAGE}"
    if request.param == "confined":
        request.getfixturevalue("confinable")
    return "--confine=on" if request.param == "confined" else "--confine=off"


@pytest.fixture(params=["confined", "unconfined", IN_A_CONTAINER])
def confine(request):
    """The flag for each level of isolation in turn."""
    return _flag(request)


@pytest.fixture(params=["confined", IN_A_CONTAINER])
def sandbox(request):
    """The flag for each sandbox that confines."""
    return _flag(request)
