import pytest

from prgate.git import Clone
from prgate.referee.python.dependencies.declarations import Purpose, read_declarations


@pytest.fixture
def read(repo):
    return lambda files: read_declarations(Clone(repo.path).tree(repo.commit(files)))


def listed(declarations):
    return {str(each.requirement): each.purpose for each in declarations.requirements}


def test_pyproject_gives_dependencies_extras_and_groups(read):
    found = read(
        {
            "pyproject.toml": """
[project]
name = "Shop"
dependencies = ["Left_Pad>=1", 7]
optional-dependencies = { tests = ["freeze", "shop[fast]"], docs = ["pages"], fast = ["turbo"] }
[dependency-groups]
dev = ["tool", { include-group = "testing" }]
testing = ["faker"]
"""
        }
    )
    assert listed(found) == {
        "left-pad>=1": Purpose.RUNTIME,
        "freeze": Purpose.TEST,
        "faker": Purpose.TEST,
        "turbo": Purpose.OPTIONAL,
        "tool": Purpose.OPTIONAL,
        "pages": Purpose.TOOLING,
    }
    assert found.projects == {"shop"}


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        ('"^1.2.3"', "a<2,>=1.2.3"),
        ('"^0.2.3"', "a<0.3,>=0.2.3"),
        ('"^0.0"', "a<0.1,>=0.0"),
        ('"~1.2.3"', "a<1.3,>=1.2.3"),
        ('"1.2.*"', "a==1.2.*"),
        ('"*"', "a"),
        ('"^1 || ^2"', "a<3,>=2"),
        ('{ version = ">= 1, < 3", extras = ["x"] }', "a[x]<3,>=1"),
        ('[{ version = "1", python = "<3.9" }]', 'a==1; python_full_version < "3.9"'),
    ],
)
def test_poetry_constraints_become_standard_ones(read, poetry, standard):
    found = read({"pyproject.toml": f'[tool.poetry.dependencies]\npython = "^3.9"\na = {poetry}\n'})
    assert list(listed(found)) == [standard]


def test_setup_cfg_is_read_with_the_files_that_it_names(read):
    text = "[options]\ninstall_requires =\n  a>=1  # why\n  b\n[options.extras_require]\n"
    found = read({"setup.cfg": text + "test = c; d\nmore = file: more.txt\n", "more.txt": "e\n"})
    assert set(listed(found)) == {"a>=1", "b", "c", "d", "e"}


def test_setup_py_gives_its_literals_and_is_not_run(read, tmp_path):
    found = read(
        {
            "setup.py": f"""
open({str(tmp_path / "ran")!r}, "w")
BASE = ["a>=1"]
BASE.append("b")
EXTRAS = {{"tests": ["c"], ":python_version<'3'": ["old"]}}
EXTRAS["docs"] = ["d"]
LOOP = LOOP + ["e"]
setup(name="shop", install_requires=BASE + computed(), extras_require=EXTRAS, tests_require=LOOP)
"""
        }
    )
    assert listed(found) == {
        "a>=1": Purpose.RUNTIME,
        "b": Purpose.RUNTIME,
        'old; python_version < "3"': Purpose.RUNTIME,
        "c": Purpose.TEST,
        "e": Purpose.TEST,
        "d": Purpose.TOOLING,
    }
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_requirements_files_read_the_same_however_they_were_saved(read, encoding):
    text = "a==1 \\\r\n  --hash=sha256:00\r\n-r deps/more.txt\r\n-r ../outside.txt\r\n# b\r\n"
    found = read({"requirements.txt": text.encode(encoding), "deps/more.txt": "c\n-r ../requirements.txt\n"})
    assert set(listed(found)) == {"a==1", "c"}


def test_no_url_path_or_option_survives(read):
    found = read(
        {
            "requirements.txt": "--index-url https://example.com/simple\n-f ./wheels\n-e .\n./local\n"
            "a @ https://example.com/a.whl\na>=1\ngit+https://example.com/b#egg=b\nc.tar.gz\n"
            "d===../d.tar.gz\nkept\n",
            "pyproject.toml": '[project]\ndependencies = ["e"]\n[tool.uv.sources]\ne = { index = "ours" }\n'
            '[tool.poetry.dependencies]\nf = { git = "https://example.com/f" }\n',
        }
    )
    assert list(listed(found)) == ["kept"]
    assert found.elsewhere == {"a", "b", "e", "f"}


def test_a_monorepo_does_not_ask_for_its_own_packages(read):
    found = read(
        {
            "libs/core/pyproject.toml": '[project]\nname = "core"\ndependencies = ["a"]\n',
            "apps/web/pyproject.toml": '[project]\nname = "web"\ndependencies = ["core", "b"]\n',
        }
    )
    assert set(listed(found)) == {"a", "b"}


def test_a_broken_file_is_a_note_and_costs_the_others_nothing(read):
    broken = {
        "pyproject.toml": "[",
        "setup.py": "print 'x'",
        "setup.cfg": "x",
        "a/pyproject.toml": "tool = 1",
    }
    found = read({**broken, "requirements.txt": "a\n" + "(" * 900 + "\n" + " " * 500_000 + "!"})
    assert list(listed(found)) == ["a"]
    assert [note.split()[0] for note in found.notes] == ["pyproject.toml", "setup.cfg", "setup.py"]


def test_a_module_named_setup_inside_a_package_declares_nothing(read):
    found = read(
        {"shop/__init__.py": "", "shop/setup.py": "def (", "setup.py": "setup(install_requires=['a'])"}
    )
    assert (listed(found), found.notes) == ({"a": Purpose.RUNTIME}, ())
