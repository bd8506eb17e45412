"""Fixtures for every test in the repository."""

import pytest
from hypothesis import HealthCheck, settings

from skillprobe_sandbox import confinement_problem
from support.model import Model
from support.project import Project

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def model(project):
    """A stand-in model, with the project pointed at it and given a made-up key."""
    with Model() as server:
        project.use(server)
        yield server


@pytest.fixture
def confinable():
    if problem := confinement_problem():
        pytest.skip(problem)


@pytest.fixture(params=["on", "off"], ids=["confined", "unconfined"])
def confine(request):
    """The flag for each level of isolation in turn."""
    if request.param == "on":
        request.getfixturevalue("confinable")
    return f"--confine={request.param}"
