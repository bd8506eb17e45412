"""What `init` writes runs through the real agent."""

SKILLS = {
    'it\'s "a": $name #1 技能': "name: 'x: y'\ndescription: 'Says \"{{home}}\": $skill # ✓'",
    "1.10": "description: Only by hand.\ndisable-model-invocation: true",
    "no": "name: another-name\ndescription: Only by the model.\nuser-invocable: false",
    "help": "description: Named like a command of the agent's.",
    "for-python": "description: Only near some files.\npaths: 'src/**/*.{py,pyi}, docs/'",
}


def test_the_sample_passes_at_once_and_its_trap_can_fail(project):
    assert project.cli("init").code == 0
    assert project.cli("validate").out == "2 scenarios loaded, 0 errors, 0 warnings\n"
    outcome = project.scripted("--concurrency=2")
    assert (outcome.code, list(outcome.statuses.values())) == (0, ["pass", "pass"])
    script = project.root / "skills/todo-report/scripts/report.sh"
    script.write_text(script.read_text().replace("--exclude-dir=vendor", ""))
    assert project.scripted("scenarios/example-trap.yaml").verdict == "fail checks"


def test_scenarios_for_an_existing_skill_run_whatever_it_is_called(project):
    for name, frontmatter in SKILLS.items():
        project.skill(f"---\n{frontmatter}\n---\nBe brief.\n", name)
        assert project.cli("init", "--skill", f"skills/{name}").code == 0
    assert project.cli("validate").out == f"{2 * len(SKILLS)} scenarios loaded, 0 errors, 0 warnings\n"
    first = sorted(project.root.glob("scenarios/*-trap.yaml"))[0]
    outcome = project.scripted("--concurrency=2", "scenarios/*-happy.yaml", first)
    assert list(outcome.statuses.values()) == ["pass"] * (len(SKILLS) + 1), outcome.statuses
