"""A stored run of version 1 may hold a verdict on a file that was not text."""

from types import SimpleNamespace

import pytest

from skillprobe_runner.checks.files import FileNotContains
from skillprobe_runner.grade.evaluation import arguments_of
from skillprobe_runner.inputs.standing import Standing
from skillprobe_runner.run.regrading import _regrade_check
from skillprobe_runner.store.runs import KeptFiles, Run
from skillprobe_schema import CheckResult
from skillprobe_schema.files import FileEntry
from support.checking import context_with


@pytest.mark.parametrize(("is_kept", "status"), [(True, "error"), (False, "pass")])
def test_an_old_verdict_stands_only_if_its_file_was_not_kept(tmp_path, is_kept, status):
    (tmp_path / "files").mkdir()
    if is_kept:
        (tmp_path / "files/0f").write_text("KEY", "utf-16")
    check, missed = FileNotContains("ws:a.csv", "KEY"), []
    old = CheckResult(type=check.type, status="pass", message="", arguments=arguments_of(check))
    result = SimpleNamespace(checks=[old], origin="live", file_drift=None)
    stored = SimpleNamespace(version=1, redacted=False, result=result)
    context = context_with(Run(tmp_path).files(KeptFiles({"ws:a.csv": FileEntry("file", "0f")}, []), missed))
    registry = SimpleNamespace(plugin_of_check={})
    assert _regrade_check(check, None, stored, Standing(), context, registry, missed).status == status
