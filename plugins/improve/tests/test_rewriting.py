"""What a rewrite may be, and that writing it keeps every other byte."""

import shutil
import subprocess

import pytest
import yaml

from skillprobe_improve.skill_file import SkillFile
from skillprobe_improve.vetting import Material, RefusedError, Vetting
from skillprobe_schema import InputError

ENTRIES = [
    ("description: Keeps notes.", "description: New text."),
    ("description: Keeps notes.  # why", "description: New text.  # why"),
    ("description: Use when: asked #1", "description: New text."),
    ("description: 'It''s # notes' # why", 'description: "New text." # why'),
    ('"description": "Keeps\n  notes."', '"description": "New text."'),
    ("description:\n  Keeps\n\n  notes.", "description: New text."),
    ("description: >-  # why\n    Keeps\n\n    notes.", "description: >-  # why\n    New text."),
    ("description: |\n  Keeps notes.\n  description: more", "description: |\n  New text."),
]
AROUND = "---\n# mine\nmetadata:\n  description: other\n{}\n\nlicense:   MIT\n---\n\n# Notes\x0c\ndescription: no\nEnd"
SAVED = {"plain": lambda text: text, "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}


def skill_file(folder, text, name="SKILL.md"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text.encode())
    return SkillFile(folder / name, name)


def git_apply(folder, patch):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], cwd=folder, input=patch.encode(), check=True)


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("old", "new"), ENTRIES)
def test_only_the_description_changes(tmp_path, old, new, saved):
    file = skill_file(tmp_path, saved(AROUND.format(old)))
    assert file.with_parts(file.parts) == file.text
    git_apply(tmp_path, file.patch({"description": "New text."}))
    assert file.path.read_bytes() == saved(AROUND.format(new)).encode()


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("name", ["SKILL.md", "my café/SKILL.md"])
def test_only_the_body_changes(tmp_path, saved, name):
    file = skill_file(tmp_path, saved(AROUND.format(ENTRIES[0][0])), name)
    git_apply(tmp_path, file.patch({"body": "# Notes\n\nNew"}))
    assert file.path.read_bytes().decode() == file.text.partition("# Notes")[0] + saved("# Notes\n\nNew").lstrip(
        "\ufeff"
    )


@pytest.mark.parametrize(
    "text", ["Use when: asked", "A #tag", "'Quoted' \"twice\" \\n", "true", "12", "[x] y", "Ends:"]
)
def test_a_strict_reader_gets_the_new_description_too(tmp_path, text):
    file = skill_file(tmp_path, "---\ndescription: Old.\n---\nBody\n")
    assert yaml.safe_load(file.with_parts({"description": text}).split("---")[1]) == {"description": text}


def test_applying_keeps_the_mode_and_refuses_a_file_that_has_changed(tmp_path):
    file = skill_file(tmp_path, "---\ndescription: Old.\n---\nBody\n")
    file.path.chmod(0o600)
    mode = file.path.stat().st_mode
    assert file.apply({"body": "New"})
    assert not file.apply({"body": "Newer"})
    assert (file.path.read_bytes(), file.path.stat().st_mode) == (b"---\ndescription: Old.\n---\nNew\n", mode)
    assert list(tmp_path.iterdir()) == [file.path]


@pytest.mark.parametrize(("data", "cause"), [("é".encode("utf-16"), "UTF-8"), (b"---\nname: a\n---\n", "description")])
def test_a_file_that_cannot_be_rewritten_is_bad_input(tmp_path, data, cause):
    (tmp_path / "SKILL.md").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        SkillFile(tmp_path / "SKILL.md", "SKILL.md")


@pytest.fixture
def vet(tmp_path):
    file = skill_file(tmp_path, "---\nname: a\ndescription: Keeps all of the notes.\n---\nRun !`date` first.\n")
    seen = [
        "Please jot down that the plumber comes on Friday",
        "keeps all of the notes",
        "请帮我记下明天下午三点开会的事情",
    ]
    searched = Material(seen, ["The total for March is 4,210 euros"], file.text)
    vetting = Vetting(file, searched, Material(["Remember to buy milk"], [], file.text))
    return lambda part, reply: vetting({}, part, reply)[part]


@pytest.mark.parametrize(
    ("part", "reply", "text"),
    [
        (
            "description",
            "It was\n```\nOld\n```\nNow:\r\n```text\r\nJot down\r\n  notes.\r\n```\nDone",
            "Jot down notes.",
        ),
        ("description", "```yaml\ndescription: 'Keeps all of the notes, too.'\n```", "Keeps all of the notes, too."),
        ("description", "```md\n---\nname: a\ndescription: New.\n---\n```sh\nls\n```\nEnd\n```", "New."),
        ("body", "```\nRun\n````sh\nls\n````\n```\n", "Run\n````sh\nls\n````"),
        ("body", "````md\nRun\n```sh\nls\n```\n````", "Run\n```sh\nls\n```"),
        ("body", "```\nRun !`date`\n```sh\nls\n```\n```", "Run !`date`\n```sh\nls\n```"),
        ("body", "```\n---\ndescription: Other.\nallowed-tools: Bash\n---\nNew\n```", "New"),
    ],
)
def test_the_new_text_is_taken_from_the_fenced_block(vet, part, reply, text):
    assert vet(part, reply) == text


@pytest.mark.parametrize(
    ("part", "text", "why"),
    [
        ("description", "", "empty"),
        ("description", "long " * 206, "limit is 1,024"),
        ("body", "x" * 1019, "limit is 1,018"),
        ("description", "Notes --- and more", "frontmatter"),
        ("body", "---\ndescription: [a\n  - b\n---\nNew", "would not load"),
        ("description", "Use for <notes>", "angle brackets"),
        ("body", "Run !`rm -r .`", "adds a command"),
        ("body", "Hidden \x1b[8m", "control"),
        ("description", "Use for: JOT down, that the plumber comes!", "copies"),
        ("body", "Say that the total for March is 4,210.", "copies"),
        ("description", "当用户说帮我记下明天下午三点开会的时候", "copies"),
    ],
)
def test_a_text_that_could_not_be_a_winner_is_refused(vet, part, text, why):
    with pytest.raises(RefusedError, match=why) as refusal:
        vet(part, f"````\n{text}\n````")
    assert not refusal.value.is_secret


@pytest.mark.parametrize(
    "reply",
    [
        "No fence.",
        "```\nCut off",
        "````\nCut\n```sh\nls\n```",
        "```\nCut\n```sh\nls\n```",
        "Bare\n```sh\nls\n```\nand\n```sh\npwd\n```",
    ],
)
def test_a_reply_without_a_whole_block_is_refused(vet, reply):
    with pytest.raises(RefusedError, match="fenced"):
        vet("body", reply)


def test_the_rewriter_is_not_told_that_it_hit_on_a_sealed_case(vet):
    with pytest.raises(RefusedError) as refusal:
        vet("description", '```\nFor "remember to buy milk".\n```')
    assert refusal.value.is_secret
