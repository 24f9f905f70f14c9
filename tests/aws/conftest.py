import pytest

from tests.fakes.stack import CONFIG, ENFORCE, answer_by_marks


@pytest.fixture
def stack(deploy):
    return deploy()


@pytest.fixture(params=["app", "token"])
def either_stack(request, deploy):
    return deploy(app=request.param == "app")


@pytest.fixture
def shop(github):
    """In shadow mode, for want of a config."""
    return github.repo("octo/shop", {"app.txt": "one\n"})


@pytest.fixture
def bank(github):
    return github.repo("octo/bank", {"app.txt": "one\n", CONFIG: ENFORCE})


@pytest.fixture(autouse=True)
def marked_lines(request):
    """The model holds a change that says RISKY, and denies one that says EVIL."""
    if "model" in request.fixturenames:
        answer_by_marks(request.getfixturevalue("model"))
