import subprocess
import sys

import pytest

from skillprobe_experiments.comparison import paired_interval
from skillprobe_experiments.mutants import mutants_of
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import Skill, parse_skill

TEXT = """---
description: >
  Two
  lines.
when_to_use: Often.
license: MIT
---
Opening words.

# Title
## Steps ##
```sh
# a comment, not a heading
```
### C#
Detail.

Underlined
----------
Last."""


def mutants(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_bytes(text.encode())
    return mutants_of(Scenario(name="", source=folder, skill=Skill(folder, "s"), prompt="", checks=()))


@pytest.mark.parametrize("saved", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")])
def test_each_section_with_text_of_its_own_is_dropped_alone(tmp_path, saved):
    blanked, *sections = mutants(tmp_path, SKILL_md=saved)
    assert parse_skill(blanked.content).fields == {"description": "None given.", "license": "MIT"}
    words = ["Opening", "comment", "Detail", "Last"]
    assert [(item.line, item.description, [w for w in words if w not in item.content]) for item in sections] == [
        (8, "drop the text before any heading", ["Opening"]),
        (11, 'drop the section "Steps"', ["comment"]),
        (15, 'drop the section "C#"', ["Detail"]),
        (18, 'drop the section "Underlined"', ["Last"]),
    ]


@pytest.mark.parametrize(("name", "program"), [("go_py", sys.executable), ("go_sh", "sh")])
def test_a_script_is_made_to_fail_or_to_do_nothing(tmp_path, name, program):
    found = mutants(tmp_path, SKILL_md="", **{name: "anything"})
    runs = [
        subprocess.run([program], input=item.content, text=True, capture_output=True, check=False) for item in found
    ]
    assert [(run.returncode, run.stdout + run.stderr) for run in runs] == [(1, ""), (0, "")]


def test_the_paired_interval_is_symmetric_and_needs_evidence():
    assert paired_interval(7, 2, 30) == tuple(-end for end in reversed(paired_interval(2, 7, 30)))
    assert [paired_interval(wins, 0, wins)[0] > 0 for wins in (1, 3, 4)] == [False, False, True]
