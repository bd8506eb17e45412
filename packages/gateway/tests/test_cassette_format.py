from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec import structs

from skillprobe_gateway.cassettes.format import RecordedCall, load, save
from skillprobe_gateway.exchange import Block
from skillprobe_schema import Unmeasured
from skillprobe_schema.agents import InputPart
from skillprobe_schema.evidence import Usage
from support.fuzzing import damaged

FIXTURE = Path(__file__).with_name("fixtures") / "cassette-v1.yaml"
TEXT = FIXTURE.read_text(encoding="utf-8")
FOOTER = "# end of cassette\n"
AWKWARD = [*" \t\n\n\r\0\x1b\x85\xa0\u2028\ufeff\uffff\\\"'#:-|>&*!%[{=~🎉", "<<", "---", "...", "no", "1.10", FOOTER]
TEXTS = st.text() | st.lists(st.sampled_from(AWKWARD), max_size=12).map("".join)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "c.yaml"


def refusal(path, text):
    path.write_bytes(text.encode())
    try:
        load(path, "c.yaml")
    except Unmeasured as error:
        return f"{error.fault.reason}: {error.fault.message}"
    return None


def test_format_version_1_still_loads(path):
    cassette = load(FIXTURE, "fixture")
    first, second, third = cassette.calls
    assert (cassette.usage, cassette.token_counts) == (Usage(300, 60, 40, 10, None), [12])
    assert cassette.started_by == {second.thread: "toolu_1"}
    assert (first.thread, first.order, first.waits_for, first.tokens) == ("main", (0, 1), [second.thread], (100, 20))
    assert first.reply == [Block(tool="Agent", id="toolu_1", input={"prompt": "Count {{@workdir}}/a.txt"})]
    assert (second.stop, second.reply) == ("cut_off", [Block(raw={"type": "server_tool_use"})])
    assert third.heard[0] == InputPart(kind="result", id="toolu_1", failed=True, text="1\tone\n 2\ttwo")
    assert third.reply == [Block(text="Two lines:\none, 二")]
    path.write_bytes(TEXT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load(path, "as Windows saves it") == cassette


def with_text(text):
    reply = [Block(tool="Write", id="t", input={text: [text]}), Block(text=text)]
    call = RecordedCall(heard=[InputPart(kind="text", text=text)], reply=reply)
    return structs.replace(load(FIXTURE, "fixture"), scenario=text, calls=[call])


@given(text=TEXTS)
@example(text="kept\n\n")
@example(text="\tx\n" + "word " * 5000)
@example(text="cassette_version: 9\ncassette_version: 9\n")
def test_any_text_survives_saving_and_loading(path, text):
    cassette = with_text(text)
    save(cassette, path)
    assert load(path, "c.yaml") == cassette


def test_a_text_with_tabs_still_diffs_line_by_line(path):
    save(with_text("1\tone\n2\t\n3\tthree"), path)
    assert not [line for line in path.read_text().split("\n") if "one" in line and "three" in line]


def test_a_cassette_truncated_anywhere_is_refused(path):
    for end in range(0, len(TEXT) - 1, 7):
        assert "cassette_stale: c.yaml is damaged (it is truncated)" in refusal(path, TEXT[:end])


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("cassette_version: 1", "cassette_version: 3", "unsupported: c.yaml has format version 3"),
        ("cassette_version: 1", "cassette_version: 3 # newer", "damaged"),
        ("cassette_version: 1", "cassette_version: 0", "damaged"),
        ("agent: claude", "agent: claude\nagent: other", "duplicate key"),
        ("agent: claude", "<<<<<<< HEAD\nagent: claude", "damaged (line "),
        ("+01:00", "", "no time zone"),
        *(("stand-in", f"!!{tag}", "damaged") for tag in ("bool x", "timestamp x", "int ''", "python/name:len ''")),
        ("stand-in", "[" * 200 + "]" * 200, "nested deeper"),
    ],
)
def test_a_cassette_that_cannot_be_used_says_why(path, old, new, said):
    assert said in refusal(path, TEXT.replace(old, new))


@given(data=damaged(yaml.safe_load(TEXT)), junk=TEXTS, at=st.integers(0, len(TEXT)))
def test_a_damaged_cassette_loads_or_says_what_to_do(path, data, junk, at):
    for text in (yaml.safe_dump(data) + FOOTER, TEXT[:at] + junk + TEXT[at:]):
        said = refusal(path, text)
        assert said is None or said.endswith(("use --mode refresh.", "Upgrade skillprobe."))
