"""pytest loads this in every run, so it imports nothing of skillprobe's until it is asked for."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from skillprobe_pytest.fixture import Prober
    from skillprobe_pytest.harness import Harness

_HARNESS: "pytest.StashKey[Harness]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("skillprobe")
    group.addoption("--skillprobe", action="store_true", help="Collect skill scenario files as tests.")
    group.addoption("--skillprobe-args", default="", help='Flags of `skillprobe run`, as in "--mode replay".')


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not parent.config.getoption("skillprobe") or file_path.suffix == ".py":
        return None
    from skillprobe_pytest.items import ScenarioCollector

    harness = _harness(parent.config)
    return ScenarioCollector.from_parent(parent, path=file_path, harness=harness) if harness.claims(file_path) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.excinfo and _HARNESS in item.config.stash and _is_unmeasured(call.excinfo.value):
        report.skillprobe_unmeasured = True  # type: ignore[attr-defined]
    return report


def pytest_report_teststatus(report: pytest.TestReport) -> tuple[str, str, str] | None:
    """What could not be measured is an error, even when a test's own body finds that out."""
    return ("error", "E", "ERROR") if getattr(report, "skillprobe_unmeasured", False) else None


@pytest.fixture
def skillprobe(request: pytest.FixtureRequest) -> "Prober":
    """Runs a scenario that is written in Python: `skillprobe.run(skill=..., prompt=...)`."""
    from skillprobe_pytest.fixture import Prober

    return Prober(_harness(request.config), request.path, request.node.nodeid.partition("::")[2])


def _is_unmeasured(error: BaseException) -> bool:
    from skillprobe_pytest.harness import NotMeasuredError
    from skillprobe_schema import Unmeasured

    return isinstance(error, NotMeasuredError | Unmeasured)


def _harness(config: pytest.Config) -> "Harness":
    if _HARNESS not in config.stash:
        from skillprobe_pytest.harness import Harness

        config.stash[_HARNESS] = harness = Harness(config)
        config.add_cleanup(harness.close)
    return config.stash[_HARNESS]
