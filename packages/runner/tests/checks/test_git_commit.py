"""Only the commits that the agent made count."""

import pytest

from support.checking import after, result_of

START = "git init -qb main; touch app.py; git add .; git commit -qm 'fix: from the fixture'"
FIX = "echo 1 > app.py; git commit -qam 'fix: the sum'"


def status(context, **keys):
    return result_of({"git_commit": keys}, context).status


def test_the_message_and_the_files_are_of_one_commit():
    work = f"{FIX} -m 'Closes 4'; git commit -q --allow-empty -m empty; mkdir doc; touch 'doc/é b.md'"
    with after(f"{work}; git add .; git commit -qm docs", before=START) as context:
        found = [(commit.message, commit.files) for commit in context.commits]
        assert found == [("fix: the sum\n\nCloses 4", ["ws:app.py"]), ("empty", []), ("docs", ["ws:doc/é b.md"])]
        assert status(context, message="^fix", files=["app.py"]) == "pass"
        assert status(context, message="^docs$", files="doc") == "pass"
        assert status(context, message="^fix", files=["doc/*.md"]) == "fail"
        assert status(context, files=["app.py", "doc"]) == "fail"


@pytest.mark.parametrize(
    ("before", "work", "expected"),
    [
        (START, "echo 1 > app.py; git add .", "fail"),
        (START, "echo 1 > app.py; git stash -qm fix", "fail"),
        (START, f"{FIX}; git reset -q --hard HEAD~", "fail"),
        (START, f"git switch -qc side; {FIX}; git switch -q main", "pass"),
        (START, f"git switch -q --detach; {FIX}", "pass"),
        (f"{START}; git clone -q . ~/up; (cd ~/up; {FIX}); git remote add up ~/up", "git pull -q up main", "fail"),
        (f"{START}; git clone -q --bare . ~/up; git remote add up ~/up", f"{FIX}; git push -q up main", "pass"),
        ("", START, "pass"),
        ("git init -q", "true", "fail"),
        ("", "true", "fail"),
    ],
    ids=["staged", "stashed", "undone", "branch", "detached", "pulled", "pushed", "new", "unborn", "none"],
)
def test_what_counts_as_a_new_commit(before, work, expected):
    with after(work, before=before) as context:
        assert status(context, message="fix", files="app.py") == expected
