"""For Python and for npm: what an environment is built on, how it is built, and how a trial is pointed at it."""

import functools
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from skillprobe_runner.requirements.commands import missing_commands
from skillprobe_runner.requirements.indexes import IndexSettings, npm_settings, python_settings
from skillprobe_sandbox import Sandbox
from skillprobe_sandbox.environment import find_program, search_path
from skillprobe_schema import Unmeasured

BUILT = "environment"
"""The folder of the sandbox's workdir in which an environment is built."""

Run = Callable[[Sequence[str]], None]

_DESCRIBE_PYTHON = (
    "import os, sys, sysconfig; print(os.path.realpath(getattr(sys, '_base_executable', sys.executable)));"
    " print(sys.version_info[:2], sysconfig.get_platform())"
)
_COMPILE = f"import compileall; compileall.compile_dir({BUILT!r}, quiet=2, workers=0)"
# `import`, unlike `require`, takes no notice of NODE_PATH. The project's own packages still come first.
_IMPORT_HOOK = """\
const { register, registerHooks } = require("module");
const parentURL = require("url").pathToFileURL(__filename).href;
const isMissing = (error) => error.code === "ERR_MODULE_NOT_FOUND";
if (registerHooks) {
  registerHooks({
    resolve(name, context, next) {
      try {
        return next(name, context);
      } catch (error) {
        if (!isMissing(error) || /^[./]/.test(name)) throw error;
        try {
          return next(name, { ...context, parentURL });
        } catch {
          throw error;
        }
      }
    },
  });
} else if (register && require("worker_threads").isMainThread) {
  register("./resolve.mjs", parentURL);
}
"""
_RESOLVER = """\
export const resolve = (name, context, next) =>
  next(name, context).catch((error) => {
    if (error.code !== "ERR_MODULE_NOT_FOUND" || /^[./]/.test(name)) throw error;
    return next(name, { ...context, parentURL: import.meta.url }).catch(() => Promise.reject(error));
  });
"""


class PackageInstaller:
    key: ClassVar[str]
    """Its key under `requires`."""

    def base(self) -> str:
        """What an environment depends on, besides its packages. Raises `Unmeasured` if that is missing."""
        raise NotImplementedError

    def settings(self, project: Path | None) -> IndexSettings:
        raise NotImplementedError

    def programs(self) -> list[Path]:
        """What an environment needs in order to run."""
        return []

    def tools(self) -> list[Path]:
        """What building one needs besides."""
        return []

    def build(self, packages: Sequence[str], index: IndexSettings, box: Sandbox, run: Run, *, untrusted: bool) -> None:
        raise NotImplementedError

    def bin(self, folder: Path) -> Path:
        raise NotImplementedError

    def variables(self, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        """For a trial, given the scenario's own."""
        return {}


class PythonInstaller(PackageInstaller):
    key = "python"

    def base(self) -> str:
        return _ask(find_program("python3") or sys.executable, "-I", "-c", _DESCRIBE_PYTHON)

    def settings(self, project: Path | None) -> IndexSettings:
        return python_settings()

    def programs(self) -> list[Path]:
        return [Path(self.base().splitlines()[0])]

    def tools(self) -> list[Path]:
        from uv import find_uv_bin

        return [Path(find_uv_bin())]

    def uv(self) -> list[str]:
        return [
            str(self.tools()[0]),
            "--no-python-downloads",
            "--no-cache",
            "--no-progress",
            "--color=never",
            "--quiet",
        ]

    def build(self, packages: Sequence[str], index: IndexSettings, box: Sandbox, run: Run, *, untrusted: bool) -> None:
        uv = self.uv()
        run([*uv, "venv", "--relocatable", "--no-project", "--python", str(self.programs()[0]), BUILT])
        # A source package's build would see the index's login.
        builds = ["--no-build"] if untrusted and (index.secrets or "SSL_CLIENT_CERT" in index.env) else []
        options = ["--python", BUILT, "--link-mode=copy", *index.arguments, *builds]
        run([*uv, "pip", "install", *options, "--", *packages])
        # Trials cannot write bytecode. uv would use the environment's Python, which runs packages' .pth files.
        run([str(self.programs()[0]), "-I", "-S", "-c", _COMPILE])

    def bin(self, folder: Path) -> Path:
        return folder / ("Scripts" if sys.platform == "win32" else "bin")


class NpmInstaller(PackageInstaller):
    """The layout is that of a global install, where `npx` and `npm root -g` look."""

    key = "npm"
    foreign: tuple[str, ...] = ()
    """The flags that name another system, if it installs for one."""

    def base(self) -> str:
        if missing := missing_commands(["node", "npm"], os.pathsep.join(search_path(os.environ))):
            raise Unmeasured("unsupported", missing[0].partition(", or name")[0] + ".")
        return _ask(find_program("node") or "", "-p", "[process.versions.modules, process.platform, process.arch] + ''")

    def settings(self, project: Path | None) -> IndexSettings:
        return npm_settings(project)

    def build(self, packages: Sequence[str], index: IndexSettings, box: Sandbox, run: Run, *, untrusted: bool) -> None:
        lib = f"{BUILT}/lib"
        box.write(f"{lib}/package.json", '{"private": true}\n')
        box.write(f"{lib}/imports.cjs", _IMPORT_HOOK)
        box.write(f"{lib}/resolve.mjs", _RESOLVER)
        if sys.platform != "win32":
            box.path(f"{BUILT}/bin").symlink_to("lib/node_modules/.bin")
        npm = [find_program("npm") or "npm", "--prefix", lib, "--no-update-notifier", "--loglevel=error"]
        # npm builds a git dependency as it fetches it.
        options = ["--no-audit", "--no-fund", "--no-package-lock", *(["--git=false"] if untrusted else [])]
        run([*npm, "install", "--ignore-scripts", *options, *self.foreign, "--", *packages])
        # The packages' own scripts run only once the registry's login is gone.
        lines = index.files["home:.npmrc"].splitlines()
        box.write("home:.npmrc", "\n".join(x for x in lines if not any(secret in x for secret in index.secrets)))
        run([*npm, "cache", "clean", "--force", "--logs-max=0"])
        if not (self.foreign or (untrusted and any("keyfile=" in line for line in lines))):  # That file stays in sight.
            run([*npm, "rebuild"])
        # It holds the registry's address.
        box.path(f"{lib}/node_modules/.package-lock.json").unlink(missing_ok=True)

    def bin(self, folder: Path) -> Path:
        return folder / "lib/node_modules/.bin"

    def variables(self, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        hook = json.dumps(str(folder / "lib/imports.cjs"), ensure_ascii=False)
        return {
            "NODE_PATH": os.pathsep.join(filter(None, [env.get("NODE_PATH"), str(folder / "lib/node_modules")])),
            "NODE_OPTIONS": f"--require {hook} {env.get('NODE_OPTIONS', '')}".strip(),
            "npm_config_prefix": env.get("npm_config_prefix", str(folder)),
        }


@functools.cache
def _ask(*argv: str) -> str:
    try:
        # Not in the project, whose files might choose what a version manager runs.
        done = subprocess.run(argv, cwd=os.sep, stdin=subprocess.DEVNULL, capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        raise Unmeasured("unsupported", f"`requires` needs {argv[0]}, which does not run") from None
    return os.fsdecode(done.stdout).strip()
