import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from prgate.action import retry, verdicts
from prgate.action.__main__ import main
from prgate.domain.config import CONFIG_PATH

ENFORCE = 'mode = "enforce"\nallow_uncalibrated = true\n'
WRITE = {
    "actions": "read",
    "checks": "write",
    "pull_requests": "write",
    "contents": "read",
    "issues": "write",
    "statuses": "read",
}


class Jobs:
    """Jobs of a workflow in one repository, with what a runner would give them."""

    def __init__(self, github, model, folder, monkeypatch, capsys):
        self.github, self.model, self.folder = github, model, folder
        self._monkeypatch, self._capsys = monkeypatch, capsys
        self.shop = github.repo(files={CONFIG_PATH: ENFORCE, "cart.py": "total = 1\n"}, private=True)
        self.count = 0

    def token(self, read_only=False):
        return self.github.workflow_token(self.shop, **(dict.fromkeys(WRITE, "read") if read_only else WRITE))

    def env(self, event, payload, keyless=False):
        self.count += 1
        job = self.folder / f"job-{self.count}"
        job.mkdir()
        (job / "event.json").write_text(json.dumps(payload))
        if (built := Path(os.environ["PRGATE_CACHE_DIR"], "sandbox")).exists():
            (job / "cache").mkdir()
            (job / "cache/sandbox").symlink_to(built)
        return ({} if keyless else self.model.env) | {
            "GITHUB_API_URL": self.github.url,
            "GITHUB_REPOSITORY": self.shop.name,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(job / "event.json"),
            "GITHUB_OUTPUT": str(job / "output"),
            "GITHUB_STEP_SUMMARY": str(job / "summary"),
            "PRGATE_CACHE_DIR": os.environ["PRGATE_CACHE_DIR"] if keyless else str(job / "cache"),
        }

    def result(self, code, log):
        output, summary = (self.folder / f"job-{self.count}" / name for name in ("output", "summary"))
        lines = output.read_text().splitlines() if output.exists() else []
        outputs = dict(line.split("=", 1) for line in lines)
        return SimpleNamespace(
            code=code, log=log, outputs=outputs, summary=summary.exists() and summary.read_text()
        )

    def run(self, event, payload, keyless=False, **inputs):
        inputs = {"github_token": self.token()} | inputs
        env = self.env(event, payload, keyless) | {f"INPUT_{k.upper()}": str(v) for k, v in inputs.items()}
        with self._monkeypatch.context() as patch:
            for name, value in env.items():
                patch.setenv(name, value)
            code = main()
        return self.result(code, "".join(self._capsys.readouterr()))

    def last(self, name):
        return next(event.payload for event in self.github.events[::-1] if event.name == name)

    def judge(self, **inputs):
        """The run for the latest act on a pull request."""
        return self.run("pull_request_target", self.last("pull_request"), **inputs)

    def woken_by(self, pull):
        """As for a fork, the run names no pull request."""
        source = self.last("pull_request")["pull_request"]["head"]["repo"]
        run = {"event": "pull_request_review", "head_sha": pull.head, "head_branch": pull.branch}
        return {"action": "completed", "workflow_run": run | {"head_repository": source, "pull_requests": []}}

    def wake(self, pull):
        asked = len(self.model.requests)
        result = self.run("workflow_run", self.woken_by(pull))
        assert len(self.model.requests) == asked
        return result


@pytest.fixture
def jobs(github, model, tmp_path, monkeypatch, capsys, request):
    """The referee runs only in the tests that ask for the `sandbox`, since it takes seconds."""
    if "sandbox" not in request.fixturenames:
        monkeypatch.setattr(verdicts, "_referee", lambda: None)
    monkeypatch.setattr(retry, "PAUSES", (0, 0))
    return Jobs(github, model, tmp_path, monkeypatch, capsys)
