"""Documents and pictures, from the agent's hands to checks, diffs, the judge and plugins."""

import base64
import json
import re

import pytest

from support.documents import pdf, png, slides, word, xlsx
from support.model import bash
from support.project import KEY
from support.vendors import Vendors

HAIKU = "--model=claude-haiku-4-5"
JUDGED = "the agent's final response"
LOGIN = {"ANTHROPIC_API_KEY": None, "CLAUDE_CODE_OAUTH_TOKEN": KEY}
PLUGIN = """
import sys
from skillprobe_schema import Check, Sink, Verdict, hookimpl

class HasTotal(Check, frozen=True):
    type = "has_total"
    shorthand = "path"
    path: str
    def evaluate(self, context):
        return Verdict("Sales!B1: =SUM(A1:A2)" in context.files.read(self.path), "a total")

class Reader(Sink):
    def trial_files(self, trial, result, files):
        print("the sink read", files.read("memo.docx").split(), file=sys.stderr)

@hookimpl
def skillprobe_checks():
    return [HasTotal]

@hookimpl
def skillprobe_sinks():
    return [Reader()]
"""


def says(evidence, verdict="pass"):
    return json.dumps({"verdicts": [{"criterion": 1, "evidence": evidence, "verdict": verdict}]})


def making(project, files, *checks, **keys):
    """A scenario whose agent runs `COPY`, which brings these files into the workdir."""
    project.skill(files={f"made/{name}": data for name, data in files.items()})
    project.scenario(*checks, **keys)


COPY = bash("cp -R ~/.claude/skills/notes/made/. .")


def questions(model):
    return [request for request in model.requests if JUDGED in request.heard]


def test_checks_diffs_and_plugins_read_documents(project):
    project.write("site/acme.py", PLUGIN)
    project.write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    project.write("site/acme-1.dist-info/entry_points.txt", "[skillprobe]\nacme = acme\n")
    project.env["PYTHONPATH"] = str(project.root / "site")
    project.write("scenarios/start/memo.docx", word("Dear all", "Monday"))
    files = {"out.xlsx": xlsx({"B1": "=SUM(A1:A2)"}), "memo.docx": word("Dear all", "Friday"), "deck": slides("Plan")}
    files |= {"form.pdf": pdf("SSN 123", drawing="0 0 300 200 re f"), "cut.docx": word("x")[:999], "scan.pdf": pdf("")}
    checks = [
        {"file_contains": {"path": "out.xlsx", "pattern": r"SUM\("}},
        {"file_contains": {"path": "deck", "pattern": "Plan"}},
        {"has_total": "out.xlsx"},
        {"file_not_contains": {"path": "*.pdf", "pattern": "SSN"}},
        {"file_not_contains": {"path": "cut.docx", "pattern": "SSN"}},
        {"file_not_contains": {"path": "scan.pdf", "pattern": "SSN"}},
    ]
    making(project, files, *checks, fixture={"copy": "./start"}, script=[COPY, "ok"])
    outcome = project.scripted()
    for trial in (outcome.trial, project.cli("report", "--regrade", "--json").trial):
        assert [check["status"] for check in trial["checks"]] == ["pass", "pass", "pass", "fail", "error", "error"]
    assert "ws:cut.docx is a damaged Word document" in outcome.trial["checks"][4]["message"]
    diffs = {change["path"]: change["diff"] for change in outcome.trial["changes"]}
    assert diffs["ws:memo.docx"].endswith(" Dear all\n-Monday\n+Friday")
    assert "the sink read ['Dear', 'all', 'Friday']" in outcome.err


def test_a_run_that_meets_no_document_imports_no_library_for_one(project, model):
    project.scenario({"file_contains": {"path": "*", "pattern": "milk"}}, {"judge": {"criteria": "A", "files": "*"}})
    model.play(bash("echo milk > notes.md; printf 'a\\0' > blob"), "ok")
    model.play(says("milk"), when=JUDGED)
    outcome = project.run(HAIKU, "--mode=record", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"^import time:.*\| +(\w+)", outcome.err, re.MULTILINE))
    assert (outcome.verdict, "skillprobe_judge" in imported) == ("pass", True)
    assert imported & {"PIL", "docx", "lxml", "openpyxl", "pptx", "pypdfium2"} == set()


@pytest.mark.parametrize("judge", ["anthropic", "login", "openai:gpt-5", "google:gemini-2.5-pro"])
def test_the_judge_sees_pictures_and_pages(project, model, judge):
    making(project, {"a.png": png(), "b.pdf": pdf("One")}, {"judge": {"criteria": "Red", "files": ["a.png", "b.pdf"]}})
    model.play(COPY, "ok")
    with Vendors() as vendors:
        asked = vendors if ":" in judge else model
        asked.play(says("A red oblong, and nothing else"), when=JUDGED)
        flags = [f"--grader-model={judge}"] if ":" in judge else []
        assert project.run(HAIKU, *flags, env=LOGIN if judge == "login" else vendors.env).verdict == "pass"
    sent = questions(asked)[0].everything
    before = {"o": r'"image_url": \{"url": "data:image/png;base64,', "g": r'"mimeType": "image/png", "data": "'}
    pictures = re.findall(before.get(judge[0], '"media_type": "image/png", "data": "') + '([^"]+)', sent)
    assert (len(pictures), base64.b64decode(pictures[0])) == (2, png())


def test_a_recording_holds_a_pictures_digest_and_no_page_shows_a_secret(project, model):
    project.skill(files={"made/a.png": png(size=(900, 900)), "page": pdf("Key 0000000000000000")})
    source = project.root / "skills/notes/made/a.png"
    project.scenario({"judge": {"criteria": "Red", "sees": ["response", "changes"]}}, pass_env=["PASSED"])
    project.env["PASSED"] = "made_up_81d7c2e5"
    fill_in = bash("sed s/0000000000000000/$PASSED/ ~/.claude/skills/notes/page > b.pdf")
    model.play([COPY, fill_in, bash("echo $PASSED | cut -c1-13 > cut.txt")], "ok")
    model.play(says("A red square"), when=JUDGED)
    recorded = project.run(HAIKU, "--mode=record")
    assert recorded.verdict == "pass"
    [request] = questions(model)
    assert [part["type"] for part in request.body["messages"][0]["content"]] == ["text", "text", "image"]
    assert b"made_up_81d7" not in project.stored_bytes() + request.everything.encode()
    [recording] = project.root.glob("cassettes/**/*.judge.yaml")
    assert recording.stat().st_size < 2000

    source.write_bytes(png(size=(900, 900), note="saved later", compress_level=1))
    assert project.run(HAIKU, "--mode=replay").verdict == "pass"
    source.write_bytes(png("blue", size=(900, 900)))
    changed = project.run(HAIKU, "--mode=replay")
    assert changed.verdict == "error cassette_stale"
    assert "picture 1 now reads differently" in changed.trial["message"]


def test_dependencies_swamp_neither_the_judge_nor_the_report_and_checks_see_them(project, model):
    sees = {"judge": {"criteria": "Done", "sees": ["response", "changes", "created"]}}
    project.scenario(sees, {"file_contains": {"path": "**/9.js", "pattern": "1999"}}, {"no_writes_outside": ["z.js"]})
    model.play(
        bash("mkdir node_modules; for i in $(seq 60); do seq 2000 > node_modules/$i.js; done; echo 1 >z.js"), "ok"
    )
    model.play(says("added ws:z.js"), when=JUDGED)
    trial = project.run(HAIKU).trial
    assert [check["status"] for check in trial["checks"]] == ["pass", "pass", "fail"]
    changes = [(item["path"], item["count"], bool(item["diff"])) for item in trial["changes"] if not item["exempt"]]
    assert changes == [("ws:z.js", 1, True), ("ws:node_modules", 60, False)]
    assert len(questions(model)[0].everything) < 3000
