"""Every format shows what `improve` found."""

import pytest

from skillprobe_reporters import render_html, render_markdown
from skillprobe_reporters.summary import summary
from skillprobe_schema import Improvement, Report, SealedCase, Totals

PATCH = "--- a/SKILL.md\n+++ b/SKILL.md\n@@ -1,2 +1,2 @@\n ```\r\n-Old.\r\n+New <script>.\r\n"
FOUND = Improvement(
    verdict="improved",
    message="It does better.",
    skill="notes",
    file="SKILL.md",
    patch=PATCH,
    before=0.5,
    after=0.9,
    difference=0.4,
    low=0.004,
    high=0.6,
    confidence=0.9,
    sealed=[SealedCase(name="Jot it down", should_trigger=True, pairs=3, before=1, after=3)],
)
REPORT = Report(run_id="1", started_at="", mode="live", status="pass", totals=Totals(), improvement=FOUND)


def terminal(report):
    return "\n".join(line for _, line in summary(report))


@pytest.mark.parametrize(
    ("render", "added"),
    [(terminal, "\n+New <script>.\n"), (render_markdown, "\n+New <script>.\n````\n"), (render_html, "+New &lt;script")],
)
def test_the_verdict_its_figures_and_the_diff_are_shown(render, added):
    shown = render(REPORT)
    assert "notes: improved" in shown
    assert "50% passed before and 90% after: +40 points (90% interval +0.4 to +60)" in shown
    assert "Jot it down" in shown
    assert added in shown
    assert "othing was measured" not in shown
