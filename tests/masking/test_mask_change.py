import pytest

from prgate.facts import find_facts
from prgate.masking import mask_change
from tests.fakes.credentials import armoured, github_token, key_lines, noise
from tests.fakes.snapshot import change_of


def text_of(lines):
    return "".join(f"{line}\n" for line in lines)


def secrets(change):
    return [(fact.path, fact.line, fact.detail) for fact in find_facts(change) if fact.kind == "secret"]


def test_removed_and_context_lines_are_masked_but_only_an_added_secret_is_a_fact():
    kept, old, new, said = map(github_token, range(4))
    change = change_of(
        {"a.py": f"kept = '{kept}'\nold = '{old}'\n"},
        {"a.py": f"kept = '{kept}'\nnew = '{new}'\n"},
        title=f"Use {said}",
        description=f"It is\n{said}",
    )
    masked = mask_change(change)
    assert masked.files[0].hunks[0].lines == tuple(
        f"{start} = '[masked github-token]'" for start in (" kept", "-old", "+new")
    )
    assert (masked.title, masked.description) == ("Use [masked github-token]", "It is\n[masked github-token]")
    assert secrets(change) == [("a.py", 2, "github-token")]


def test_a_new_key_is_one_fact_and_costs_no_read():
    change = change_of({}, {"id_rsa": text_of(armoured(key_lines()))})
    assert secrets(change) == [("id_rsa", 2, "private-key")]
    assert change.head.batches == []


@pytest.mark.parametrize("at", [1, 5, 12, 24, 25])
@pytest.mark.parametrize("indent", ["", "    "])
def test_a_hunk_in_the_middle_of_a_key_shows_none_of_it(repo, at, indent):
    old = [indent + line for line in armoured(key_lines())]
    new = [*old[:at], indent + noise(64), *old[at + 1 :]]
    change = repo.propose({"key.yml": text_of(old)}, {"key.yml": text_of(new)})
    masked = mask_change(change).files
    assert not [line for line in {*old[1:-1], new[at]} if line.strip() in repr(masked)]
    assert len(masked[0].hunks[0].lines) == len(change.files[0].hunks[0].lines)
    assert secrets(change) == [("key.yml", at + 1, "private-key")]


@pytest.mark.parametrize("distance", range(4))
def test_a_change_just_after_a_key_shows_none_of_it(repo, distance):
    key = armoured(key_lines(1156))
    start = text_of([*key, *[""] * distance])
    change = repo.propose({"a.txt": start + "1\n"}, {"a.txt": start + "2\n"})
    assert not [line for line in key[1:-1] if line in repr(mask_change(change).files)]
    assert secrets(change) == []


def test_the_middle_of_a_certificate_is_masked_only_if_its_file_cannot_be_read():
    old = armoured(key_lines(), "CERTIFICATE")
    versions = {"ca.pem": text_of(old)}, {"ca.pem": text_of([*old[:12], noise(64), *old[13:]])}
    readable, unreadable = change_of(*versions), change_of(*versions, unreadable=["ca.pem"])
    assert mask_change(readable).files == readable.files
    assert secrets(readable) == []
    assert old[11] not in repr(mask_change(unreadable).files)
    assert secrets(unreadable) == [("ca.pem", 13, "private-key")]


@pytest.mark.parametrize("padding", [1, 50])
def test_a_token_in_the_heading_of_a_hunk_is_masked_even_if_git_cut_it_short(repo, padding):
    token = github_token()
    start = f"{'T' * padding} = '{token}'\n" + "\n" * 9
    change = repo.propose({"a.py": start + "1\n"}, {"a.py": start + "2\n"})
    assert token[:20] in change.files[0].hunks[0].section
    assert token[4:12] not in repr(mask_change(change).files)


def test_no_detail_of_a_fact_holds_a_secret():
    token, password = github_token(), noise(12)
    change = change_of(
        {"a.test.js": f"it('takes {token}', () => {{ run() }})\n", "requirements.txt": "six\n"},
        {
            "a.test.js": "\n",
            "requirements.txt": f"-i https://me:{password}@example.com/{token}/simple\nsix\n",
        },
    )
    facts = find_facts(change)
    assert {fact.kind for fact in facts} == {"secret", "test_case_removed", "foreign_registry"}
    assert token not in repr(facts)
    assert password not in repr(facts)
