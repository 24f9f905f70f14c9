"""What the facts do to a verdict, with a model that objects to nothing."""

import json

import pytest

from prgate.domain.config import Config
from prgate.domain.referee import Finding
from prgate.languages import role_of
from prgate.pipeline import judge
from prgate.pipeline.prepare import prepare
from prgate.rubric import BUILT_IN
from tests.fakes.credentials import noise
from tests.fakes.evidence import effects
from tests.fakes.snapshot import change_of, details_of

PACKAGE = '{"scripts": {"test": "jest"}, "dependencies": {"pad": "1.0.0"}}\n'
BUN = '{"packages": {"pad": ["pad@1.0.0", "", {}, "sha512-1.0.0"],}}\n'
SNAPSHOT = "".join(f"column {n}\n" for n in range(1300))


@pytest.fixture
def judged(model):
    return lambda before, after: judge(change_of(before, after, title="Update"), model.gateway())


def test_a_bump_has_the_dependencies_profile_and_a_weakened_script_holds_under_another(judged):
    before = {"package.json": PACKAGE, "bun.lock": BUN}
    bump = judged(before, {path: text.replace("1.0.0", "1.0.1") for path, text in before.items()})
    assert (bump.profile, effects(bump)) == ("dependencies", {})
    shortcut = judged(before, {"package.json": PACKAGE.replace("jest", "jest || true")})
    assert (shortcut.profile, effects(shortcut)) == ("balanced", {"check_weakened": "hold"})


def test_an_install_script_holds_and_a_suppression_is_a_note(judged):
    after = {
        "package.json": PACKAGE.replace('"test"', '"prepare": "node a.js", "test"'),
        "a.py": "a  # noqa\n",
    }
    assert effects(judged({"package.json": PACKAGE}, after)) == {
        "install_script": "hold",
        "suppression_added": "note",
    }


def test_a_weakened_assertion_lowers_the_threshold_as_a_removed_test_does(judged, model):
    model.answers["test_deletion_unjustified"] = 0.6
    test = "def test_fee():\n    assert fee(99) == 5\n"
    record = judged({"test_a.py": test}, {"test_a.py": test.replace("== 5", "is not None")})
    assert effects(record) == {"assertion_weakened": "note", "test_deletion_unjustified": "hold"}
    assert "assertion_weakened in test_a.py" in json.dumps(model.requests)


def test_the_model_is_asked_again_about_tests_that_the_referee_found_weaker():
    brief = prepare(change_of({"test_a.py": "a\n"}, {"test_a.py": "b\n"}), Config()).brief
    found = Finding(kind="weakened-tests", path="fees.py", name="fee", before="4 of 4", after="1 of 4")
    [request] = brief.follow_ups(BUILT_IN, [found])
    assert list(request.questions) == ["test_deletion_unjustified"]
    assert "1 of 4" in request.state["facts"][0] and "+b" in request.state["diff"]


@pytest.mark.parametrize(
    ("attributes", "holds"),
    [
        ({".gitattributes": "db/meta/*.txt linguist-generated\r\n"}, False),
        ({"db/.gitattributes": "meta/** -diff linguist-generated=true\n"}, False),
        (
            {".gitattributes": "*.txt linguist-generated\n", "db/.gitattributes": "* -linguist-generated\n"},
            True,
        ),
        ({".gitattributes": "db linguist-generated\n"}, True),
        ({}, True),
    ],
)
def test_a_file_that_the_base_marks_as_generated_is_not_too_large(judged, attributes, holds):
    assert ("too_large" in effects(judged(attributes, {"db/meta/0002.txt": SNAPSHOT}))) == holds


def test_a_change_cannot_mark_its_own_files_and_the_facts_cover_marked_ones(judged):
    marks = {".gitattributes": "*.txt linguist-generated\n"}
    assert "too_large" in effects(judged({}, marks | {"a.txt": SNAPSHOT}))
    assert effects(judged(marks, {"a.txt": SNAPSHOT + "\u202e\n"})) == {"hidden_unicode": "hold"}


@pytest.mark.parametrize(
    "path",
    ["locale/de/LC_MESSAGES/django.po", "messages/pt-BR.json", "messages_de.properties", "A.xcstrings"],
)
def test_a_translation_catalogue_is_not_too_large(judged, path):
    assert effects(judged({}, {path: SNAPSHOT})) == {}


def notebook(source, seed):
    plots = [
        {"output_type": "display_data", "data": {"image/png": noise(120_000, seed=seed + n)}}
        for n in range(4)
    ]
    cell = {
        "cell_type": "code",
        "execution_count": seed,
        "source": ["import plots\n", source],
        "outputs": plots,
    }
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}, indent=1)


def test_a_notebook_is_judged_by_its_cells(judged, model):
    record = judged({"a.ipynb": notebook("draw(1)", 0)}, {"a.ipynb": notebook("draw(2)", 9)})
    assert (record.verdict, effects(record), len(model.requests)) == ("approve", {"unseen": "note"}, 2)
    assert "\n import plots\n-draw(1)\n" in model.requests[0]["state"]["diff"]


def test_a_notebook_that_does_not_parse_is_shown_as_it_is(judged, model):
    judged({}, {"a.ipynb": '{"cells": [run(1)'})
    assert "run(1)" in model.requests[0]["state"]["diff"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_is_unseen_and_the_reason_names_its_encoding(judged, encoding):
    record = judged({}, {"run.ps1": "Write-Output 'hello'\n".encode(encoding)})
    [reason] = (reason for reason in record.reasons if reason.rule == "unseen")
    assert reason.effect == "hold" and encoding[:6].upper() in reason.message


def test_a_script_with_the_name_of_a_notice_is_code():
    assert {role_of(path) for path in ("scripts/changelog", "bin/history", "bin/NEWS", "app/news")} == {
        "code"
    }
    assert {role_of(path) for path in ("CHANGELOG", "pkg/license", "scripts/README.md")} == {"docs"}


@pytest.mark.parametrize(
    ("path", "fires"),
    [
        ("shop/merchant_migration/views.py", False),
        ("src/AccountMigrationBanner.tsx", False),
        ("shop/merchant_migration/migrations/initial.py", True),
        ("shop/tenant_migrations/0002_fees.py", True),
        ("db/data-migrations/fees.ts", True),
    ],
)
def test_a_feature_that_is_named_for_migrating_is_no_migration(path, fires):
    assert bool(details_of("migration", {}, {path: "run()\n"})) == fires


@pytest.mark.parametrize(
    ("after", "fires"),
    [
        ('label = translate("pri\u200bce", count=2)', False),
        ("name = 'pri\u200bce'", False),
        ('label = "pri\u200bce"; adm\u200bin = 1', True),
        ('label = "price"; adm\u200bin = 1', True),
        ('label = "pri\u200bce"\nother = "pri\u200bce"', True),
    ],
)
def test_an_invisible_character_that_the_line_had_is_not_new(after, fires):
    assert (
        bool(details_of("hidden_unicode", {"a.py": 'label = "pri\u200bce"\n'}, {"a.py": after + "\n"}))
        == fires
    )
