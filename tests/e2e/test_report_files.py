"""--junit, --html and --markdown on the commands that take them."""

import os
from xml.etree.ElementTree import parse

FLAGS = ("--junit", "out/r.xml", "--html", "out/r.html", "--markdown", "out/r.md")


def test_run_report_and_merge_write_the_same_labelled_files_in_any_locale(project):
    project.scenario({"output_contains": "done"}, script=["🎉 日本語 </script> \x1b[31m"])
    ascii_only = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    first = project.scripted("--shard", "1/1", *FLAGS, env=ascii_only)
    assert first.statuses == {"case": "fail"}, first.text
    assert parse(project.root / "out/r.xml").getroot().get("failures") == "1"
    project.write("shard.json", first.out)
    for again in (["report"], ["merge", "shard.json"], None):
        written = sorted((project.root / "out").iterdir())
        assert [path.name for path in written] == ["r.html", "r.md", "r.xml"]
        for path in written:
            content = path.read_text(encoding="utf-8")
            assert all(words in content for words in ("🎉 日本語", "x1b[31m", "scripted")), path.name
            path.unlink()
        assert again is None or project.cli(*again, *FLAGS).code == 1


def test_a_path_that_cannot_be_written_is_refused_before_any_model_call(project, model):
    scenario = project.scenario()
    before = scenario.read_bytes()
    os.mkfifo(project.root / "pipe")
    for flags, cause in [
        (["--html", "scenarios"], "it is a folder"),
        (["--html", "pipe"], "not a regular file"),
        (["--junit", "scenarios/case.yaml/r.xml"], "is not a folder"),
        (["--markdown", "scenarios/case.yaml"], "looks like a test"),
        (["--markdown", "r", "--html", "./r"], "another report"),
    ]:
        outcome = project.cli("run", *flags)
        assert (outcome.code, cause in outcome.text) == (2, True), outcome.text
    assert (model.requests, scenario.read_bytes()) == ([], before)


def test_a_report_that_is_lost_at_the_end_does_not_leave_the_build_green(project, model):
    project.scenario()
    model.play(lambda request: project.write("out", "A file takes the folder's place.") and "ok")
    outcome = project.run("--agent=api", "--junit", "out/r.xml", "--markdown", "r.md")
    assert (outcome.code, outcome.statuses) == (3, {"case": "pass"})
    assert "error: a report could not be written" in outcome.err
    assert (project.root / "r.md").is_file()
    assert project.cli("report", "--junit", "r.xml").code == 0
    assert project.cli("report", "--github", env={"GITHUB_OUTPUT": "out/outputs"}).code == 3
