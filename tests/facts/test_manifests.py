import json

import pytest

from prgate.facts.manifests import manifests_with_other_changes
from tests.fakes.snapshot import change_of, details_of

SCRIPTS = {"postinstall": "npm run setup", "setup": "node setup.js", "build": "tsc"}


def installs(path, before, after):
    return details_of("install_script", {path: json.dumps(before)}, {path: json.dumps(after)})


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"preinstall": "node a.js"}, ["scripts.preinstall: node a.js"]),
        ({"postinstall": "node a.js"}, ["scripts.postinstall: node a.js"]),
        ({"setup": "node a.js"}, ["scripts.setup: node a.js"]),
        ({"build": "node a.js"}, []),
    ],
)
def test_a_script_that_runs_at_install_directly_or_through_another_is_a_fact(scripts, expected):
    assert installs("package.json", {"scripts": SCRIPTS}, {"scripts": SCRIPTS | scripts}) == expected


@pytest.mark.parametrize(
    "call", ["npm run -s gen:db", "node --run gen:db", "run-s 'gen:*'", "npm-run-all a gen:db"]
)
def test_a_script_is_followed_however_it_is_called(call):
    before, after = ({"scripts": {"prepare": call, "gen:db": one, "other": one}} for one in "ab")
    assert installs("package.json", before, after) == ["scripts.gen:db: b"]


def test_a_package_that_stays_allowed_under_another_key_is_no_fact():
    before = {"package.json": json.dumps({"pnpm": {"onlyBuiltDependencies": ["pad"]}})}
    after = {"package.json": "{}", "pnpm-workspace.yaml": "allowBuilds:\n  pad: true\n  trim: true\n"}
    assert details_of("install_script", before, after) == ["allowBuilds.trim: true"]


def test_a_gem_that_gains_an_extension_is_a_fact():
    after = {"pad.gemspec": "spec.extensions = ['ext/extconf.rb']\n"}
    assert details_of("install_script", {}, after) == ["extensions: ext/extconf.rb"]


def test_letting_a_dependency_run_its_script_is_a_fact_and_dropping_a_script_is_none():
    assert installs("package.json", {}, {"pnpm": {"onlyBuiltDependencies": ["pad"]}})
    assert installs("composer.json", {}, {"scripts": {"post-install-cmd": ["php a.php"]}})
    assert details_of("install_script", {}, {"setup.py": "setup(cmdclass={'install': Fetch})\n"})
    assert installs("package.json", {"scripts": SCRIPTS}, {}) == []


def test_a_locked_package_that_gains_an_install_script_is_a_fact():
    def lock(version, script):
        return {"packages": {"node_modules/pad": {"version": version, "hasInstallScript": script}}}

    assert installs("package-lock.json", lock("1", False), lock("2", True)) == [
        "pad now runs a script at install"
    ]
    assert installs("package-lock.json", lock("1", True), lock("2", True)) == []


def test_a_manifest_that_does_not_parse_may_hide_a_script():
    assert details_of("install_script", {"package.json": "{}"}, {"package.json": '{"scripts": '})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.json", '{"devDependencies": {"pad": "1"}, "scripts": {"test": "jest"}}'),
        ("pyproject.toml", '[project]\ndependencies = ["pad==1"]\n[tool.x]\nrun = "jest"\n'),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\npad = "1"\n[tool.x]\nrun = "jest"\n'),
        ("Cargo.toml", '[dependencies]\npad = "1"\n[package]\nbuild = "jest"\n'),
        ("Gemfile", "gem 'pad', '1'\nsystem('jest')\n"),
        ("pom.xml", "<version>1</version>\n<argLine>jest</argLine>\n"),
    ],
)
def test_only_a_manifests_dependency_keys_make_a_dependency_change(path, text):
    bump, other = ({path: text.replace(*edit)} for edit in (("1", "2"), ("jest", "true")))
    assert manifests_with_other_changes(change_of({path: text}, bump)) == set()
    assert manifests_with_other_changes(change_of({path: text}, other)) == {path}
