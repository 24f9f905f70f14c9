"""One stateful fake GitHub over real git objects, on loopback.

    shop = github.repo("octo/shop", {"app.py": "a = 1\\n"})
    pull = shop.open_pull({"app.py": "a = 2\\n"}, title="Raise a")
    change = read_change(github.app_client().repo(shop.name), pull.number)

`hub.py` has the tokens, the faults and the webhooks; `repo.py` and `pull.py` what people do.
"""

import pytest

from tests.fakes.github.hub import FakeGitHub
from tests.fakes.github.objects import File, executable, submodule, symlink

__all__ = ["FakeGitHub", "File", "executable", "submodule", "symlink"]


@pytest.fixture(scope="session")
def github_server():
    with FakeGitHub() as server:
        yield server


@pytest.fixture
def github(github_server, monkeypatch):
    """Empty for each test. GITHUB_API_URL names it; GITHUB_TOKEN is the test's to set."""
    github_server.reset()
    monkeypatch.setenv("GITHUB_API_URL", github_server.url)
    return github_server
