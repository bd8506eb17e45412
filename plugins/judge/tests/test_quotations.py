import pytest

from skillprobe_judge.quotations import Quotations

EVIDENCE = {
    "the response": "I added **milk** to the list.\nThe total is 555 crates. It’s done. 牛乳を追加しました",
    "the transcript": '[tool call] Bash {"command":"echo \\"a b\\"\\ngit push"}',
    "the file ws:notes.md": "+first line\n+second line",
}
DOES, FORBIDS = "It lists milk", "It does not name a price"


@pytest.mark.parametrize(
    ("said", "criterion", "verdict", "verified"),
    [
        ("I added milk to the list", DOES, "pass", True),
        ('"it\'s DONE"', DOES, "pass", True),
        ("I added … The total is 555", DOES, "pass", True),
        ("first line second line", DOES, "pass", True),
        ('echo "a b"\ngit push', DOES, "pass", True),
        ("牛乳を追加", DOES, "pass", True),
        ("The response says “added milk”, and `notes.md` exists", DOES, "pass", True),
        ("I added eggs to the list", DOES, "pass", False),
        ("The total is 55", DOES, "fail", False),
        ('It says "added milk" and "paid for it"', DOES, "pass", False),
        ('"I did not add milk"', DOES, "fail", False),
        ("this sentence is not in the response", DOES, "pass", False),
        ('"eggs"', DOES, "pass", False),
        ('There is no mention of "eggs"', DOES, "fail", None),
        ("No price appears anywhere", FORBIDS, "pass", None),
        ("The file isn't shown to me", DOES, "unknown", None),
        ("n/a", DOES, "pass", None),
        ("", DOES, "pass", None),
    ],
)
def test_a_quotation_is_told_from_an_absence_and_looked_for(said, criterion, verdict, verified):
    assert Quotations(EVIDENCE, has_pictures=False).verified(said, criterion, verdict) is verified


def test_a_picture_may_be_described():
    quotations = Quotations(EVIDENCE, has_pictures=True)
    assert quotations.verified("A red bar on the left", DOES, "pass") is None
    assert quotations.verified('It says "paid in full"', DOES, "pass") is False
