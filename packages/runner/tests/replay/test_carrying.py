"""A reply that quotes a changed value gets today's, and the model's own words are left alone."""

import pytest

from skillprobe_runner.replay.carrying import Carrier, UnsafeReplyError

LISTING = (
    "total 12\ndrwxr-xr-x 3 root root 4096 Dec 25 19:00 .\n-rw-r--r-- 1 root root 51 Jan  1  2024 a.csv",
    "total 8\ndrwxr-xr-x 2 ci ci 80 Dec 26 07:31 .\n-rw-r--r-- 1 ci ci 51 Jan  2  2024 a.csv",
)


def carrier_of(*told, given=()):
    carrier = Carrier(lambda text: text in given)
    for recorded, today in told:
        carrier.learn(recorded, today)
    return carrier


def command(carrier, line):
    return carrier.in_tool_input({"command": line})["command"]


@pytest.mark.parametrize(
    ("recorded", "today", "said", "played"),
    [
        ("PID: 23", "PID: 41873", "kill -9 23 2>/dev/null; wait 23", "kill -9 41873 2>/dev/null; wait 41873"),
        ("root 23 0.0 19:23 python3", "root 977 0.1 07:40 python3", "kill 23", "kill 977"),
        ("31337", "31400", "cat /proc/31337/status", "cat /proc/31400/status"),
        ("Serving on 127.0.0.1:40123", "Serving on 127.0.0.1:35001", "curl localhost:40123/", "curl localhost:35001/"),
        (
            "{{@tmp}}/tmp.AbCdEfGhIj",
            "{{@tmp}}/tmp.x9y8z7w6v5",
            "ls {{@tmp}}/tmp.AbCdEfGhIj/",
            "ls {{@tmp}}/tmp.x9y8z7w6v5/",
        ),
        ("{{@tmp}}/tmpab_cd3fg", "{{@tmp}}/tmpk2m4n6p8", "ls {{@tmp}}/tmpab_cd3fg", "ls {{@tmp}}/tmpk2m4n6p8"),
        ("2026-12-25T19:30:01Z", "2027-01-02T07:00:09Z", "touch log-2026-12-25.md", "touch log-2027-01-02.md"),
        ("wrote r_20261225.csv", "wrote r_20261226.csv", "cat r_20261225.csv", "cat r_20261226.csv"),
        ("made brave-otter", "made calm-fox", "rm -r brave-otter", "rm -r calm-fox"),
        ("token _aB3-x9Yk2L", "token Qq7w_e8r-t1-", "login _aB3-x9Yk2L", "login Qq7w_e8r-t1-"),
        (f"commit 1a2b3c4{'d' * 33}", f"commit 9f8e7d6{'c' * 33}", "git show 1a2b3c4", "git show 9f8e7d6"),
        ("Created issue 42", "Created issue 57", "gh pr view 42 | head -n 42", "gh pr view 57 | head -n 42"),
        (
            '{"open":[{"id":1111,"title":"login"},{"id":2222,"title":"refund"}]}',
            '{"open":[{"id":3333,"title":"refund"},{"id":4444,"title":"login"}]}',
            "close 2222",
            "close 3333",
        ),
        (
            '[{\n"id": 1111,\n"title": "login"\n}, {\n"id": 2222,\n"title": "refund"\n}]',
            '[{\n"id": 3333,\n"title": "refund"\n}, {\n"id": 4444,\n"title": "login"\n}]',
            "close 2222",
            "close 3333",
        ),
        ("1111 login\n2222 refund", "3333 refund\n4444 login", "close 2222", "close 3333"),
        ("a 1111\nb 2222", "a 2222\nb 3333", "use 1111 2222", "use 2222 3333"),
    ],
)
def test_a_quoted_value_gets_todays(recorded, today, said, played):
    assert command(carrier_of((recorded, today)), said) == played


@pytest.mark.parametrize(
    "said", ["sleep 12; head -n 25 a.csv 2>&1; exit 1", "python3 -c 'print(range(3), 12)'", "chown root a.csv"]
)
def test_small_numbers_and_words_that_a_listing_shares_are_the_models_own(said):
    assert command(carrier_of(LISTING), said) == said


def test_prose_and_a_files_text_get_a_short_value_only_beside_its_label():
    carrier = carrier_of(("PID: 23", "PID: 900"))
    assert carrier.in_prose("It runs as pid 23, with 23 pages.") == "It runs as pid 900, with 23 pages."
    assert carrier.in_tool_input({"content": "size = 23\n", "pid": 23, "limit": 23}) == {
        "content": "size = 23\n",
        "pid": 900,
        "limit": 23,
    }


def test_what_is_still_true_is_left_alone():
    listed = ("./docs/api/page3.md", "./docs/ops/page7.md")
    assert command(carrier_of(listed, given=["docs/api/page3.md"]), "cat docs/api/page3.md") == "cat docs/api/page3.md"
    assert command(carrier_of(("b1.log\na1.log", "a1.log\nb1.log")), "cat b1.log") == "cat b1.log"
    carrier = carrier_of()
    command(carrier, "touch part1000 part2000")
    carrier.learn("part1000", "part2000")
    assert command(carrier, "cat part1000") == "cat part1000"


@pytest.mark.parametrize(
    ("recorded", "today", "said"),
    [
        ("PID: 23", "could not start the server", "kill 23"),
        ("listening on 40123", "", "curl localhost:40123"),
        ("1111 login, 2222 refund", "3333 refund, 4444 login", "close 2222"),
        ("id: 1111\nis: login\nid: 2222\nis: refund", "id: 3333\nis: refund\nid: 4444\nis: login", "close 2222"),
        ("job 5000\njob 5000", "job 6000\njob 7000", "cancel 5000"),
    ],
)
def test_a_reply_is_not_played_if_todays_value_cannot_be_told(recorded, today, said):
    carrier = carrier_of((recorded, today))
    with pytest.raises(UnsafeReplyError):
        command(carrier, said)
    assert carrier.in_prose(said) == said
