"""Benchmarks, as ratios to a yardstick that is measured in the same run. `nox -s bench -- [NAME...]` runs them."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.exchange import Credential
from skillprobe_gateway.live import Upstream
from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.server import Gateway
from skillprobe_gateway.session import Session
from support.browser import CHROMIUM, chromium
from support.containers import FOLDER_VARIABLE, IMAGE, Podman
from support.model import Model, bash, tool
from support.project import KEY, Project

MODEL = "claude-haiku-4-5"
PROMPT = "Note that we need milk."
CASES = 10
LOAD_YAML = "import glob, yaml\nfor name in glob.glob('scenarios/*.yaml'): yaml.load(open(name), yaml.CSafeLoader)"


def timed(argv, project, **options):
    started = time.perf_counter()
    done = subprocess.run(
        argv, **{"cwd": project.root, "env": project.env, **options}, capture_output=True, check=False
    )
    assert done.returncode == 0, (argv, done.stdout[-2000:], done.stderr[-2000:])
    return time.perf_counter() - started


def interleaved(rounds, **contenders):
    """Each one's median. They take turns, after one round to warm up, so that a busy spell hits them all."""
    times = [{name: run() for name, run in contenders.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(each[name] for each in times) for name in contenders}


def three_calls(project, model, latency):
    def last(request):
        return {"blocks": ["ok"], "delay": latency}

    def first(request):
        name = "kit:notes" if "kit:notes" in request.heard else "notes"
        return {"blocks": [tool("Skill", skill=name)], "delay": latency}

    model.play(first, {"blocks": [bash("ls")], "delay": latency}, last)
    project.use(model)
    for number in range(CASES):
        project.scenario(name=f"case-{number}", prompt=PROMPT)


def bare_loop(project):
    """What someone would type by hand: a fresh HOME with the skill in it, and `claude -p`."""
    started = time.perf_counter()
    for _ in range(CASES):
        with tempfile.TemporaryDirectory() as folder:
            skill = Path(folder, "home/.claude/skills/notes/SKILL.md")
            skill.parent.mkdir(parents=True)
            skill.write_bytes((project.root / "skills/notes/SKILL.md").read_bytes())
            Path(folder, "work").mkdir()
            argv = [project.env["SKILLPROBE_CLAUDE_BIN"], "-p", "--model", MODEL, "--allowedTools", "Bash,Skill"]
            env = project.env | {"HOME": f"{folder}/home", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
            timed(argv, project, cwd=Path(folder, "work"), env=env, input=PROMPT.encode())
    return time.perf_counter() - started


def plugin_eval(project):
    project.write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    project.write("kit/skills/notes/SKILL.md", (project.root / "skills/notes/SKILL.md").read_text())
    for number in range(CASES):
        project.write(f"kit/evals/case-{number}/prompt.md", f"---\nallowed_tools: [Skill]\n---\n{PROMPT}\n")
        project.write(f"kit/evals/case-{number}/graders/ok.md", "---\ntype: regex\npattern: ok\n---\n")
    flags = ["--trust-plugin", "--runs", "1", "--ablation", "none", "--no-publish", "--model", MODEL]
    env = project.env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return timed([project.env["SKILLPROBE_CLAUDE_BIN"], "plugin", "eval", "kit", *flags], project, env=env, input=b"")


def first_run(project):
    """As in CI: the project and HOME hold nothing from an earlier run."""
    with tempfile.TemporaryDirectory() as top:
        fresh = Project(Path(top))
        shutil.copytree(project.root, fresh.root, dirs_exist_ok=True)
        fresh.env = project.env | {name: fresh.env[name] for name in ("HOME", "TMPDIR")}
        return timed(["skillprobe", "run", "--model", MODEL], fresh)


def trials(project, latency=0.0, rounds=5):
    with Model() as model:
        three_calls(project, model, latency)
        seconds = interleaved(
            rounds,
            bare=lambda: bare_loop(project),
            ours=lambda: first_run(project),
            peer=lambda: plugin_eval(project),
        )
        assert len(model.requests) == 3 * CASES * len(seconds) * (rounds + 1)
    ratios = {name: f"{seconds[name] / seconds['bare']:.2f}" for name in ("ours", "peer")}
    figure = f"{ratios['ours']} of the bare loop's {seconds['bare']:.1f} s (`claude plugin eval`: {ratios['peer']})"
    yield f"Ten three-call scenarios, {latency} s a model call", figure


def slow_trials(project):
    yield from trials(project, latency=0.5, rounds=1)


def container(project):
    if FOLDER_VARIABLE not in os.environ:
        return
    project.env |= Podman(os.environ[FOLDER_VARIABLE]).env
    with Model() as model:
        three_calls(project, model, 0)
        # One trial alone, so that no other hides the container's start and end.
        run = ["skillprobe", "run", "--model", MODEL, "-k", "case-0"]
        spent = {"--confine=on": [], f"--image={IMAGE}": []}

        def trial(flag):
            before = sum(os.times()[2:4])
            seconds = timed([*run, flag], project)
            spent[flag].append(sum(os.times()[2:4]) - before)
            return seconds

        confined, contained = interleaved(9, **{flag: lambda flag=flag: trial(flag) for flag in spent}).values()
    waited_for = statistics.median(spent[f"--image={IMAGE}"])
    figure = (
        f"{contained - confined:.2f} s ({contained:.2f} s in all, and {waited_for:.2f} CPU s outside the container)"
    )
    yield "What a warm container adds to a lone trial, against bubblewrap", figure


def gateway_delay(project):
    def delays(model, url, key):
        sent, received = [], []

        def before_event(kind):
            time.sleep(0.002)
            sent.append(time.perf_counter())

        model.play({"blocks": ["word " * 2000], "before_event": before_event})
        body = {"model": MODEL, "stream": True, "messages": [{"role": "user", "content": "x"}]}
        with httpx.stream("POST", f"{url}/v1/messages", json=body, headers={"x-api-key": key}) as response:
            received += (time.perf_counter() for line in response.iter_lines() if line.startswith("data:"))
        return statistics.median(end - start for start, end in zip(sent, received, strict=True))

    with Model() as model:
        api, gateway = APIS["anthropic"], Gateway()
        upstream = Upstream(api, Credential("ANTHROPIC_API_KEY", KEY, "the benchmark"), {api.url_variable: model.url})
        session = Session(api, upstream, Ledger({}), print, credential_kind="ANTHROPIC_API_KEY")
        with gateway.serving(session):
            added = delays(model, gateway.url, session.token) - delays(model, model.url, KEY)
        gateway.close()
    yield "Delay that the gateway adds to a streamed event", f"median {added * 1000:.2f} ms"


def start_up(project):
    seconds = interleaved(
        15,
        ours=lambda: timed(["skillprobe", "--help"], project),
        click=lambda: timed([sys.executable, "-c", "import click"], project),
    )
    yield "`--help`", f"{seconds['ours'] / seconds['click']:.2f} times `import click` ({seconds['ours'] * 1000:.0f} ms)"


def validate(project):
    checks = (
        {"output_contains": "ok"},
        {"file_contains": {"path": "a.md", "pattern": "x+"}},
        {"no_writes_outside": "ws:"},
    )
    for number in range(1000):
        project.scenario(*checks, name=f"case-{number}", fixture={"files": {"a.md": "x\n"}}, script=[bash("ls"), "ok"])
    seconds = interleaved(
        7,
        ours=lambda: timed(["skillprobe", "validate"], project),
        our_start=lambda: timed(["skillprobe", "validate", "scenarios/case-0.yaml"], project),
        loader=lambda: timed([sys.executable, "-c", LOAD_YAML], project),
        loader_start=lambda: timed([sys.executable, "-c", "import glob, yaml"], project),
    )
    ours, loader = seconds["ours"] - seconds["our_start"], seconds["loader"] - seconds["loader_start"]
    yield "`validate` of 1,000 scenarios, start-up aside", f"{ours / loader:.2f} times the C loader ({ours:.2f} s)"


def large_report(project):
    """Of 2,000 copies of a real trial with long tool output, a quarter of them failing."""
    if not CHROMIUM:
        return
    script = [bash("seq -f 'line %g of the output' 200 | tee notes.md"), bash("cat notes.md"), "ok"]
    project.scenario(name="passes", script=script)
    project.scenario({"file_exists": "other.md"}, name="fails", script=script)
    report = project.scripted().report
    fails, passes = sorted(report["scenarios"], key=lambda scenario: scenario["name"])
    copies = [(passes if number % 4 else fails) | {"id": f"c{number}", "name": f"c{number}"} for number in range(2000)]
    project.write("saved.json", json.dumps(report | {"scenarios": copies}))
    project.cli("report", "saved.json", "--html=r.html")
    file = project.root / "r.html"

    def opened(browser):
        with browser.new_context(offline=True) as context:
            page = context.new_page()
            started = time.perf_counter()
            page.goto(file.as_uri())
            page.locator("#grid .cell").first.wait_for()
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            return time.perf_counter() - started

    with chromium() as browser:
        seconds = interleaved(5, page=lambda: opened(browser))["page"]
    yield "Opening an HTML report of 2,000 trials", f"{seconds:.2f} s ({file.stat().st_size / 1e6:.0f} MB)"


def peak_memory(project, *flags):
    """The high-water mark of skillprobe's own process, without the agent's."""
    with tempfile.TemporaryFile() as out:
        argv = ["skillprobe", "run", "--json", "--model", MODEL, *map(str, flags)]
        process = subprocess.Popen(argv, cwd=project.root, env=project.env, stdout=out, stderr=subprocess.DEVNULL)
        peak = 0
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))])
            time.sleep(0.01)
        out.seek(0)
        assert json.load(out)["totals"]["passed"] == CASES
    return f"{peak * 1024 / 1e6:.0f} MB"


def memory(project):
    with Model() as model:
        three_calls(project, model, 0)
        yield "Peak memory, ten trials", peak_memory(project)
        yield "The same with --max-cost, which loads the price table", peak_memory(project, "--max-cost", 100)


def memory_at_scale(project):
    with Model() as model:
        three_calls(project, model, 0)
        model.requests = _Forgetful()
        yield "Peak memory, 2,000 trials", peak_memory(project, "--repeat", 200, "--concurrency", 2)


class _Forgetful(list):
    def append(self, request):
        pass


USUAL = (trials, slow_trials, container, gateway_delay, start_up, validate, large_report, memory)

if __name__ == "__main__":
    named = {benchmark.__name__: benchmark for benchmark in (*USUAL, memory_at_scale)}
    print(f"{os.cpu_count()} cores, {psutil.virtual_memory().total >> 30} GiB, load {os.getloadavg()[0]:.1f}")
    for benchmark in [named[name] for name in sys.argv[1:]] or USUAL:
        with tempfile.TemporaryDirectory() as top:
            for measure, result in benchmark(Project(Path(top))):
                print(f"| {measure} | {result} |", flush=True)
