import random

import pytest

from skillprobe_reporters import markdown, text, wording
from skillprobe_reporters.summary import summary
from skillprobe_reporters.whole_trial import trial_lines
from skillprobe_schema.evidence import Change, Commit, Drift, ServiceLog, ToolCall
from skillprobe_schema.findings import CoveredFile
from support import reports

BINARY = random.Random(1).randbytes(3000).decode("utf-8", "replace")


def terminal(report, **options):
    return "\n".join(line for _, line in summary(report, **options))


@pytest.fixture(params=[terminal, markdown.render])
def render(request):
    return request.param


def test_a_late_failed_call_shows_its_last_lines(render):
    log = "\n".join([*(f"step {number}" for number in range(50)), "\x1b[31mKeyError: 'total'\x1b[0m"])
    fine = [ToolCall("Read", {}, result="all is well")] * 30
    calls = [*fine, ToolCall("Bash", {"command": "make"}, result=log, failed=True), *fine[:2]]
    shown = render(reports.report(reports.scenario("a", reports.trial("fail", tool_calls=calls))))
    assert "    ... and 10 more\n    Bash make (failed)\n      | ...\n      | step 43\n" in shown
    assert "      | KeyError: 'total'\n    ... and 2 more\n" in shown
    assert "all is well" not in shown


def test_an_error_is_explained_though_it_has_checks_or_none(render):
    drift = [Drift("the result of `date`", "-Monday\n+Tuesday")]
    drifted = reports.trial("error", "it fails\npython3 was 3.11", reason="drifted", drift=drift)
    drifted.checks = reports.trial("fail").checks
    late = reports.trial("error", tool_calls=[ToolCall("Bash", {}, result="no network", failed=True)])
    shown = render(reports.report(reports.scenario("a", drifted), reports.scenario("b", late)))
    for words in ("drifted: it fails", "| python3 was 3.11", "recording: the result of `date`", "| +Tuesday"):
        assert words in shown
    assert "| no network" in shown


def test_the_failure_comes_first_and_coverage_takes_a_line(render):
    files = [CoveredFile(skill="notes", path=f"ref{n}.md", kind="reference", scenarios=["a"][:n]) for n in range(40)]
    report = reports.report(reports.scenario("a", reports.trial("fail", "said nothing")), coverage=files)
    shown = render(report)
    assert shown.index("found:    said nothing") < shown.index("Coverage of notes: 39 of 40 files")
    assert shown.index("found:    said nothing") < shown.find("### Skills") or render is terminal
    assert "ref0.md" not in shown
    assert all(file.path in render(report, each_file=True) for file in files)


def test_no_binary_is_dumped():
    trial = reports.trial("fail", f"before {BINARY} after")
    trial.tool_calls[0].failed = True
    whole = "\n".join(line for _, line in trial_lines(reports.scenario("a", trial), trial, "r1"))
    for shown in (wording.trial_text(trial), whole):
        assert "\ufffd" not in shown
        assert all(words in shown for words in ("before ", "[binary data, 2,", " after"))


def test_text_in_another_encoding_is_not_taken_for_binary():
    french = ("Le café de l'été a été fermé à cause de la fête. " * 9).encode("latin-1").decode("utf-8", "replace")
    assert text.without_binary(french) == french


def test_a_programs_profile_does_not_crowd_out_the_changed_work(render):
    changes = [Change(path, "added") for path in (*(f"home:.config/office/{n}" for n in range(30)), "ws:out.xlsx")]
    assert "added out.xlsx" in render(reports.report(reports.scenario("a", reports.trial("fail", changes=changes))))


def test_a_used_up_account_is_explained_once():
    said = "the account's quota is used up until noon"
    messages = [said, *[f"not started, since {said}"] * 5, "the model endpoint answered HTTP 429"]
    rows = [
        reports.scenario(f"s{n}", reports.trial("error", why, reason="rate_limit")) for n, why in enumerate(messages)
    ]
    shown = terminal(reports.report(*rows))
    assert [line.split()[1] for line in shown.splitlines() if line.startswith("ERROR")] == ["s0", "s6"]


def test_a_whole_trial_has_its_services_logs_and_its_commits():
    log = "\n".join(f"GET /{number}" for number in range(40))
    trial = reports.trial("fail", services=[ServiceLog("serve", 80, log)], commits=[Commit("abc", "Fix it", ["a.py"])])
    whole = "\n".join(line for _, line in trial_lines(reports.scenario("a", trial), trial, "r1"))
    assert all(words in whole for words in ("GET /0\n", "GET /39", "abc: Fix it", "files: a.py"))
