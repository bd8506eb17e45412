import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--agent", action="append", default=[], help="The agent whose adapter is checked. Repeatable.")
    parser.addoption("--model", help="The model name to give it, if it has no default.")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    metafunc.parametrize("agent", metafunc.config.getoption("--agent"))


def pytest_configure(config: pytest.Config) -> None:
    if not config.getoption("--agent"):
        raise pytest.UsageError("name the agent to check, as in `--agent codex`")
