"""Start the stand-in for Sanity, and look into it."""

import os
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

TOKEN = "sk-made-up-sanity-81d3"


class Sanity:
    def __enter__(self):
        node, folder = shutil.which("node"), os.environ.get("SKILLPROBE_GROQ_JS")
        if not node or not folder:
            pytest.skip("needs node and groq-js, which `nox -s tests` installs where there is npm")
        command = [node, Path(__file__).with_suffix(".mjs"), folder, TOKEN]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={})
        self.url = self._process.stdout.readline().strip()
        assert self.url, "the stand-in did not start"
        self.env = {"SANITY_API_URL": self.url, "SANITY_AUTH_TOKEN": TOKEN}
        self._http = httpx.Client(base_url=self.url, headers={"authorization": f"Bearer {TOKEN}"}, trust_env=False)
        return self

    def __exit__(self, *exception):
        self._http.close()
        self._process.kill()
        self._process.communicate()

    def fail(self, *faults):
        self._post("/faults", faults)

    def create(self, document):
        self._post("/v2024-01-01/data/mutate/skill-evals", {"mutations": [{"create": document}]})

    @property
    def documents(self):
        return self._post("/v2024-01-01/data/query/skill-evals", {"query": "* | order(timestamp)"})["result"]

    def _post(self, path, body):
        return self._http.post(path, json=body).raise_for_status().json()


def action_document(rates, **fields):
    """As the skill-eval action writes one. `rates` gives each test file's share of expectations that held."""
    passed = sum(rate == 1 for rate in rates.values())
    tests = [
        {"_key": file, "file": file, "prompt": "?", "response": "!", "passRate": rate, "durationMs": 5}
        | {"expectations": [{"_key": "a", "text": "It is right", "passed": rate == 1, "evidence": "!"}]}
        for file, rate in rates.items()
    ]
    return {
        "_type": "skillEvalResult",
        "skill": "notes",
        "provider": "anthropic",
        "model": "m-1.5",
        "branch": "main",
        "commit": "0ld" * 13,
        "timestamp": "2025-01-02T03:04:05.678Z",
        "passRate": passed / (len(rates) or 1),
        "totalTests": len(rates),
        "passed": passed,
        "failed": len(rates) - passed,
        "results": tests,
        "costEstimate": {"inputTokens": 1, "outputTokens": 2, "estimatedCostUsd": 0.25},
        **fields,
    }
