"""A podman with storage of its own, and the images that the tests run in. As a script, it makes them in FOLDER.

No image registry is needed: the first image is made of Debian's packages, which takes root or sudo.
"""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
FOLDER_VARIABLE = "SKILLPROBE_TEST_CONTAINERS"
IMAGE = "localhost/skillprobe-test:1"
"""Debian 12 with Python and git. Raise its number when it changes."""
BARE = "localhost/skillprobe-bare:1"
"""That, with no Python. Neither has Node.js."""
EXAMPLES = "localhost/skillprobe-examples:1"
"""With skillprobe itself, which one example's skill calls."""

# These suit a machine that is itself a container or a small VM, and leave its own network as it is.
_CONTAINERS_CONF = """\
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
netns = "slirp4netns"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
tmp_dir = "{run}/tmp"
[network]
network_config_dir = "{folder}/networks"
"""
_STORAGE_CONF = """\
[storage]
driver = "overlay"
graphroot = "{folder}/storage"
rootless_storage_path = "{folder}/storage"
runroot = "{run}/storage"
"""
_EXAMPLES = f"""\
FROM {IMAGE}
COPY libraries own /usr/local/lib/python3.11/dist-packages/
RUN printf '#!/bin/sh\\nexec python3 -m skillprobe_cli "$@"\\n' > /usr/local/bin/skillprobe && chmod +x /usr/local/bin/*
"""


class Podman:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.program = self.folder / "podman"
        self.env = {"SKILLPROBE_CONTAINER_BIN": str(self.program), "SKILLPROBE_CACHE_DIR": str(self.folder / "cache")}

    def __call__(self, *arguments, **options):
        argv = [self.program, *arguments]
        return subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=True, **options).stdout

    def containers_of(self, folder):
        """The names of those, running or not, that have something under this folder mounted."""
        lines = self("ps", "--all", "--no-trunc", "--format={{.Names}}").split()
        inspect = [self.program, "container", "inspect", "--format={{.Mounts}}"]
        return [
            name
            for name in lines
            if str(folder) in subprocess.run([*inspect, name], capture_output=True, text=True).stdout
        ]

    def set_up(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        # podman takes only a short path for this.
        run = f"/tmp/podman-{hashlib.sha256(bytes(self.folder)).hexdigest()[:12]}"
        variables = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        for name, text in (("CONTAINERS_CONF", _CONTAINERS_CONF), ("CONTAINERS_STORAGE_CONF", _STORAGE_CONF)):
            variables[name] = file = self.folder / name.lower().replace("_", ".")
            file.write_text(text.format(folder=self.folder, run=run))
        command = ["env", *(f"{name}={value}" for name, value in variables.items()), shutil.which("podman")]
        self.program.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        self.program.chmod(0o755)

    def make_base_image(self):
        if IMAGE not in self("images", "--format={{.Repository}}:{{.Tag}}").split():
            self._import_debian()

    def make_other_images(self):
        from uv import find_uv_bin

        with tempfile.TemporaryDirectory() as context:
            self._build(BARE, f"FROM {IMAGE}\nRUN rm -r /usr/bin/python* /usr/lib/python*\n", context)
            # The lowest that the pins admit. Debian's 3.11.2 runs them too.
            install = [
                find_uv_bin(),
                "pip",
                "install",
                "--quiet",
                "--python",
                sys.executable,
                "--python-version=3.11.5",
            ]
            libraries = ["--constraint=ci/constraints.txt", "--requirement=pyproject.toml"]
            for target, what in (("libraries", libraries), ("own", ["--no-deps", "--reinstall", "."])):
                subprocess.run([*install, f"--target={context}/{target}", *what], cwd=REPOSITORY, check=True)
            self._build(EXAMPLES, _EXAMPLES, context)
        self("image", "prune", "--force")

    def _build(self, tag, dockerfile, context):
        self("build", "--quiet", "--network=none", f"--tag={tag}", "--file=-", context, input=dockerfile)

    def _import_debian(self):
        script = (
            'root=$(mktemp -d) && trap \'rm -rf --one-file-system "$root"\' EXIT && chmod 755 "$root"'
            ' && DPKG_FORCE=unsafe-io debootstrap --variant=minbase --include=python3,git bookworm "$root" > /dev/null'
            ' && tar -C "$root" --exclude="*.deb" --exclude=./usr/share/doc --exclude=./usr/share/locale -c .'
        )
        as_root = ["sudo"] * (os.getuid() != 0)
        with tempfile.NamedTemporaryFile() as archive:
            subprocess.run([*as_root, "sh", "-c", f"PATH=$PATH:/usr/sbin; {script}"], stdout=archive, check=True)
            self("import", "--quiet", archive.name, IMAGE)


if __name__ == "__main__":
    podman = Podman(sys.argv[1])
    podman.set_up()
    podman.make_base_image()
    if "--base-only" not in sys.argv:
        podman.make_other_images()
