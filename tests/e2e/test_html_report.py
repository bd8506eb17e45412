"""The HTML report in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from skillprobe_reporters import html
from skillprobe_reporters.sections.section import Section
from support import reports

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page from a file. The test fails if the page asks for anything, breaks its policy or throws."""
    page, path, unwanted = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("request", lambda request: request.url == path.as_uri() or unwanted.append(request.url))
    page.on("console", lambda message: unwanted.append(message.text))
    page.on("pageerror", lambda error: unwanted.append(str(error)))

    def opened(content):
        path.write_text(content, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert unwanted == []


def names(page):
    return [cell.split()[0] for cell in page.locator("#grid tbody th:visible").all_inner_texts()]


def test_search_and_filters_combine(show):
    page = show(html.render(reports.mixed()))
    assert names(page) == ["adds", "hangs", "later"]
    for typed, expected in [("TOO long", ["hangs"]), ("smoke", ["adds"]), ("zzz", []), ("", names(page))]:
        page.fill("#search", typed)
        assert (names(page), page.is_visible("#none")) == (expected, not expected)
    for control, value, expected in [
        ("#skill", "links", "later"),
        ("#tag", "smoke", "adds"),
        ("#state", "fail", "adds"),
    ]:
        page.select_option(control, value)
        assert names(page) == [expected]
        page.select_option(control, "")
    page.select_option("#state", "pass")
    page.select_option("#column", "claude, large")
    assert (names(page), page.inner_text("#shown"), page.locator(".cell:visible").count()) == (["hangs"], "1 of 3", 1)


def test_the_keyboard_reaches_a_trial_and_comes_back(show):
    page = show(html.render(reports.mixed()))
    for key in ("/", "ArrowDown", "End", "ArrowUp", "ArrowRight", "ArrowUp", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    shown = page.inner_text("dialog")
    for words in ("adds", "pass (replay)", "the judge is off", "1,200 in, 34 out", "$0.0125", "variant without"):
        assert words in shown
    steps = [step.split()[0] for step in page.locator(".timeline > li").all_inner_texts()]
    assert steps == ["user", "assistant", "Bash", "response"]
    assert page.locator(".diff .fail, .diff .pass").all_text_contents() == ["-old\n", "+ok\n"]
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert str(2**60) in page.inner_text(".tool .body")
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog")
    assert "replay · 1 check skipped" in page.inner_text(":focus")
    page.keyboard.press("Tab")
    assert page.locator(".cell:focus").count() == 0


def test_the_confusion_matrix_history_and_sections(show):
    page = show(html.render(reports.mixed()))
    assert page.locator(".confusion td").all_inner_texts() == ["", "7", "2", "1", "5"]
    assert page.get_attribute("polyline", "points").split() == ["44.0,10.0", "216.0,110.0", "388.0,60.0"]
    assert "fell from 100% to 50%" in page.inner_text("section:has(h2:text('Baselines'))")


def test_markup_in_names_and_replies_stays_text(show):
    page = show(html.render(reports.awkward()))
    assert page.text_content("#grid tbody th").startswith(reports.SHOWN)
    page.select_option("#skill", index=1)
    page.click(".cell")
    assert page.text_content("#details-name") == reports.SHOWN
    assert page.locator(".said").last.text_content() == page.text_content(".criterion pre") == reports.SHOWN
    assert (page.locator("img, a").count(), page.locator("script").count()) == (0, 2)


def test_details_of_2000_trials_are_built_only_when_opened(show):
    many = [reports.scenario(f"s{n}", reports.trial(), reports.trial(repeat=2)) for n in range(1000)]
    page = show(html.render(reports.report(*many)))
    assert page.locator(".timeline").count() == 0
    assert (page.locator("#grid tbody tr:not([hidden])").count(), page.inner_text("#more")) == (
        200,
        "Show the other 800",
    )
    page.fill("#search", "s999")
    page.locator("#grid tr:not([hidden]) .cell").click()
    assert (page.text_content("#details-name"), page.locator(".timeline").count()) == ("s999", 1)
    page.keyboard.press("Escape")
    page.fill("#search", "")
    page.click("#more")
    assert page.locator("#grid tr[hidden]").count() == 0


def test_a_plain_page_follows_the_system_theme_until_told_otherwise(show):
    section = Section(title="Mutants", columns=["What"], rows=[[reports.AWKWARD]], notes=[("bad", "one survived")])
    page = show(html.render_page(reports.AWKWARD, [section]))
    assert page.text_content("h1") == page.text_content("td") == reports.SHOWN
    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.click("#theme")
    assert page.evaluate(background) == light
