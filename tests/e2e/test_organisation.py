import pytest

pytestmark = pytest.mark.e2e

ORG = "prgate-org.toml"
ENFORCE = 'mode = "enforce"\nallow_uncalibrated = true\n'
STRICT = ENFORCE + 'sensitive_paths = ["prices.txt"]\nlocked = ["mode", "sensitive_paths"]\n'
LAX = 'mode = "shadow"\nsensitive_paths = ["!prices.txt"]\nrules.sensitive_path.ignore_paths = ["*"]\n'


def test_one_change_to_the_organisations_file_changes_two_verdicts_and_a_lock_withstands_a_config(stack):
    # An owner of its own, since the stack remembers that an owner has had a file.
    github = stack.github
    home = github.repo("acme/.github", {ORG: ENFORCE, "README.md": "# Acme\n"}, private=True)
    plain = github.repo("acme/plain", {"prices.txt": "1\n"})
    lax = github.repo("acme/lax", {"prices.txt": "1\n", ".github/prgate.toml": LAX})
    pulls = [repo.open_pull({"prices.txt": "2\n"}, "Raise the price") for repo in (plain, lax)]

    def checks():
        stack.deliver()
        return [pull.repo.check(pull.head).conclusion for pull in pulls]

    assert checks() == ["success", "success"]

    home.push({ORG: STRICT})
    assert checks() == ["action_required", "action_required"]
    assert ["sensitive_path" in pull.comments[0].body for pull in pulls] == [True, True]
    assert "locks mode, sensitive_paths" in stack.prgate("doctor", "--repo", plain.name)[1]

    # With no event, the sweeper finds that the file is gone.
    home.push({ORG: None}), github.take_events()
    stack.sweep(), stack.settle()
    assert checks() == ["success", "success"]
