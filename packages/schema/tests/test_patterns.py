import pytest

from skillprobe_schema import Unmeasured, patterns, search

# What `new RegExp(pattern).exec(text)?.[0]` gives in Node, with the flag `u` for `\p` and `\u{`.
AS_IN_JAVASCRIPT = [
    (r"a$", "a\n", None),
    (r"^b", "a\nb", None),
    (r"a.b", "a\rb a\u2028b", None),
    (r"a[^]b", "a\nb", "a\nb"),
    (r"a[]", "a]", None),
    (r"\d+", "٣4", "4"),
    (r"\w+", "été", "t"),
    (r"\bt\b", "été", "t"),
    (r"[^\W\d]+", "1ab_2", "ab_"),
    (r"\s+", "\x85\ufeff\xa0\u3000", "\ufeff\xa0\u3000"),
    (r"[\S]+", "\ufeff\x85日 ", "\x85日"),
    (r"[\w-.]+", "/a-b.c/", "a-b.c"),
    (r"[+-\d]+", ",+-1", "+-1"),
    (r"[[:alpha:]]", "b a]", "a]"),
    (r"a{,2}", "aa{,2}", "a{,2}"),
    (r"a{e<=1}", "b", None),
    (r"(?<q>['`])x\k<q>", "'x` `x`", "`x`"),
    (r"(-)?x\1y", "xy", "xy"),
    (r"(a)\1{2}", "aa aaa", "aaa"),
    (r"(?<=\$\d+\.)\d+", "$12.50", "50"),
    (r"\u{1F600}\ud83d\ude00", "😀😀", "😀😀"),
    (r"\p{Script=Han}+", "a日本", "日本"),
    (r"\cJ\x41\u0042\/", "\nAB/", "\nAB/"),
]
TYPED = [
    ("/^B$/im", "a\r\nb\r\n", "b"),
    ("/a.b/s", "a\nb", "a\nb"),
    ("/^a/", "a", "a"),
    ("(?i)done", "DONE", "DONE"),
    ("/usr/bin/", "usr/bin", None),
    ("/api/id", "API", None),
    ("/x/y", "/x/y", "/x/y"),
]


@pytest.mark.parametrize(("pattern", "text", "found"), AS_IN_JAVASCRIPT + TYPED)
def test_what_a_pattern_finds(pattern, text, found):
    assert search(pattern, text) == found


@pytest.mark.parametrize("pattern", ["(", "[a", "*a", "a\\", r"\Aa", r"a\z", r"\u{110000}", "(a{9999}){9999}"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(ValueError, match="not a valid regex"):
        search(pattern, "")


def test_a_runaway_pattern_is_unmeasured(monkeypatch):
    assert patterns.TIMEOUT_SECONDS == 5
    monkeypatch.setattr(patterns, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(Unmeasured, match="past the limit"):
        search("^(a|aa)+$", "a" * 80 + "!")
