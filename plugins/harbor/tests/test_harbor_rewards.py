import pytest

from skillprobe_harbor.rewards import parse_reward
from skillprobe_schema import Unmeasured


@pytest.mark.parametrize(
    ("as_json", "as_text", "reward"),
    [
        (None, "1\n", 1),
        (None, " 0.25\r\n", 0.25),
        (None, "-1", -1),
        ('{"reward": 0, "speed": 1}', "1", 0),
        ('{"accuracy": 1.0}', None, 1),
        ('{"tests_run": 1}', "0", 0),
        ("0.5", None, 0.5),
        (None, None, None),
    ],
)
def test_the_reward_is_read(as_json, as_text, reward):
    assert parse_reward(as_json, as_text) == reward


@pytest.mark.parametrize(
    ("as_json", "as_text", "cause"),
    [
        (None, "", "not a number"),
        (None, "passed", "not a number"),
        (None, "nan", "not a number"),
        (None, "40", "ends at 1"),
        ("", "1", "not JSON"),
        ('{"reward": "1"}', None, "not a number"),
        ('{"reward": 1e999}', None, "not a number"),
        ("{}", None, "gives nothing"),
        ('{"a": 1, "b": 1}', None, "gives a, b"),
    ],
)
def test_what_is_no_reward_gives_no_verdict(as_json, as_text, cause):
    with pytest.raises(Unmeasured, match=cause):
        parse_reward(as_json, as_text)
