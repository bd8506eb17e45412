"""A failed call's cause, `--artifacts` and `show`, on one real trial."""

from support.model import bash

SECRET = "made-up-secret-93f1c7d20b"


def test_a_trial_that_ran_out_of_turns_is_shown_and_its_files_are_saved(project):
    work = "seq 400000 > big.csv; echo $TOKEN > leak.txt; ln -s /etc/hostname link; seq 2000"
    script = [bash(work), bash("echo $TOKEN; python3 -c 'import no_such_module'"), "ok"]
    project.scenario(script=script, pass_env=["TOKEN"], max_turns=2)
    ran = project.scripted("--artifacts=out", env={"TOKEN": SECRET})
    assert ran.verdict == "fail max_turns"
    assert "      | ModuleNotFoundError: No module named 'no_such_module'" in ran.err
    assert all(words in ran.err for words in ("ws:leak.txt", "ws:link is a link", "Saved 1 file in"))

    shown = project.cli("show", "case", "--artifacts=again")
    assert (shown.code, "| 1000\n" in shown.out, "| 1000\n" in ran.text) == (0, True, False), shown.text
    assert SECRET not in ran.text + shown.text
    for top in (project.root / "out", project.root / "again"):
        [saved] = [path for path in top.rglob("*") if not path.is_dir()]
        assert saved.relative_to(top).as_posix() == "notes/case/claude.1/big.csv"
        assert saved.read_text().endswith("\n400000\n")
    unknown = project.cli("show", "cas")
    assert (unknown.code, "Did you mean `case`?" in unknown.err) == (2, True)
