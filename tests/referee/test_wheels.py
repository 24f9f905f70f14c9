import pytest

from prgate.git import Clone
from prgate.referee.missing_packages import OFFLINE, OUT_OF_TIME, FetchFailure
from prgate.referee.python.dependencies.package_index import REFUSED, UNREACHABLE
from prgate.referee.python.dependencies.resolver import NOT_SEARCHED, UNDECLARED, fetch_dependencies

pytestmark = pytest.mark.slow


@pytest.fixture
def fetch(repo, index, cache_dir):
    def fetch(files, source, **options):
        tree = Clone(repo.path).tree(repo.commit(files))
        return fetch_dependencies(tree, cache_dir, [source.encode()], **options)

    return fetch


def modules(dependencies):
    return {path for path in dependencies.files if ".dist-info/" not in path}


def test_imports_come_with_what_they_need_and_a_warm_cache_asks_nothing(fetch, index):
    index.publish("shop-kit", requires=["base<2", "turbo; extra == 'fast'", "old; python_version < '3.14'"])
    index.publish("base", "1.5", python=">=3.14")
    index.publish("base", "2.0")
    index.publish("turbo", requires=["shop-kit", "pytest"])
    index.publish("pages")
    project = '[project]\ndependencies = ["shop-kit[fast]"]\noptional-dependencies.docs = ["pages"]\n'
    arguments = ({"pyproject.toml": project}, "import os, shop_kit as kit\nimport pytest\n")

    found = fetch(*arguments, provided=["pytest"])

    assert modules(found) == {"shop_kit.py", "base.py", "turbo.py"}
    assert found.files["base.py"] == b"VERSION = '1.5'\n"
    assert "shop_kit-1.0.dist-info/METADATA" in found.files
    assert found.missing.reasons == {}
    assert not [path for path in index.requests if "pages" in path or "pytest" in path]
    index.requests.clear()
    assert fetch(*arguments, provided=["pytest"]) == found
    assert index.requests == []


def test_a_module_is_found_in_a_distribution_of_another_name(fetch, index):
    index.publish("toolbox", files={"hammer/__init__.py": "", "toolbox-1.0.data/purelib/nail.py": ""})
    index.publish("unused")
    found = fetch({"requirements-test.txt": "toolbox\nunused\n"}, "from hammer.head import hit\n")
    assert modules(found) == {"hammer/__init__.py", "nail.py"}


def test_a_package_that_a_declared_framework_brings_is_found_among_many(fetch, index):
    index.publish("fastapi", requires=["starlette<2", "pydantic"])
    index.publish("starlette", "1.5")
    index.publish("starlette", "2.0")
    declared = "fastapi\n" + "".join(f"other{number}\n" for number in range(20))
    found = fetch({"requirements.txt": declared}, "import starlette, hammer\n")
    assert modules(found) == {"starlette.py"}
    assert found.files["starlette.py"] == b"VERSION = '1.5'\n"
    assert found.missing.reasons == {"hammer": NOT_SEARCHED}


def test_an_extra_that_only_a_function_imports_comes_only_if_it_is_light(fetch, index):
    index.publish("widgets", requires=["a", "b", "c", "d"])
    index.publish("light")
    project = '[project]\noptional-dependencies.more = ["widgets", "light"]\n'
    found = fetch({"pyproject.toml": project}, "def show():\n    import widgets, light\n")
    assert modules(found) == {"light.py"}
    assert "it is optional" in found.missing.reasons["widgets"]
    assert "/simple/a/" not in index.requests


def test_what_the_base_does_not_declare_is_never_asked_for(fetch, index):
    index.publish("added")
    found = fetch({"shop.py": ""}, "import added\nimport shop\n")
    assert (found.files, found.missing.reasons, index.requests) == ({}, {"added": UNDECLARED}, [])


def test_only_pure_wheels_from_the_users_index_are_taken(fetch, index):
    index.publish("good", requires=[f"linked @ {index.url}/linked-1.0-py3-none-any.whl"])
    index.publish("linked")
    index.publish("native", tag="cp314-cp314-manylinux_2_17_x86_64")
    index.files["native-1.0.tar.gz"] = b"a build script"
    declared = {"requirements.txt": f"--extra-index-url {index.url}/theirs\ngood\nnative\n"}

    found = fetch(declared, "import good, native\n")

    assert modules(found) == {"good.py"}
    assert found.missing.reasons == {
        "native": "native was not fetched: the index has no pure-Python wheel of it",
        "linked": "linked was not fetched: good names it by a URL",
    }
    assert set(index.requests) == {"/simple/good/", "/simple/native/", "/good-1.0-py3-none-any.whl"}
    index.requests.clear()
    assert fetch(declared, "import good, native\n") == found
    assert index.requests == []


def test_wheels_that_escape_or_explode_are_refused(fetch, index):
    index.publish("escape", files={"escape.py": "", "../outside.py": ""})
    index.publish("bomb", files={"bomb.py": " " * (65 << 20)})
    found = fetch({"requirements.txt": "escape\nbomb\n"}, "import escape, bomb\n")
    assert found.files == {}
    assert "unsafe path" in found.missing.reasons["escape"]
    assert "more than 64 MB" in found.missing.reasons["bomb"]


@pytest.mark.parametrize(
    ("status", "answer", "transient"),
    [(403, REFUSED, False), (401, REFUSED, False), (502, UNREACHABLE, True)],
)
def test_a_failing_index_is_an_error_and_is_asked_again(fetch, index, status, answer, transient):
    index.publish("kit")
    index.status = status
    missing = fetch({"requirements.txt": "kit\n"}, "import kit\n").missing
    assert missing.failures == {"kit": FetchFailure(f"kit was not fetched: {answer}", transient)}
    index.status = 200
    assert modules(fetch({}, "import kit\n")) == {"kit.py"}


def test_a_module_that_an_unfetched_wheel_may_hold_does_not_read_as_undeclared(fetch, index):
    missing = fetch({"requirements.txt": "toolbox\n"}, "import hammer\n", seconds=0).missing
    assert missing.failures == {"hammer": FetchFailure(f"toolbox was not fetched: {OUT_OF_TIME}", True)}


def test_pips_own_offline_setting_is_no_error_and_is_not_cached(fetch, index, monkeypatch):
    index.publish("kit")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    missing = fetch({"requirements.txt": "kit\n"}, "import kit\n").missing
    assert (missing.reasons, missing.failures) == ({"kit": f"kit was not fetched: {OFFLINE}"}, {})
    monkeypatch.delenv("PIP_NO_INDEX")
    assert modules(fetch({}, "import kit\n")) == {"kit.py"}


def test_a_new_lower_bound_asks_the_index_only_if_the_cached_wheel_is_below_it(fetch, index):
    index.publish("kit", "2.0")
    fetch({"requirements.txt": "kit>=1\n"}, "import kit\n")
    index.publish("kit", "3.0")
    assert b"2.0" in fetch({"requirements.txt": "kit>=2\n"}, "import kit\n").files["kit.py"]
    assert b"3.0" in fetch({"requirements.txt": "kit>=3\n"}, "import kit\n").files["kit.py"]
