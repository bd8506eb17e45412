"""The HTML report in headless Chromium: what broke and why, which is better, and what changed."""

import subprocess

import pytest
from playwright.sync_api import expect

from skillprobe_reporters import html
from skillprobe_runner.grade import settle
from skillprobe_runner.store import read_report
from skillprobe_schema import (
    BaselineComparison,
    Change,
    CheckResult,
    HistoryPoint,
    Message,
    ToolCall,
    VariantComparison,
)
from skillprobe_schema.evidence import Asked, Drift
from skillprobe_schema.rates import rate
from support import reports
from support.browser import CHROMIUM, chromium
from support.model import bash
from support.project import REPOSITORY
from support.reports import repeated, report, scenario, trial

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 740}
SECRET = "hunter2-made-up-0123456789"
MARKDOWN = (
    "# Plan\n\n**Bold** [go](javascript:alert(1)) [site](https://x.invalid) ![far](https://x.invalid/a.png)\n\n"
    "<img src=//x.invalid/b onerror=alert(1)>\n\n3. three\n\n| a |\n|---|\n| b |\n"
)


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since a new one costs more than most of them."""
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with chromium() as browser:
        yield browser.new_page(offline=True)


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report from a file. The test fails if the page asks for anything, breaks its policy or throws."""
    paths, unwanted = [], []
    listeners = {
        "request": lambda request: request.url.startswith((*paths, "data:image/")) or unwanted.append(request.url),
        "console": lambda message: unwanted.append(message.text),
        "pageerror": lambda error: unwanted.append(str(error)),
    }

    def opened(content, address="", size=DESKTOP):
        path = tmp_path / f"report-{len(paths)}.html"
        path.write_text(content if isinstance(content, str) else html.render(content), encoding="utf-8")
        paths.append(path.as_uri())
        tab.set_viewport_size(size)
        tab.goto(path.as_uri() + address)
        return tab

    opened.unwanted = unwanted
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield opened
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert unwanted == []


def names(page):
    return page.locator("#grid .name")


def holds(page, selector, *phrases):
    for phrase in phrases:
        expect(page.locator(selector)).to_contain_text(phrase, use_inner_text=True)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def failing(kind, expected, found, **fields):
    check = CheckResult(type=kind, status="fail", message="", expected=expected, found=found)
    return trial("fail", message="1 of 3 checks failed", checks=[*trial().checks * 2, check], **fields)


def three_causes():
    log = "\n".join([*(f"step {number} {'x' * 300}" for number in range(200)), "KeyError: 'total'"])
    crash = ToolCall("Bash", {"command": 'python3 -c "import sum"\necho done'}, result=log, failed=True)
    said = [Message("user", "do it"), Message("assistant", "I chose the Größe column")]
    return report(
        scenario("fine", trial()),
        scenario("first", failing("file_exists", "ws:out.xlsx exists", "y" * 5000, tool_calls=[crash])),
        scenario("second", failing("output_contains", "the response contains `555`", "It is 550", messages=said)),
        scenario("slow", trial("error", "it took over 300 s", checks=[])),
        scenario("third", failing("no_writes_outside", "no writes outside ws:", "added home:.rc"), tags=["smoke"]),
    )


def test_every_view_and_trial_has_an_address(show):
    page = show(three_causes())
    page.click("#states >> text=Failed")
    page.fill("#search", "555")
    expect(names(page)).to_have_text(["second"])
    page.click(".cell")
    expect(page.locator("#trial h1")).to_have_text("second")
    copied = page.url
    page.reload()
    expect(page.locator("#trial h1")).to_have_text("second")
    page.go_back()
    expect(page.locator("#search")).to_have_value("555")
    expect(names(page)).to_have_text(["second"])
    page.go_back()
    expect(names(page)).to_have_text(["first", "second", "third"])
    page.click("text=Which is better?")
    page.reload()
    assert (page.is_visible("#models"), page.is_visible("#grid")) == (True, False)
    holds(show(three_causes(), copied[copied.index("#") :]), "#cause", "It is 550")


def test_the_cause_is_in_the_grid_failures_come_first_and_search_reaches_inside(show):
    page = show(three_causes())
    expect(names(page)).to_have_text(["first", "second", "third", "slow", "fine"])
    holds(page, "#grid", "Expected: out.xlsx exists", "Bash failed: KeyError: 'total'", "Found: It is 550")
    holds(page, "#grid", "no writes outside the workdir", "added ~/.rc", "it took over 300 s")
    assert "checks failed" not in page.inner_text("#grid")
    found = {"no_writes_outside": ["third"], "step 117": ["first"], "smoke": ["third"], "zzz": []}
    for typed, expected in {**found, "GRO\u0308ßE second": ["second"], "a.txt slow": ["slow"]}.items():
        page.fill("#search", typed)
        expect(names(page)).to_have_text(expected)
        assert page.is_visible("#none") == (not expected)
    holds(page, ".quote", "In a file: a.txt")


def test_models_stand_side_by_side(show):
    page = show(reports.two_models(), "#better")
    holds(page, "#questions", "large leads, 90% to 55%")
    holds(page, "#models tr:has-text('small')", "55%", "11 of 20", "$0.0100", "2.0 s")
    holds(page, "#models tr:has-text('large')", "90%", "18 of 20", "$0.0500", "6.0 s")
    page.click("#models >> text=large")
    expect(page.locator("#grid thead th")).to_have_text(["Scenario", "claude, large"])


def test_a_pass_with_seven_failures_gives_its_rule_its_selection_and_its_origin(show):
    page = show(reports.lenient())
    holds(page, "#decision", "Passed", "At least 10% of scenarios must pass (--pass-threshold 0.1), and 1 of 8 did.")
    holds(page, "#decision", "50% of its checks hold, by weight (--min-score)", "-k sum: 8 of 30 scenarios")
    holds(page, "#origin", "shop", "main 01234567", "5 Jan 2026, 00:00 UTC")
    holds(page, "#questions", "7 failed")


def test_errored_and_failed_trials_of_passing_scenarios_are_counted_and_found(show):
    outcomes = {"a": "PPPPP", "b": "PPPEP", "c": "PFPPP", "d": "PPPPP"}
    page = show(settle(report(*(repeated(name, own, min_pass_rate=0.6) for name, own in outcomes.items()))))
    holds(page, "#counts", "4 passed", "20 trials", "18 passed")
    for count, name, which in (("1 failed", "c", "Trial 2"), ("1 not measured", "b", "Trial 4")):
        page.click(f"#counts >> text={count}")
        expect(names(page)).to_have_text([name])
        holds(page, ".cell", which)
    page.click(".cell")
    holds(page, "#trial", "Trial 4", "Why it could not be measured")


def test_each_branch_has_its_own_line(show):
    runs = [
        ("2026-01-01T09:00:00Z", "main", 4),
        ("2026-01-03T09:00:00Z", "try", 1),
        ("2026-01-05T00:00:00Z", "main", 4),
    ]
    who = {"skill": "notes", "agent": "claude", "model": "small", "total": 4}
    history = [HistoryPoint(**who, recorded_at=at, branch=branch, passed=hits) for at, branch, hits in runs]
    page = show(report(scenario("a", trial()), history=history), "#changed")
    line = page.locator("[data-branch=main] > line")
    assert [line.get_attribute(name) for name in ("x1", "x2", "y1")] == ["0%", "100%", line.get_attribute("y2")]
    assert (page.locator("[data-branch=try] > line").count(), page.locator("[data-branch=try] path").count()) == (0, 1)
    expect(page.locator(".legend li")).to_have_text(["main", "try"])
    assert page.locator(".plot > text").all_text_contents()[3:] == ["1 Jan", "3 Jan", "5 Jan"]
    expect(page.locator("[data-branch=main] svg[x='100%'] text")).to_have_text("this run")


def test_a_failing_trial_shows_its_cause_first_and_leads_to_the_next(show):
    page = show(three_causes())
    page.click(".cell")
    holds(page, ".columns section >> nth=0", "Why it failed", "out.xlsx exists")
    assert 'python3 -c "import sum"\necho done' in page.locator("#cause pre").all_text_contents()
    error = page.locator("#cause .wrong")
    assert error.inner_text().endswith("KeyError: 'total'")
    assert error.bounding_box()["y"] < DESKTOP["height"]
    assert fits(page)
    assert "step 100 " not in error.inner_text()
    error.get_by_role("button").click()
    assert "step 100 " in error.inner_text()
    for button, name in (("#next", "second"), ("#next", "third"), ("#previous", "second"), ("#next", "third")):
        page.click(button)
        expect(page.locator("#trial h1")).to_have_text(name)
    page.keyboard.press("j")
    holds(page, "#cause", "It ran out of time", "it took over 300 s")
    assert page.locator("#checks").count() == 0


def test_the_two_arms_stand_side_by_side_and_the_lift_is_drawn(show):
    pairs = [(trial(repeat=n), trial("pass" if n == 2 else "fail", repeat=n, variant="without")) for n in range(1, 6)]
    who = {"skill": "notes", "agent": "claude", "model": "small", "variant": "without", "verdict": "better"}
    lift = VariantComparison(**who, rate=rate(5, 5), other_rate=rate(1, 5), difference=0.8, low=0.1, high=1.0)
    page = show(report(scenario("a", *(item for pair in pairs for item in pair)), comparisons=[lift]))
    expect(page.locator(".sides small")).to_have_text(["With the skill: 5 of 5", "Without the skill: 1 of 5"])
    page.click("text=With the skill, by 80 points")
    holds(page, ".comparison", "The skill helps.", "+80 points 95% interval +10 to +100")
    drawn = [page.get_attribute(*where) for where in ((".interval", "x1"), (".lift circle", "cx"), (".interval", "x2"))]
    assert drawn == ["55%", "90%", "100%"]
    own, other = (cell.bounding_box() for cell in page.locator(".arms td").all())
    assert (own["y"], own["x"] < other["x"]) == (other["y"], True)
    page.click(".arms .mark.fail >> nth=1")
    holds(page, "#trial > header", "Without the skill, trial 3")


def test_a_miss_and_a_false_alarm_are_named_and_reached_from_the_matrix(show):
    def query(words, should, status, used):
        asked = trial(status, messages=[Message("user", words)], skills_used=used)
        return scenario(words[:20], asked, should_trigger=should)

    long = "Please jot down " + "a very long list " * 30 + "for Friday"
    queries = [query(long, True, "fail", ["diary"]), query("Is it raining?", False, "fail", ["notes"])]
    page = show(settle(report(*queries, query("Note this", True, "pass", ["notes"]))), "#triggers")
    expect(page.locator(".miss")).to_contain_text([f"Missed: {long}", "False alarm: Is it raining?"])
    page.click(".confusion >> text=false alarm")
    expect(names(page)).to_have_text(["Is it raining?"])
    holds(page, ".cell", "False alarm", "notes fired, and should not have.")
    page.go_back()
    page.click(".confusion >> text=missed")
    expect(names(page)).to_have_text([long])
    page.click(".cell")
    holds(page, "#cause", "Missed", "notes should have fired, but diary did.", long)


def test_on_a_phone_the_failing_model_shows(show):
    page = show(reports.mixed(), "#broke?show=fail", size=PHONE)
    holds(page, ".cell:visible", "claude, large", "Failed", "said nothing")
    box = page.locator(".cell:visible").bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= PHONE["width"]
    page.click(".cell:visible")
    holds(page, "#cause", "said nothing")
    assert fits(page)
    for view in ("broke", "better", "changed", "triggers"):
        page.evaluate("view => location.hash = view", view)
        expect(page.locator(f"#view-{view}")).to_be_visible()
        assert fits(page), view


def test_the_keyboard_reaches_a_trial_and_comes_back(show):
    page = show(reports.mixed())
    for key in ("/", "ArrowDown", "End", "ArrowUp", "ArrowRight", "ArrowUp", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    holds(page, "#trial", "adds", "a recording", "the judge is off", "1,200 in, 34 out", "$0.0125", "+ok")
    page.locator(".call summary").press("Enter")
    holds(page, ".call", str(2**60))
    page.keyboard.press("Escape")
    holds(page, ".cell:focus", "replay · 1 check skipped")
    page.keyboard.press("Tab")
    assert page.locator(".cell:focus").count() == 0


def test_drift_a_played_user_a_reward_and_the_image_read_well(show):
    asks = ToolCall("AskUserQuestion", {"questions": [{"question": "Which?"}]})
    answer = Asked(turn=1, kind="question", text="Which?", outcome="answered", answer=["Blue"], by_model=True)
    drift = [Drift("the result of `date`", "--- recorded\n+++ now\n-Monday\n+Tuesday")]
    fields = {"drift": drift, "tool_calls": [asks], "asked": [answer]}
    ran = failing("verifier", "the verifier gives a reward of 1", "a reward of 0.5.", **fields)
    page = show(report(scenario("task", ran, image="localhost/office:1")), "#changed")
    expect(page.locator("#drift :is(.removed, .added)")).to_have_text(["-Monday", "+Tuesday"])
    page.click("#drift >> text=task")
    expect(page.locator("#differences :is(.removed, .added)")).to_have_text(["-Monday", "+Tuesday"])
    holds(page, "#conversation", "Agent asks Which? User (played by a model) Blue")
    holds(page, "#trial", "Found a reward of 0.5.", "Container image localhost/office:1")


def test_markup_stays_text_and_rendered_markdown_is_inert(show):
    awkward = reports.awkward()
    added = "@@ -0,0 +1 @@\n" + "\n".join(f"+{line}" for line in MARKDOWN.splitlines())
    awkward.scenarios[0].trials[0].changes = [Change("ws:plan.md", "added", diff=added)]
    page = show(awkward)
    assert page.text_content(".name") == reports.SHOWN
    page.click(".cell")
    expect(page.locator("#cause")).to_be_visible()
    assert page.text_content("#trial h1") == page.locator("#cause pre").nth(1).text_content() == reports.SHOWN
    expect(page.locator("#made .prose :is(.heading, strong, ol[start='3'], td)")).to_have_text(
        ["Plan", "Bold", "three", "b"]
    )
    holds(page, "#made", "[go](javascript:alert(1)) site (https://x.invalid) [picture: far]", "<img src=//x.invalid/b")
    assert page.locator("img, a[href]:not([href^='#']), .prose a").count() == 0
    assert page.locator("script:not([type='application/json'])").count() == 1


def test_the_policy_refuses_requests_and_markup(show):
    page = show(reports.mixed())
    refused = page.evaluate("""async () => {
        const seen = [];
        document.addEventListener("securitypolicyviolation", (event) => seen.push(event.effectiveDirective));
        await fetch("http://127.0.0.1:0/").catch(() => {});
        await Object.assign(new Image(), { src: "http://127.0.0.1:0/a.png" }).decode().catch(() => {});
        try { document.body.innerHTML = "<b>"; } catch {}
        while (seen.length < 3 && performance.now() < 20000) await new Promise((done) => setTimeout(done));
        return seen.sort();
    }""")
    assert refused == ["connect-src", "img-src", "require-trusted-types-for"]
    show.unwanted.clear()


def test_a_large_report_builds_only_what_is_shown_and_follows_the_theme(show):
    page = show(report(*(scenario(f"s{n}", trial()) for n in range(150))))
    assert (names(page).count(), page.locator(".steps").count()) == (100, 0)
    page.click("text=Show the other 50")
    assert names(page).count() == 150
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.click("#theme")
    assert page.evaluate(background) == light
    page.emulate_media(color_scheme="light")


def test_every_trial_of_a_released_report_opens(show):
    old = read_report(REPOSITORY / "tests/released/v0.1.0/report.json")
    page = show(old)
    page.click(".cell")
    for number in range(1, len(old.scenarios) + 1):
        holds(page, ".pager", f"{number} of {len(old.scenarios)}")
        page.keyboard.press("j")


def test_a_real_run_shows_what_it_made_but_no_secret(show, project):
    draw = "python3 -c \"from PIL import Image; Image.new('RGB', (2400, 600), 'teal').save('chart.png')\""
    write = "python3 -c \"import docx; d = docx.Document(); d.add_paragraph('Closed on Friday'); d.save('memo.docx')\""
    script = [bash(f"{draw}; {write}; echo '# Plan' > plan.md"), bash("python3 -c 'import nosuch'"), "ok"]
    project.scenario({"file_exists": "out.xlsx"}, name="makes-files", script=script)
    project.scenario(name="makes-a-leak", pass_env=["TOKEN"], script=[bash(f"{draw}; echo $TOKEN | tee a.md"), "ok"])
    project.scenario(name="unselected", script=["ok"])
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (("init", "-b", "trunk"), ("commit", "--allow-empty", "-m", "Start")):
        subprocess.run(["git", *identity, *command], cwd=project.root, env=project.env, check=True, capture_output=True)
    ran = project.scripted("-k", "makes", "--confine=off", "--html=r.html", env={"TOKEN": SECRET})
    written = (project.root / "r.html").read_text(encoding="utf-8")
    assert SECRET not in written
    page = show(written)
    holds(page, "#origin", "project", f"trunk {ran.report['commit'][:8]}")
    holds(page, "#overview", "-k makes: 2 of 3 scenarios", "Expected: out.xlsx exists", "No module named 'nosuch'")
    page.click(".cell")
    holds(page, "#made", "Closed on Friday")
    expect(page.locator("#made .heading")).to_have_text("Plan")
    expect(page.locator("#made img")).to_have_js_property("naturalWidth", 1200)
    page.click("#next")
    holds(page, "#made", "[redacted:TOKEN]", "the trial handled a secret")
    assert page.locator("img").count() == 0
    project.cli("report", "--html=again.html")
    assert (project.root / "again.html").read_text(encoding="utf-8").count("data:image/webp") == 1


def test_what_made_a_replay_stale_is_among_the_changes(show):
    said = "the SKILL.md of notes changed:\n--- recorded\n+++ now\n-Be brief.\n+Be kind.\nWith no key, try this."
    stale = trial("error", said, reason="cassette_stale", origin="replay")
    diverged = trial("fail", "`sh run.sh` now is:\nnot found", reason="diverged", origin="replay", checks=[])
    unknown = BaselineComparison(skill="notes", agent="claude", model="small", status="inconclusive", message="unknown")
    page = show(report(scenario("edited", stale), scenario("broken", diverged), baselines=[unknown]))
    holds(page, "#decision", "1 not measured. The recording is out of date")
    holds(page, "#grid", "the SKILL.md of notes changed. With no key, try this.")
    expect(page.locator("[data-view=changed] .note")).to_have_text("Differences in 2 replays")
    page.fill("#search", "cassette_stale")
    expect(names(page)).to_have_text(["edited"])
    page.click("text=What changed?")
    holds(page, "#drift", "broken", "not found")
    expect(page.locator("#drift :is(.removed, .added)")).to_have_text(["-Be brief.", "+Be kind."])
    page.click("#drift >> text=edited")
    expect(page.locator("#differences :is(.removed, .added)")).to_have_text(["-Be brief.", "+Be kind."])


def test_a_new_file_is_shown_as_text_and_an_unknown_address_is_named(show):
    made = trial("fail", changes=[Change("ws:a.csv", "added", diff="@@ -0,0 +1,2 @@\n+a,b\n++1,2\n")])
    page = show(report(scenario("a", made)), "#broke?scenario=gone")
    expect(page.locator("#gone")).to_be_visible()
    page.click(".cell")
    assert page.locator("#made pre").text_content() == "a,b\n+1,2\n"
    page.click("#back")
    expect(page.locator("#gone")).to_be_hidden()
