"""Tiny Python and npm packages, and an index on loopback that serves them to whoever has its login."""

import base64
import hashlib
import io
import json
import os
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LOGIN = "index-login-4c81d7e2f09a"
NO_MACHINE_SETTINGS = {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "NPM_CONFIG_GLOBALCONFIG": os.devnull}


def wheel(version="1.0"):
    """`tally`, with a module and a program that both tell the version."""
    info = f"tally-{version}.dist-info"
    files = {
        "tally.py": f"def main():\n    print('tally {version}')\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: tally\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\ntally = tally:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in (*files, f"{info}/RECORD"))
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return f"tally-{version}-py3-none-any.whl", data.getvalue()


def tarball(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text.encode()), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


class Index:
    """It has `tally` 1.0 and 2.0 for Python. For npm it has `greet`, whose install script notes all that it sees."""

    def __init__(self):
        self.requests = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.index = self
        self.address = f"127.0.0.1:{self._server.server_port}"
        wheels = dict(map(wheel, ("1.0", "2.0")))
        manifest = {"name": "greet", "version": "1.0.0", "bin": {"greet": "cli.js"}}
        manifest["scripts"] = {"postinstall": "(env; cat ~/.npmrc; grep -r index- ~/.npm) > seen.txt; true"}
        package = tarball(
            {
                "package/package.json": json.dumps(manifest),
                "package/index.js": "module.exports = 'hello';",
                "package/cli.js": "#!/usr/bin/env node\nconsole.log(require('greet'));",
            }
        )
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(package).digest()).decode()}"
        dist = {"tarball": f"http://{self.address}/greet.tgz", "integrity": integrity}
        listing = {"name": "greet", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest | {"dist": dist}}}
        self.pages = {
            "/simple/tally/": "".join(f'<a href="/{name}">{name}</a>' for name in wheels).encode(),
            **{f"/{name}": data for name, data in wheels.items()},
            "/greet": json.dumps(listing).encode(),
            "/greet.tgz": package,
        }
        self.env = NO_MACHINE_SETTINGS | {
            "PIP_INDEX_URL": f"http://me:{LOGIN}@{self.address}/simple",
            "npm_config_registry": f"http://{self.address}/",
            f"npm_config_//{self.address}/:_authToken": LOGIN,
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_HEAD(self):
        self.send_error(405)

    def do_GET(self):
        index = self.server.index
        index.requests.append(self.path)
        logins = (f"Bearer {LOGIN}", f"Basic {base64.b64encode(f'me:{LOGIN}'.encode()).decode()}")
        if self.headers["Authorization"] not in logins:
            return self.send_error(401)
        if self.path not in index.pages:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/json")
        self.send_header("Content-Length", str(len(index.pages[self.path])))
        self.end_headers()
        return self.wfile.write(index.pages[self.path])
