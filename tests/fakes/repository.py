"""A real git repository, built a commit at a time."""

import os
import subprocess
from pathlib import Path

import pytest

ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "author",
    "GIT_AUTHOR_EMAIL": "author@example.com",
    "GIT_COMMITTER_NAME": "author",
    "GIT_COMMITTER_EMAIL": "author@example.com",
}


class Repository:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--template=", "--initial-branch=main")

    def git(self, *args, env=None):
        command = ["git", "-C", str(self.path), *args]
        done = subprocess.run(command, env=ENV | (env or {}), capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def commit(self, files=None, message="Change", date=None):
        """`files` maps a path to its text or bytes, or to None to delete it."""
        for name, content in (files or {}).items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all", "--force")
        when = date and {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        self.git("commit", "--quiet", "--allow-empty", "--message", message, env=when)
        return self.git("rev-parse", "HEAD")

    def propose(self, before, after, message="Change"):
        """Commit `before` on main and `after` on the branch `topic`, and read that as a Change."""
        from prgate.git import Clone

        self.commit(before, "Start")
        self.git("checkout", "--quiet", "-b", "topic")
        self.commit(after, message)
        return Clone(self.path).change("main", "topic")


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "repo")
