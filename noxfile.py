"""`nox -s probe` runs the example scenarios, and `nox -s tests` the tests. `nox -l` lists the rest."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.sessions = ["lint", "tests"]
nox.options.reuse_venv = "yes"

PROJECT = nox.project.load_toml("pyproject.toml")
PINS = ("--quiet", "--constraint", "ci/constraints.txt")
SYSTEM_VARIABLES = (
    *("PATH", "TERM", "TMPDIR"),
    *(
        "SYSTEMROOT",
        "SYSTEMDRIVE",
        "WINDIR",
        "COMSPEC",
        "PATHEXT",
        "PROGRAMFILES",
        "APPDATA",
        "LOCALAPPDATA",
        "TEMP",
        "TMP",
    ),
)
INDEX_VARIABLES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX", "PIP_CERT", "PIP_CONFIG_FILE"),
    *("UV_INDEX_URL", "UV_DEFAULT_INDEX", "SSL_CERT_FILE", "HTTPS_PROXY", "NO_PROXY"),
)
NPM_VARIABLES = ("npm_config_registry", "NPM_CONFIG_REGISTRY", "NODE_EXTRA_CA_CERTS")
MAKE_IMAGES = "tests/support/containers.py"
GROQ_JS = "groq-js@1.30.3"
NPM_AGENTS = {
    "codex": "@openai/codex@0.177.3",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
    "copilot": "@github/copilot@1.0.102",
}
SPENDING_MODES = ("live", "record", "refresh")
REPLAY_TOOLCHAINS = {
    "author": "pytest openpyxl python-docx python-pptx reportlab pillow",
    "runner": "pytest==8.0.2 openpyxl==3.1.2 python-docx==1.1.0 python-pptx==0.6.23 reportlab==4.1.0 pillow==10.2.0"
    " pip==24.0",
}


@nox.session
def probe(session: nox.Session) -> None:
    """Run scenarios/ through the real Claude Code with scripted replies. `-- --mode live` uses a real model."""
    session.install(*PINS, "--editable", ".[claude]")
    words = [part for word in session.posargs for part in word.split("=", 1)]
    mode = words[words.index("--mode") + 1 :][:1] if "--mode" in words else []
    command = ["skillprobe", "run", *([] if mode else ["--mode", "scripted"]), *session.posargs]
    if mode and mode[0] in SPENDING_MODES:
        session.run(*command, env=pinned_agents(session))
    else:
        # The scenarios' `requires` are installed from the caller's index, once for all runs of this session.
        index = {name: os.environ[name] for name in INDEX_VARIABLES if name in os.environ}
        cache = {"SKILLPROBE_CACHE_DIR": str(session.cache_dir.resolve() / "requires")}
        run_bare(session, *command, env=pinned_agents(session) | index | cache)


@nox.session
def tests(session: nox.Session) -> None:
    """Every test. The end-to-end ones drive the real Claude Code against a stand-in model on loopback."""
    session.install(*PINS, "--editable", ".[claude,improve]", *nox.project.dependency_groups(PROJECT, "test"))
    live = ("SKILLPROBE_LIVE", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
    asked_for = {name: os.environ[name] for name in live if name in os.environ} if is_live() else {}
    tools = pinned_agents(session) | groq_js(session)
    run_bare(session, "pytest", "--numprocesses", "auto", *session.posargs, env=tools | asked_for)


@nox.session
def live(session: nox.Session) -> None:
    """With your key, and for under a dollar: a run, a recording, its replay, a trigger and a judge."""
    session.install(*PINS, "--editable", ".[claude]")
    session.run("python", "ci/live_check.py", *session.posargs, env=pinned_agents(session))


@nox.session
def agents(session: nox.Session) -> None:
    """All five agent CLIs: the conformance suite, each one's traps, and the portable examples. It needs npm."""
    session.install(*PINS, "--editable", ".[claude]", *nox.project.dependency_groups(PROJECT, "test"))
    env = pinned_agents(session) | npm_agents(session)
    each = [f"--agent={name}" for name in ("claude", *NPM_AGENTS)]
    run_bare(session, "python", "-m", "skillprobe_agents.conformance", *each, "--numprocesses=auto", env=env)
    run_bare(session, "pytest", "--numprocesses=auto", "tests/agents", env=env)
    examples = ("--mode=scripted", "--tag=portable", "--concurrency=2", "--baseline=none")
    run_bare(session, "skillprobe", "run", *each, *examples, env=env)


@nox.session
def containers(session: nox.Session) -> None:
    """The examples and the container tests in real podman. It makes its images, with debootstrap and root or sudo."""
    # The slowest step keeps only one core busy, so it goes on beside the installs.
    with subprocess.Popen([sys.executable, MAKE_IMAGES, session.cache_dir / "containers", "--base-only"]):
        session.install(*PINS, "--editable", ".[claude,improve]", *nox.project.dependency_groups(PROJECT, "test"))
        env = pinned_agents(session) | npm_agents(session)
    env |= podman(session)
    examples = ("--mode=scripted", "--concurrency=2", "--baseline=none")
    run_bare(session, "skillprobe", "run", "--image=localhost/skillprobe-examples:1", *examples, env=env)
    tests = ("-m", "container", *(f"tests/{name}" for name in ("containers", "e2e", "released", "agents")))
    run_bare(session, "pytest", "--numprocesses=auto", *(session.posargs or tests), env=env)


@nox.session
def local_model(session: nox.Session) -> None:
    """`--agent api` and the judge against llama.cpp on loopback. It needs micromamba, and downloads about 1 GB."""
    session.install(*PINS, "--editable", ".[claude]", *nox.project.dependency_groups(PROJECT, "test"))
    folder = Path(session.virtualenv.location).resolve()
    server, weights = folder / "llama" / "bin" / "llama-server", folder / "small.gguf"
    if not server.exists():
        create = ("micromamba", "create", "--yes", "--prefix", str(folder / "llama"), "--channel", "conda-forge")
        session.run(*create, "llama.cpp=*=cpu*", external=True, silent=True)
    if not weights.exists():
        session.install("--quiet", "gguf", "huggingface_hub", "ml_dtypes", "safetensors")
        session.run("python", "ci/small_model.py", str(weights))
    model = {"SKILLPROBE_LLAMA_SERVER": str(server), "SKILLPROBE_GGUF": str(weights)}
    run_bare(session, "pytest", "tests/local_model", *session.posargs, env=pinned_agents(session) | model)


@nox.session
def bench(session: nox.Session) -> None:
    """Speed and memory, beside a bare loop of `claude -p`. Name benchmarks after `--` to run only those."""
    run_benchmarks(session, "tests/bench/run.py", with_podman=all(map(shutil.which, ("podman", "debootstrap"))))


@nox.session
def load(session: nox.Session) -> None:
    """Faults and sizes far beyond the usual, on loopback. It takes several minutes."""
    run_benchmarks(session, "tests/bench/load.py")


@nox.session
def replay(session: nox.Session) -> None:
    """Replay's false reds and false greens, on conversations like real ones. `-- --help` lists the steps."""
    session.install(*PINS, "--editable", ".[claude]", *nox.project.dependency_groups(PROJECT, "test"))
    folder = Path(session.virtualenv.location).resolve() / "toolchains"
    for name, requirements in REPLAY_TOOLCHAINS.items():
        if not (folder / name / "bin" / "pip").exists():
            session.run_install("python", "-m", "venv", str(folder / name))
        session.run_install(
            str(folder / name / "bin" / "pip"), "install", "--quiet", *requirements.split(), external=True
        )
    command = ("python", "-m", "replay_suite", f"--toolchains={folder}", *session.posargs)
    run_bare(session, *command, env={"PYTHONPATH": str(Path("tests").resolve())})


@nox.session
def unit(session: nox.Session) -> None:
    """The packages' own tests: no agent, and over in about a minute."""
    session.install(*PINS, "--editable", ".[improve]", *nox.project.dependency_groups(PROJECT, "test"))
    run_bare(session, "pytest", "--numprocesses=auto", "packages", "plugins", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """ruff on all code, mypy --strict on the source as each system sees it, and the import layers."""
    session.install(*PINS, "--editable", ".[improve]", *nox.project.dependency_groups(PROJECT, "lint"))
    run_bare(session, "ruff", "check", ".")
    run_bare(session, "ruff", "format", "--check", ".")
    for system in ("linux", "darwin", "win32"):
        run_bare(session, "mypy", f"--platform={system}", f"--cache-dir=.mypy_cache/{system}")
    run_bare(session, "mypy", "plugins/example/src")
    run_bare(session, "lint-imports")


@nox.session
def workflows(session: nox.Session) -> None:
    """actionlint on our workflow and the examples, with their inputs held to ci/action/action.yml."""
    folder = Path(session.virtualenv.location).resolve() / "actionlint"
    actionlint = shutil.which("actionlint") or str(folder / "bin" / "actionlint")
    if not Path(actionlint).exists():
        if not shutil.which("micromamba"):
            session.skip("actionlint is not on PATH, and there is no micromamba to install it with")
        create = ("micromamba", "create", "--yes", "--prefix", str(folder), "--channel", "conda-forge")
        session.run(*create, "actionlint", external=True, silent=True)
    with tempfile.TemporaryDirectory() as scratch:
        # actionlint checks the inputs of an action only if it lies in the workflow's own repository.
        Path(scratch, ".git").mkdir()
        shutil.copytree("ci/action", Path(scratch, "ci/action"))
        copies = shutil.copytree(".github/workflows", Path(scratch, ".github/workflows"))
        for example in Path("docs/workflows").glob("*.yml"):
            text = example.read_text("utf-8").replace("OWNER/skillprobe/ci/action@main", "./ci/action")
            Path(copies, example.name).write_text(text, "utf-8")
        with session.chdir(scratch):
            session.run(actionlint, external=True)


@nox.session
def build(session: nox.Session) -> None:
    """Build dist/, then install the wheel, a git URL and the sandbox alone outside the checkout, and use each."""
    session.install(*PINS, "build", "uv")
    shutil.rmtree("dist", ignore_errors=True)
    session.run("python", "-m", "build", "--installer", "uv", silent=True)
    session.run("python", "ci/try_installs.py", str(next(Path("dist").glob("*.whl"))))


def run_benchmarks(session: nox.Session, script: str, *, with_podman: bool = False) -> None:
    session.install(*PINS, "--editable", ".[claude]", *nox.project.dependency_groups(PROJECT, "test"))
    env = {"PYTHONPATH": str(Path("tests").resolve())} | (podman(session) if with_podman else {})
    run_bare(session, "python", script, *session.posargs, env=env)


def is_live() -> bool:
    return os.environ.get("SKILLPROBE_LIVE") == "1"


def pinned_agents(session: nox.Session) -> dict[str, str]:
    claude = min(Path(session.virtualenv.location).glob("**/claude_agent_sdk/_bundled/claude*"))
    return {"SKILLPROBE_CLAUDE_BIN": str(claude)}


def npm_agents(session: nox.Session) -> dict[str, str]:
    folder = session.cache_dir.resolve() / "agents"
    options = ("--prefix", str(folder), "--no-save", "--no-package-lock", "--no-audit", "--no-fund")
    session.run_install("npm", "install", *options, *NPM_AGENTS.values(), external=True, silent=True)
    return {f"SKILLPROBE_{name.upper()}_BIN": str(folder / "node_modules" / ".bin" / name) for name in NPM_AGENTS}


def podman(session: nox.Session) -> dict[str, str]:
    """The tests' own podman. Its images, and what is fetched for them from the caller's index, are kept."""
    folder = session.cache_dir.resolve() / "containers"
    session.run("python", MAKE_IMAGES, str(folder))
    index = {name: os.environ[name] for name in (*INDEX_VARIABLES, *NPM_VARIABLES) if name in os.environ}
    engine = {"SKILLPROBE_CONTAINER_BIN": str(folder / "podman"), "SKILLPROBE_CACHE_DIR": str(folder / "cache")}
    return index | engine | {"SKILLPROBE_TEST_CONTAINERS": str(folder)}


def groq_js(session: nox.Session) -> dict[str, str]:
    """For the stand-in for Sanity. Without npm, its tests are skipped."""
    if not shutil.which("npm"):
        return {}
    folder = str(Path(session.virtualenv.location).resolve() / "groq")
    options = ("--no-save", "--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund")
    session.run_install("npm", "install", "--prefix", folder, *options, GROQ_JS, external=True, silent=True)
    return {"SKILLPROBE_GROQ_JS": folder}


def run_bare(session: nox.Session, *command: str, env: dict[str, str] | None = None) -> None:
    """Run with a throwaway HOME, and none of the caller's variables but those that find programs and folders."""
    with tempfile.TemporaryDirectory() as home:
        kept = {name: os.environ[name] for name in SYSTEM_VARIABLES if name in os.environ}
        kept["PATH"] = os.pathsep.join([session.bin, kept.get("PATH", os.defpath)])
        fresh = {"HOME": home, "USERPROFILE": home, "LANG": "C.UTF-8"}
        session.run(*command, env=kept | fresh | (env or {}), include_outer_env=False)
