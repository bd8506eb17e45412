from xml.etree.ElementTree import fromstring

from skillprobe_reporters import junit
from support import reports


def test_failures_errors_skips_and_a_regression_are_apart():
    root = fromstring(junit.render(reports.mixed()).encode())
    cases = {case.get("name"): case for case in root.iter("testcase")}
    outcomes = {name: [(item.tag, item.get("type")) for item in case[:-1]] for name, case in cases.items()}
    assert outcomes == {
        "adds [claude, small]": [],
        "adds [claude, large]": [("failure", "checks")],
        "hangs [claude, small]": [("error", "timeout")],
        "hangs [claude, large]": [],
        "no regression [claude, small]": [("failure", "regression")],
        "later [claude, small]": [("skipped", None)],
    }
    counts = [[group.get(name) for name in ("tests", "failures", "errors", "skipped")] for group in (root, *root)]
    assert counts == [["6", "2", "1", "1"], ["5", "2", "1", "0"], ["1", "0", "0", "1"]]
    output = cases["adds [claude, small]"].findtext("system-out")
    assert output.startswith("pass, replay, 1 check skipped\nvariant without, for comparison only")
    assert "skipped judge: the judge is off" in output
    assert cases["hangs [claude, small]"][0].get("message") == "took too long (scripted, timeout)"


def test_a_store_that_is_down_is_no_pass():
    report = reports.mixed()
    report.baselines[0].status, report.baselines[0].fails_gate = "unavailable", False
    case = fromstring(junit.render(report).encode())[0][-1]
    assert case.find("skipped").get("message").startswith("unavailable")


def test_any_text_gives_valid_xml_that_shows_it():
    case = next(fromstring(junit.render(reports.awkward()).encode()).iter("testcase"))
    assert case.get("name") == reports.SHOWN.replace("\n::", "\n\\::")
    assert reports.SHOWN.partition("\n")[0] in case.findtext("failure")
