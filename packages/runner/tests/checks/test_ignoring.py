import subprocess

from skillprobe_runner.checks.ignoring import Ignoring
from skillprobe_runner.store.sanitize import for_report
from skillprobe_schema import Change, TrialResult
from support.documents import files_of

RULES = {
    ".gitignore": b"\xef\xbb\xbf*.log\r\n!keep.log\n/top\nbuild/\n!build/wanted\n"
    b"# note\ndocs/**/*.tmp\nout/*\n!out/a\nbad\\\n",
    "sub/.gitignore": b"!sub.log\n/local\n",
}
NAMES = "a.log keep.log top x/top build/wanted x/build/y y/build docs/a/b.tmp b.tmp sub/sub.log sub/b.log sub/local"
NAMES += " local out/a out/b out/c/d note"


def test_the_rules_are_read_as_git_reads_them(tmp_path):
    contents = RULES | dict.fromkeys(NAMES.split(), b"")
    for name, data in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    options = {"cwd": tmp_path, "env": {"HOME": str(tmp_path)}, "capture_output": True, "text": True, "check": True}
    subprocess.run(["git", "init"], **options)
    ignoring = Ignoring(files_of(contents))
    ours = [name for name in contents if ignoring.root(f"ws:{name}")]
    assert ours == subprocess.run(["git", "check-ignore", *contents], **options).stdout.split()


def test_dependencies_need_no_rule():
    names = ["web/node_modules/a/node_modules/b", "env/pyvenv.cfg", "env/bin/pip", ".git/HEAD", "src/node_modules.md"]
    ignoring = Ignoring(files_of(dict.fromkeys(names, b"")))
    assert [ignoring.root(f"ws:{name}") for name in names] == [
        "ws:web/node_modules",
        "ws:env",
        "ws:env",
        "ws:.git",
        None,
    ]


def test_a_report_has_one_entry_for_an_ignored_folder_and_few_for_ignored_files():
    changes = [Change(f"ws:deps/{number}", "added", diff="+x", ignored="ws:deps") for number in range(500)]
    changes += [Change(f"ws:{number}.o", "added", ignored=f"ws:{number}.o") for number in range(500)]
    shown = for_report(TrialResult(id="a", status="pass", changes=[*changes, Change("ws:z.c", "added")])).changes
    assert [(item.path, item.count, item.diff) for item in (*shown[:3], shown[-1])] == [
        ("ws:z.c", 1, None),
        ("ws:deps", 500, None),
        ("ws:0.o", 1, None),
        ("ws:**", 481, None),
    ]
