import re

import pytest
from markdown_it import MarkdownIt

from skillprobe_reporters import markdown
from support import reports

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_it_gives_rates_regressions_errors_cost_and_labels():
    page = PARSER.render(markdown.render(reports.mixed()))
    for expected in (
        "2 passed, 1 failed, 1 not measured, 1 skipped",
        "$0.2500",
        "A regression stands.",
        "fell from 100% to 50%",
        "<td>100% (1 of 1; 95% interval 21% to 100%)</td>",
        "(scenarios/a.yaml:3, scripted, timeout): took too long",
        "<td>replay; 1 check skipped; variant without, for comparison only: 1 fail</td>",
        "<h3>Scenarios by model</h3>",
        "found:    said nothing",
    ):
        assert expected in page
    assert "adds [claude, small]" not in page.partition("<h3>Failed")[2].partition("<h3>")[0]
    assert "Left out" not in page


def test_markup_in_names_and_replies_stays_text():
    source = markdown.render(reports.awkward())
    tokens = PARSER.parse(source)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert not [token for token in tokens if token.type == "html_block" or token.tag == "h1"]
    assert reports.SHOWN_IN_LINE in [child.content for child in inline]
    [fence] = [token.content for token in tokens if token.type == "fence"]
    assert reports.SHOWN.partition("\n")[0] in fence
    assert not re.search(r"^\s*::|[\x00\x1b]", source, re.MULTILINE)


@pytest.mark.parametrize("start", ["- a", "+ a", "1. a", "2) a", "# a", "> a", "---", "    a"])
def test_a_note_cannot_start_a_block(start):
    tokens = PARSER.parse(markdown.escape(start))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert tokens[1].children[0].content == start.strip()


def test_a_limit_keeps_what_matters_and_counts_the_rest():
    failures = [reports.scenario(f"失敗-{index}", reports.trial("fail", "🎉" * 20)) for index in range(60)]
    hang = reports.scenario("hangs", reports.trial("error", "took too long"))
    report = reports.report(*failures, hang, **reports.across_scenarios("notes", "fell from 100% to 50%"))
    whole = markdown.render(report)
    size = len(whole.encode())
    assert markdown.render(report, size) == whole
    for limit in (0, 20, 150, *range(400, size, 1500), size - 1):
        cut = markdown.render(report, limit)
        assert len(cut.encode()) <= limit
        assert "Left out for size" in cut or limit <= 20
        assert cut.count("```") % 2 == 0
    cut = markdown.render(report, 3000)
    assert all(words in cut for words in ("fell from 100% to 50%", "took too long", "0.2500", "0% (0 of 60"))
    assert f"{60 - cut.count('- **失敗')} of 60 under Failed" in cut
