"""One deployment for all the tests, made as a new user would: `sam deploy`, then `prgate setup`."""

from types import SimpleNamespace

import pytest

from tests.deployment import browser
from tests.e2e.deployment import Deployment
from tests.e2e.ministack import Ministack, eventually
from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    aws, model = Ministack(tmp_path_factory.mktemp("aws")), FakeModel()
    with aws.running(), FakeGitHub() as github:
        yield aws, github, model
    model.close()


@pytest.fixture(scope="session")
def first_day(world):
    """The deployment, and what was seen before and during `prgate setup`."""
    _, github, model = world
    stack = Deployment(*world, "prgate", AlarmEmail="team@example.com", Dashboard="true", Tracing="true")
    github.repo("octo/early").open_pull({"README.md": "# Early\n"})
    seen = SimpleNamespace(stack=stack, early_status=stack.post(github.take_events()[0]))
    seen.early_depth, seen.early_failures = stack.depth("QueueUrl"), stack.failing_checks()

    with stack.start("setup", "--org", "octo", "--no-browser", PYTHONUNBUFFERED="1") as setup:
        setup.stdin.write(model.key + "\n")
        setup.stdin.close()
        seen.output = ""
        for line in setup.stdout:
            seen.output += line
            if line.startswith("Open "):
                seen.last_page = browser.create_app(line.split()[1])
    assert setup.returncode == 0, seen.output
    seen.webhook_secret = github.app.webhook_secret
    # The webhook function has just found the secret empty, and waits a moment before it looks again.
    ping = github.emit("ping", {})
    eventually(lambda: stack.post(ping) == 200, "the webhook to see its secret")
    return seen


@pytest.fixture
def stack(first_day):
    stack = first_day.stack
    for state in (stack.github.repos, stack.github.events, stack.github.deliveries, stack.github.faults):
        state.clear()
    stack.model.reset()
    yield stack
    stack.settle()
    stack.forget_unfinished_work()


@pytest.fixture
def shop(stack):
    """A repository that the stack has never seen."""
    return stack.github.repo(f"octo/shop-{stack.github.next_id()}", {"README.md": "# Shop\n"})


@pytest.fixture
def another_stack(world):
    return lambda name, **parameters: Deployment(*world, name, **parameters)
