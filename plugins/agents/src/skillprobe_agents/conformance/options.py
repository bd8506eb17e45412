from pathlib import Path

import pytest

from skillprobe_agents.conformance.bench import Bench


@pytest.fixture
def bench(tmp_path: Path, agent: str, request: pytest.FixtureRequest) -> Bench:
    made = Bench(tmp_path, agent, request.config.getoption("--model"))
    made.env["SKILLPROBE_CACHE_DIR"] = str(tmp_path.with_name("cache"))  # So that an agent unpacks itself only once.
    return made


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--agent", action="append", default=[], help="The agent whose adapter is checked. Repeatable.")
    parser.addoption("--model", help="The model name to give it, if it has no default.")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    metafunc.parametrize("agent", metafunc.config.getoption("--agent"))


def pytest_configure(config: pytest.Config) -> None:
    if not config.getoption("--agent"):
        raise pytest.UsageError("name the agent to check, as in `--agent codex`")
