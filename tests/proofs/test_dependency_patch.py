import json
from hashlib import sha256

import pytest

from prgate.git import Clone
from prgate.github import read_change
from tests.fakes.proofs import proven

BOT = "dependabot[bot]"


def digest(text):
    return sha256(text.encode()).hexdigest()


def npm(wanted="^1.2.3", manifest=(), entry=(), host="npm.example.com", **versions):
    """A project that depends on `a`, which depends on `b`. `entry` is added to that of `a`."""
    root = {"name": "shop", "version": "1.0.0", "dependencies": {"a": wanted}}
    packages = {"": root}
    for name, version in ({"a": "1.2.3", "b": "2.0.0"} | versions).items():
        packages[f"node_modules/{name}"] = {
            "version": version,
            "resolved": f"https://{host}/{name}/-/{name}-{version}.tgz",
            "integrity": f"sha512-{digest(name + version)}==",
        } | dict(entry if name == "a" else ())
    lock = {"name": "shop", "lockfileVersion": 3, "packages": packages}
    return {
        "package.json": json.dumps(root | dict(manifest), indent=2),
        "package-lock.json": json.dumps(lock, indent=2),
    }


def uv(version, wheel="a", extra=""):
    url = f"https://files.example.com/packages/{digest(version)[:2]}/00/{digest(version)}/{wheel}-{version}-py3-none-any.whl"
    lock = (
        f'version = 1\n\n[[package]]\nname = "a"\nversion = "{version}"\nsource = '
        f'{{ registry = "https://example.com/simple" }}\n'
    )
    lock += f'wheels = [\n    {{ url = "{url}", hash = "sha256:{digest(url)}", size = {len(url)} }},\n]\n'
    return {"uv.lock": lock, "pyproject.toml": f'[project]\ndependencies = ["a>={version}"]\n{extra}'}


def go(version, language="1.22.1"):
    sums = "".join(
        f"example.com/a {version}{part} h1:{digest(version + part)}=\n" for part in ("", "/go.mod")
    )
    return {
        "go.sum": sums,
        "go.mod": f"module shop\n\ngo {language}\n\nrequire (\n\texample.com/a {version}\n)\n",
    }


def cargo(version):
    lock = f'[[package]]\nname = "a"\nversion = "{version}"\nsource = "registry+https://example.com/index"\n'
    manifest = f'[dependencies]\na = {{ version = "{version}" }}\n'
    return {"Cargo.lock": f'{lock}checksum = "{digest(version)[:8]}"\n', "Cargo.toml": manifest}


def bundler(version, ruby="3.3.1"):
    gems = f"GEM\n  remote: https://gems.example.com/\n  specs:\n    a ({version})\n"
    return {"Gemfile.lock": f"{gems}\nDEPENDENCIES\n  a\n\nRUBY VERSION\n   ruby {ruby}p0\n"}


def within(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def kinds(before, after, author=BOT):
    changed = {path: text for path, text in after.items() if before.get(path) != text}
    found = proven(before, changed, author)
    assert not found or found.keys() == changed.keys()
    return set(found.values())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (npm(), npm("^1.2.4", a="1.2.4")),
        (npm(), npm(a="1.2.10", b="2.0.1")),
        (uv("1.2.3"), uv("1.2.4")),
        (go("v1.2.3"), go("v1.2.4")),
        (bundler("7.1.1"), bundler("7.1.1.1")),
        (within("web", npm()), within("web", npm("^1.2.4", a="1.2.4"))),
        (cargo("0.2.3"), cargo("0.2.4")),
        ({"requirements.txt": "a==1.2\nb==2.0.0\n"}, {"requirements.txt": "a==1.2.1\nb==2.0.0\n"}),
    ],
)
def test_patch_versions_are_proven_for_a_named_bot_only(before, after):
    assert kinds(before, after) == {"dependency-patch"}
    assert kinds(before, after, "someone") == kinds(before, after, None) == set()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        *((npm(), npm(a=version)) for version in ("1.3.0", "2.2.3", "1.2.2", "1.2.4-rc.1")),
        (npm(a="0.0.1"), npm(a="0.0.2")),
        (npm(), npm(a="1.2.4", b="2.4.0")),
        (npm(), npm(a="1.2.4", c="1.0.0")),
        (npm(), npm(a="1.2.4", host="other.example.com")),
        (npm(), npm(a="1.2.4", entry={"hasInstallScript": True})),
        (npm(entry={"hasInstallScript": True}), npm(a="1.2.4", entry={"hasInstallScript": True})),
        (npm(), npm(a="1.2.4", entry={"bin": {"node": "a.js"}})),
        (npm(), npm(b="2.0.1", entry={"integrity": f"sha512-{digest('')}=="})),
        (npm(), npm(a="1.2.4", manifest={"scripts": {"postinstall": "a"}})),
        (npm(), npm(a="1.2.4", manifest={"version": "1.0.1"})),
        (npm(), npm("*", a="1.2.4")),
        (npm(), npm() | {"package.json": npm("^1.2.4")["package.json"]}),
        (npm(), npm("^1.2.9", a="1.2.4")),
        (npm(), npm(a="1.2.4", entry={"resolved": "https://npm.example.com/a/-/a-1.2.9.tgz"})),
        (npm(entry={"dependencies": {"b": "2.0.1"}}), npm(a="1.2.4", entry={"dependencies": {"b": "2.0.0"}})),
        (
            within("web", npm()) | npm(),
            within("web", npm(a="1.2.4")) | {"package.json": npm("^1.2.4")["package.json"]},
        ),
        (bundler("7.1.1"), bundler("7.1.2", ruby="3.3.2")),
        (uv("1.2.3"), uv("1.2.4", wheel="other")),
        (uv("1.2.3", extra='requires-python = ">=3.9.1"'), uv("1.2.4", extra='requires-python = ">=3.9.2"')),
        (go("v1.2.3"), go("v1.2.4", "1.22.2")),
        ({"requirements.txt": "a>=1.2.3\n"}, {"requirements.txt": "a>=1.2.4\n"}),
        ({"requirements.txt": "a==1.2.3\n"}, {"requirements.txt": "a==1.2.4\n-r other.txt\n"}),
    ],
)
def test_anything_more_than_a_patch_proves_none_of_the_files(before, after):
    assert kinds(before, after) == set()


def test_on_github_the_bot_must_have_opened_the_pull_request_and_written_every_commit(github):
    pull = github.repo(files=npm()).open_pull(npm("^1.2.4", a="1.2.4"), author=BOT)
    repo = github.client().repo("octo/shop")
    assert read_change(repo, pull.number).author == BOT
    pull.push(npm("^1.2.5", a="1.2.5"), by="author")
    assert read_change(repo, pull.number).author is None


def test_in_a_clone_the_bot_must_have_written_every_commit(repo):
    assert repo.propose(npm(), npm(a="1.2.4")).author == "author"
    repo.git("commit", "--amend", "--no-edit", f"--author={BOT} <bot@example.com>")
    assert Clone(repo.path).change("main", "topic").author == BOT
    repo.commit(npm(a="1.2.5"))
    assert Clone(repo.path).change("main", "topic").author is None
