from prgate.facts.lockfiles.moves import find_package_moves
from tests.fakes.snapshot import change_of


def lock(**versions):
    source = 'source = "registry+https://example.com/index"'
    return "".join(f'[[package]]\nname = "{n}"\nversion = "{v}"\n{source}\n' for n, v in versions.items())


def moves(before, after):
    found = find_package_moves(change_of(before, after))
    return [(move.name, move.before, move.after, move.kind, move.direct) for move in found]


def test_the_package_that_was_asked_for_comes_first_and_then_the_largest_moves():
    before = {
        "Cargo.toml": '[dependencies]\na = "1.2.3"\n',
        "Cargo.lock": lock(a="1.2.3", b="2.0.0", c="1.10.0", d="1.0.0", same="1.0.0"),
    }
    after = {
        "Cargo.toml": '[dependencies]\na = "1.2.4"\n',
        "Cargo.lock": lock(a="1.2.4", b="2.4.0", c="1.9.0", e="0.1.0", same="1.0.0"),
    }
    assert moves(before, after) == [
        ("a", "1.2.3", "1.2.4", "patch", True),
        ("c", "1.10.0", "1.9.0", "downgrade", False),
        ("e", "", "0.1.0", "added", False),
        ("b", "2.0.0", "2.4.0", "minor", False),
        ("d", "1.0.0", "", "removed", False),
    ]


def test_without_a_lockfile_the_manifest_names_the_packages_and_not_its_own_version():
    manifest = '{{\n"version": "{0}",\n"dependencies": {{\n"@a/b": "^{0}"\n}}\n}}\n'.format
    assert moves({"package.json": manifest("1.0.0")}, {"package.json": manifest("2.0.0")}) == [
        ("@a/b", "^1.0.0", "^2.0.0", "major", True)
    ]
    module = "go {0}\nrequire (\n\texample.com/a v{0} // indirect\n)\n".format
    assert moves({"go.mod": module("1.21.0")}, {"go.mod": module("1.22.0")}) == [
        ("example.com/a", "v1.21.0", "v1.22.0", "minor", True)
    ]


def test_a_version_is_paired_with_its_own_major_version():
    found = moves({"Cargo.lock": lock(a="2.3.1")}, {"Cargo.lock": lock(a="2.3.2") + lock(a="4.0.4")})
    assert found == [("a", "", "4.0.4", "added", False), ("a", "2.3.1", "2.3.2", "patch", False)]


def test_a_lockfile_that_does_not_parse_names_no_package():
    assert moves({"Cargo.lock": lock(a="1.0.0")}, {"Cargo.lock": "<<<"}) == []
