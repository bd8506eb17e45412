"""From a task's folder to a scenario and its trials. Running them is tested with the containers."""

import json

import pytest

from skillprobe_experiments.variants import WithoutSkill
from skillprobe_harbor.oracle import Oracle
from skillprobe_runner.collect import collect
from skillprobe_runner.grade import arguments_of
from skillprobe_runner.plan import load_suite, skip_reason
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.replay import image_mark
from skillprobe_runner.trial import relocated, why_unsupported
from support.harbor import INSTRUCTION, VERIFY, skill, write_task

BOTH_LAYOUTS = pytest.mark.parametrize("single", [False, True], ids=["task.toml", "task.md"])


@pytest.fixture(scope="module")
def registry():
    return Registry()


@pytest.fixture
def load(project, registry):
    return lambda *paths: collect([str(project.root / path) for path in paths], Project(project.root), registry)


@pytest.fixture
def plan(project, registry):
    return lambda **flags: load_suite([str(project.root)], flags, Project(project.root), registry)


def said(found):
    return [f"{problem.severity}: {problem.message}" for problem in found.problems]


@BOTH_LAYOUTS
def test_a_search_finds_a_task_once_with_all_its_skills(project, load, single):
    folder = write_task(project, single=single)
    found = load()
    [task] = found.scenarios
    assert (task.id, task.format, task.prompt, said(found)) == ("sum/sum", "harbor", INSTRUCTION, [])
    assert [item.name for item in task.skills] == ["adding", "carrying"]
    assert (task.image.dockerfile, task.image.as_built) == (folder / "environment/Dockerfile", True)
    assert found.inventory.untested == []


@pytest.mark.parametrize("path", ["tasks", "tasks/sum", "tasks/sum/task.toml", "tasks/sum/instruction.md"])
def test_any_of_its_names_selects_it(project, load, path):
    write_task(project)
    assert [task.name for task in load(path).scenarios] == ["sum"]


@pytest.mark.parametrize(
    ("single", "settings"),
    [
        (
            False,
            'metadata.tags = ["maths"]\nagent = {timeout_sec = 90, user = 1000}\n'
            'verifier = {timeout_sec = 7.5, env = {STRICT = "${STRICT:-yes}"}}\n'
            'environment = {workdir = "/app", allow_internet = false, env = {UNIT = "kg"}, cpus = 4, memory = "4G"}',
        ),
        (
            True,
            "metadata: {tags: [maths]}\nagent: {timeout_sec: 90, user: 1000}\noracle: oracle/\n"
            "verifier: {timeout_sec: 7.5, env: {STRICT: '${STRICT:-yes}'}}\n"
            "sandbox: {workdir: /app, network_mode: no-network, env: {UNIT: kg}}",
        ),
    ],
)
def test_its_settings_reach_the_trial(project, plan, single, settings):
    write_task(project, settings=settings, single=single)
    suite = plan()
    [trial] = suite.trials
    task, [check] = trial.scenario, trial.scenario.checks
    assert (trial.settings.timeout, trial.max_turns, suite.warnings) == (90, None, [])
    assert (task.tags, task.network, task.env) == (("maths",), False, {"UNIT": "kg"})
    assert (trial.image.workdir, trial.image.user) == ("/app", "1000")
    assert (check.timeout, check.env, check.user) == (7.5, {"STRICT": "yes"}, "root")
    assert plan(timeout=5).trials[0].settings.timeout == 5


@pytest.mark.parametrize(
    ("files", "prompt"),
    [
        ({"instruction.md": "<!-- a CANARY string -->\n# canary 1\n\n# Job\nDo it.\n"}, "# Job\nDo it."),
        ({"instruction.md": "\ufeffOne.\r\nTwo.\r\n", "task.toml": "\ufeff[agent]\r\n"}, "One.\nTwo."),
        ({"task.md": "\ufeff---\r\nname: x\r\n---\r\nOne.\r\n## Rules\r\nTwo."}, "One.\n## Rules\nTwo."),
        ({"task.md": "---\n---\nAside.\n## Prompt\nOne.\n\\## prompt\n## role:judge\nIt is 42."}, "One.\n## prompt"),
        ({"task.md": "# Notes on this task"}, INSTRUCTION),
        ({"task.toml": 'agent.prompt_prefix = "Be brief."'}, f"Be brief.\n\n{INSTRUCTION}"),
    ],
)
def test_the_prompt_is_what_the_agent_is_meant_to_read(project, load, files, prompt):
    write_task(project, files=files)
    assert [task.prompt for task in load().scenarios] == [prompt]


def verifier_md(strategy, outputs="{}"):
    return {"verifier/verifier.md": f"---\nverifier: {{strategies: {{a: {strategy}}}, outputs: {outputs}}}\n---\n"}


@pytest.mark.parametrize(
    ("settings", "files", "cause"),
    [
        ("", {"environment/docker-compose.yaml": "services: {}"}, "Compose"),
        ('[[steps]]\nname = "one"', {"instruction.md": None, "tests/test.sh": None}, "several `steps`"),
        ("", {"environment/Dockerfile": 'FROM a\nENTRYPOINT ["/serve"]'}, "ENTRYPOINT"),
        ("environment.gpus = 1", {}, "GPU"),
        ('environment.os = "windows"', {}, "a windows container"),
        ('environment.healthcheck.command = "true"', {}, "healthcheck"),
        ('environment.network_mode = "allowlist"', {}, "only some hosts"),
        ('agent.network_mode = "no-network"', {}, "another for the verifier"),
        ('environment.mcp_servers = [{name = "a"}]', {}, "MCP servers"),
        ('environment.docker_image = "a"', {"environment/Dockerfile": None}, "copied into a prebuilt image"),
        ('verifier.environment_mode = "separate"', {}, "another container"),
        ("[verifier.environment]", {}, "another container"),
        ('verifier.env.KEY = "${OPENAI_API_KEY:-}"', {}, "variable OPENAI_API_KEY"),
        ('environment.env.TOKEN = "${GH_TOKEN}"', {}, "variable GH_TOKEN"),
        ("", {"instruction.md": "Write ~/sum.txt."}, "HOME"),
        ("", {"task.md": "---\nscenes: [{name: a}]\n---\nGo."}, "scenes"),
        ("", {"task.md": "---\nprofile: code-change\n---\nGo."}, "the profile `code-change`"),
        ("", verifier_md("{type: llm-judge}"), "`llm-judge`"),
        ("", verifier_md("{type: script}", "{reward_text: /r}"), "another file"),
    ],
)
def test_a_task_that_would_run_wrongly_is_skipped_with_the_cause(project, plan, settings, files, cause):
    write_task(project, settings=settings, files=files)
    suite = plan(agent=["oracle"])
    assert cause in skip_reason(suite.trials[0])
    assert [cause in problem.message for problem in suite.collection.problems] == [True]


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        ("", {"environment/Dockerfile": 'FROM a\nENTRYPOINT ["/x"]\nFROM b\nENTRYPOINT ["/y"]\nENTRYPOINT []'}),
        ("environment.gpus = 0\nenvironment.mcp_servers = []", {}),
        ("", {"instruction.md": "See ~/.claude/skills. It takes ~5 minutes."}),
        ('environment.docker_image = "a"', {"environment/Dockerfile": None, "environment/numbers.txt": None}),
        ("", {"verifier/run.sh": VERIFY, **verifier_md("{type: script, command: ./run.sh -q}")}),
    ],
)
def test_what_only_looks_like_such_a_need_runs(project, load, settings, files):
    write_task(project, settings=settings, files=files)
    found = load()
    assert ([task.skip for task in found.scenarios], said(found)) == ([None], [])


@pytest.mark.parametrize(
    ("files", "file", "cause"),
    [
        ({"task.toml": "[agent\n"}, "task.toml", "not valid TOML"),
        ({"task.toml": 'agent.timeout_sec = "soon"'}, "task.toml", "`agent.timeout_sec`"),
        ({"task.toml": "verifier.timeout_sec = 0"}, "task.toml", "`verifier.timeout_sec`"),
        ({"task.toml": "[sandbox]\n[environment]"}, "task.toml", "Keep one"),
        ({"task.toml": None}, "instruction.md", "task.toml is missing"),
        ({"task.md": "---\na: 1\nb: [\n---\nGo."}, "task.md:4", "not valid YAML"),
        ({"task.md": "Go.", "task.toml": None}, "task.md", "no frontmatter"),
        ({"instruction.md": None}, "instruction.md", "is not there"),
        ({"instruction.md": " \n"}, "task.toml", "instruction is empty"),
        ({"instruction.md": "Go.".encode("utf-16")}, "instruction.md", "not UTF-8"),
        ({"environment/Dockerfile": None}, "task.toml", "no environment/Dockerfile"),
        ({"tests/test.sh": None}, "tests/test.sh", "no such script"),
        ({"tests/test.sh": VERIFY.replace("\n", "\r\n")}, "tests/test.sh", "LF line endings"),
        ({"verifier/verifier.md": "---\nverifier: 1\n---\n"}, "verifier/verifier.md", "`verifier.strategies`"),
        (verifier_md("{type: script}"), "verifier/verifier.md", "`command`"),
    ],
)
def test_a_broken_task_is_an_error_that_names_the_file(project, load, files, file, cause):
    write_task(project, files=files)
    [error] = load().errors
    assert (error.place, cause in error.message) == (f"tasks/sum/{file}", True)


def test_a_misspelt_key_and_a_misplaced_skill_get_warnings(project, load):
    write_task(project, settings="agent.timeout = 5", files={"environment/skills/a/b/SKILL.md": skill("b")})
    assert said(load()) == [
        "warning: the unknown key `agent.timeout` is ignored",
        "warning: environment/skills/a/b/SKILL.md is not installed: a skill must be environment/skills/NAME/SKILL.md",
    ]


def test_files_inside_a_task_are_not_taken_for_tests(project, load):
    evals = json.dumps({"skill_name": "adding", "evals": [{"id": 1, "prompt": "Add.", "expectations": ["It adds."]}]})
    write_task(project, files={"environment/skills/adding/evals/evals.json": evals, "tests/evals.json": evals[:-1]})
    found = load()
    assert [task.name for task in found.scenarios] == ["sum"]
    assert said(found) == [
        "warning: this test is not run, since it is part of the test in tasks/sum. Name it as a PATH to run it."
    ]


def test_other_tools_files_of_the_same_names_are_left_alone(project, load):
    write_task(project)
    project.write("docs/task.md", "---\ntitle: [\n---\n")
    project.write("tools/task.toml", "[build")
    assert said(load()) == []


def test_the_arm_without_skills_has_none_installed_or_in_its_image(project, plan):
    write_task(project)
    [trial] = plan().trials
    [without] = WithoutSkill().beside(trial)
    assert "skills/carrying/SKILL.md" in trial.image.contents()
    assert (without.scenario.skills, sorted(without.image.contents())) == ([], ["numbers.txt", "skills"])
    assert (without.scenario.id, without.scenario.checks) == (trial.scenario.id, trial.scenario.checks)


def test_another_version_of_the_skills_is_the_one_in_the_image_too(project, load):
    skills = write_task(project) / "environment/skills"
    older = project.write("older/adding/SKILL.md", skill("older")).parents[1]
    [task] = load("tasks").scenarios
    moved = relocated(task, skills, older)
    files = {name: path for name, path in moved.image.contents().items() if path.is_file()}
    assert files == {"numbers.txt": skills.parent / "numbers.txt", "skills/adding/SKILL.md": older / "adding/SKILL.md"}
    assert moved.skills[0].path == older / "adding"


def test_an_agent_with_no_tools_is_refused_before_it_is_paid_for(project, plan, registry):
    write_task(project)
    assert "has no tools" in why_unsupported(plan(agent=["api"]).trials[0], registry.agent("api"), confined=True)


def test_an_edit_of_a_skill_leaves_the_recorded_image_one_that_can_be_built_again(project, load):
    write_task(project, "a")
    write_task(project, "b", files={"environment/skills/adding/SKILL.md": skill("edited")})
    write_task(project, "c", files={"environment/numbers.txt": "1"})
    a, b, c = map(image_mark, load().scenarios)
    assert a == b != c


def test_a_chosen_skill_takes_the_place_of_the_tasks_own(project, plan):
    write_task(project)
    project.skill()
    [trial] = plan(skill=str(project.root / "skills/notes")).trials
    assert (trial.scenario.id, [item.name for item in trial.scenario.skills]) == ("notes/sum", ["notes"])
    assert sorted(trial.image.contents()) == ["numbers.txt", "skills"]


def test_the_check_goes_by_the_verifiers_files_and_not_by_where_they_lie(project, load):
    write_task(project, "a")
    write_task(project, "b")
    write_task(project, "c", files={"tests/expected.txt": "43"})
    a, b, c = (arguments_of(task.checks[0]) for task in load().scenarios)
    assert a == b != c


def test_the_oracle_says_why_it_cannot_run_and_notices_another_solution(project, plan):
    write_task(project, "a")
    write_task(project, "b", files={"solution/solve.sh": None})
    write_task(project, "c", 'solution.env.KEY = "${KEY}"')
    project.scenario()
    trials = plan(agent=["oracle"]).trials
    own, a, b, c = map(Oracle().unsupported, trials)
    assert a is None
    assert ("no such task" in own, "solution/solve.sh" in b, "variable KEY" in c) == (True, True, True)
    assert len({str(Oracle().shown_to_model(trial)) for trial in trials}) == 4
