import pytest

FUNCTIONS = 12


def source(number, limit="<", extra=""):
    return f"def allowed_{number}(count):\n{extra}    return count {limit} {100 + number}\n"


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """Five fixes, six commits that are none, and a year of quiet after them. `shas` is by subject."""
    from tests.fakes.repository import Repository

    repo = Repository(tmp_path_factory.mktemp("history") / "shop")
    repo.shas = {}

    def commit(subject, files, month=2):
        day = len(repo.shas) + 1
        repo.shas[subject] = repo.commit(files, subject, date=f"2020-{month:02}-{day:02}T12:00:00Z")

    commit("Start", {"shop/__init__.py": "", **{f"shop/m{n}.py": source(n) for n in range(FUNCTIONS)}}, 1)
    for n in range(5):
        fixed = source(n, "<=", f"    # The limit itself is allowed, see #{n + 40}\n")
        commit(
            f"Fix the limit of m{n} (#{n + 40})", {f"shop/m{n}.py": fixed, f"tests/test_m{n}.py": "x = 1\n"}
        )
    for n in range(5, 10):
        renamed = source(n).replace("return count < ", "return not count >= ")
        commit(f"Refactor m{n}", {f"shop/m{n}.py": renamed, "README.md": str(n)})
    commit("Add a floor to m10", {"shop/m10.py": source(10, ">")})
    commit("Fix typo in the limit of m10", {"shop/m10.py": source(10, ">=")}, 5)
    commit("Fix the limit of m11 for callers", {"shop/m11.py": source(11).replace("(count)", "(count: int)")})
    commit("Fix the release script's count", {"make_release.py": "x = 1\n"})
    repo.commit({"README.md": "Later"}, "Later", date="2021-06-01T12:00:00Z")
    return repo


@pytest.fixture(scope="session")
def built_cases(history):
    from prgate.bench.history import History
    from prgate.bench.mine_cases import build_cases
    from prgate.git import Clone

    return build_cases([History(Clone(history.path))], 100)


@pytest.fixture
def cases_file(built_cases, history, tmp_path, monkeypatch):
    from prgate.bench.cases import write_rows
    from prgate.bench.clones import remember
    from prgate.git import Clone

    monkeypatch.chdir(tmp_path)
    remember(Clone(history.path))
    write_rows(tmp_path / "cases.jsonl", built_cases)
    return tmp_path / "cases.jsonl"
