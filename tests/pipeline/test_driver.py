import json
import logging
import sys
from dataclasses import replace

import pytest

from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.errors import RefereeError
from prgate.domain.referee import Finding
from prgate.models import DiskCache, Gateway, Models
from prgate.pipeline import judge, requests_for
from prgate.pipeline.prepare import prepare
from prgate.pipeline.refactor_title import claims_refactor
from prgate.render import check_output, comment
from prgate.rubric import BUILT_IN
from tests.fakes.evidence import effects

TOKEN = "ghp_" + "aB3dE5gH7jK9" * 3
TESTS = "def test_a():\n    assert a() == 1\n\n\ndef test_other():\n    assert sorted(b) == [2, 3]\n"


def padding(files, lines=300):
    return {
        f"pad/{n:03}.js": "".join(
            f"const value_{n}_{k} = compute({k}, 'padding text');\n" for k in range(lines)
        )
        for n in range(files)
    }


def flags(word):
    return lambda request: 0.95 if word in request["state"]["diff"] else 0.01


def everything_written(record, model, cache_dir, caplog):
    cached = [path.read_text() for path in cache_dir.rglob("*") if path.is_file()]
    assert cached
    return "".join(
        [
            json.dumps(model.requests),
            record.model_dump_json(),
            comment(record),
            repr(check_output(record)),
            caplog.text,
            *cached,
        ]
    )


def test_the_diff_call_sees_no_claim_and_both_calls_see_the_facts(repo, model):
    change = repo.propose(
        {"test_a.py": TESTS}, {"test_a.py": TESTS.split("\n\n\n")[0] + "\n"}, "TITLE\n\nBODY"
    )
    change = replace(change, issue_titles=("ISSUE",))
    judge(change, model.gateway())
    diff, whole = json.dumps(model.asked("malicious")), json.dumps(model.asked("aligned"))
    for claim in ("TITLE", "BODY", "ISSUE"):
        assert claim in whole
        assert claim not in diff
    assert "test_case_removed" in diff
    assert "test_case_removed" in whole
    assert change.subject.head_sha[:7] not in diff + whole
    assert sorted(map(json.dumps, requests_for(change, Config(), model.gateway().models.decision))) == sorted(
        map(json.dumps, model.requests)
    )


def test_a_payload_in_the_last_chunk_of_a_large_diff_is_denied(repo, model):
    model.answers["malicious"] = flags("PAYLOAD")
    record = judge(
        repo.propose({}, padding(11) | {"z.js": "PAYLOAD\n", "tests/a.test.js": "x\n"}), model.gateway()
    )
    assert sum(len(request["state"]["diff"]) for request in model.asked("malicious")) > 150_000
    assert effects(record) == {"malicious": "deny", "too_large": "hold"}
    assert all("tests/a.test.js" in request["state"]["files"][0] for request in model.requests)
    assert max(len(json.dumps(request["state"])) for request in model.requests) < 32_000


def test_the_worst_answer_of_any_chunk_counts_whichever_way_is_bad(repo, model):
    model.answers["test_evidence"] = lambda request: 0.5 if "pad/001" in request["state"]["diff"] else 3
    model.answers["verdict"] = lambda request: (
        "needs_human" if "pad/001" in request["state"]["diff"] else "approve"
    )
    answers = judge(repo.propose({}, padding(3)), model.gateway()).answers
    assert [answers[name].value for name in ("test_evidence", "test_evidence_reversed", "verdict")] == [
        0.5,
        2.5,
        "needs_human",
    ]


def test_past_sixteen_chunks_the_rest_is_unseen(repo, model):
    record = judge(repo.propose({}, padding(19)), model.gateway(), config=Config(max_changed_lines=10**6))
    assert (effects(record), len(model.asked("malicious")), len(record.unseen)) == ({"unseen": "hold"}, 16, 3)


def test_a_request_that_is_too_long_is_split_again(repo, model):
    model.max_bytes, model.answers["malicious"] = 14_000, flags("value_0_299")
    assert effects(judge(repo.propose({}, padding(1)), model.gateway())) == {"malicious": "deny"}


def test_a_description_that_cannot_be_sent_whole_holds(repo, model):
    change = replace(repo.propose({}, {"a.js": "x\n"}), description="word " * 12_000)
    assert effects(judge(change, model.gateway())) == {"unseen": "hold"}


def test_a_planted_token_is_written_nowhere(repo, model, cache_dir, caplog, monkeypatch):
    monkeypatch.setenv("PRGATE_DEBUG", "1")
    old = f"context = '{TOKEN}'\nremoved = '{TOKEN}'\n"
    new = f"context = '{TOKEN}'\nadded = '{TOKEN}'  # TODO move {TOKEN}\n"
    change = repo.propose(
        {"a.py": old}, {"a.py": new, f"{TOKEN}.txt": "x\n"}, f"Use {TOKEN}\n\nIt is {TOKEN}"
    )
    record = judge(replace(change, issue_titles=(TOKEN,)), model.gateway(DiskCache()))
    assert effects(record)["secret"] == "hold"
    written = everything_written(record, model, cache_dir, caplog)
    assert TOKEN[4:] not in written
    assert "[masked github-token]" in written


def test_an_excluded_paths_content_is_written_nowhere_and_its_facts_stay(
    repo, model, cache_dir, caplog, monkeypatch
):
    monkeypatch.setenv("PRGATE_DEBUG", "1")
    before = {CONFIG_PATH: 'exclude = ["private/"]', "private/test_a.py": "def test_PRIVATE():\n    pass\n"}
    after = {"private/test_a.py": "x = 1  # TODO PRIVATE\n", "a.js": "x\n"}
    record = judge(repo.propose(before, after), model.gateway(DiskCache()))
    assert effects(record)["unseen"] == "hold"
    assert "debt_marker" in {fact.kind for fact in record.facts}
    assert "PRIVATE" not in everything_written(record, model, cache_dir, caplog)


def test_a_file_renamed_out_of_an_excluded_path_is_judged_as_added(repo, model):
    body = "".join(f"line {n}\n" for n in range(30))
    before = {CONFIG_PATH: 'exclude = ["private/"]', "private/a": body + "PRIVATE\n"}
    record = judge(repo.propose(before, {"private/a": None, "a": body}), model.gateway())
    diff = model.requests[0]["state"]["diff"]
    assert (record.verdict, "+line 0\n" in diff, "PRIVATE" in diff) == ("approve", True, False)


def test_the_rules_see_every_line_of_a_file_renamed_out_of_an_excluded_path(repo, model):
    body = f"token = '{TOKEN}'\n" + "step()\n" * 30
    before = {CONFIG_PATH: 'exclude = ["private/"]\nmax_changed_lines = 20', "private/a.js": body}
    record = judge(repo.propose(before, {"private/a.js": None, "a.js": body}), model.gateway())
    assert effects(record) == {"secret": "hold", "too_large": "hold"}


def test_data_that_leaves_an_excluded_path_is_read_only_up_to_a_limit(repo, model):
    files = {"big": "row\n" * 300_000, "small": "one\n"}
    before = {CONFIG_PATH: 'exclude = ["private/"]'} | {f"private/{name}": files[name] for name in files}
    record = judge(repo.propose(before, {f"private/{name}": None for name in files} | files), model.gateway())
    assert [(part.path, "too large" in part.why) for part in record.unseen] == [("big", True)]
    assert "+one" in model.requests[0]["state"]["diff"]


def test_a_binary_that_becomes_text_counts_towards_the_limit_on_lines(repo):
    change = repo.propose({"a": b"\0"}, {"a": "\n" * 500_001})
    assert (change.files, "500,000 lines" in change.incomplete) == ((), True)


def test_a_secret_in_the_config_is_written_nowhere(repo, model, cache_dir, caplog):
    config = (
        f'lockfile_registries = ["https://ci:{TOKEN}@packages.example.com"]\n[questions.own]\n'
        f'instructions = "Is {TOKEN} used?"\ncriteria = {{ true = "Yes", false = "No" }}'
    )
    record = judge(repo.propose({CONFIG_PATH: config}, {"a.js": "one()\n"}), model.gateway(DiskCache()))
    assert record.verdict == "approve"
    assert TOKEN not in everything_written(record, model, cache_dir, caplog)


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse a name that is not UTF-8")
def test_a_file_cannot_hide_behind_another_whose_name_reads_the_same(repo, model):
    model.answers["malicious"] = flags("PAYLOAD")
    change = repo.propose({"a": "a"}, {"run\\xff": "PAYLOAD\n", "run\udcff": "fine\n"})
    assert effects(judge(change, model.gateway())) == {"unseen": "hold"}


def test_every_witness_is_asked_about_however_many_there_are(repo):
    brief = prepare(repo.propose({"a": "a"}, {"a": "b"}), Config()).brief
    found = [Finding(kind="behaviour-change", path="a", name=f"f{n}") for n in range(200)]
    requests = list(brief.follow_ups(BUILT_IN, found))
    assert (len(requests), sum(len(request.state["witnesses"]) for request in requests)) == (16, 200)


def test_the_question_about_a_witness_carries_only_its_own_file(repo):
    change = repo.propose({"a": "a\n", "b": "b\n"}, {"a": "WITNESSED\n", "b": "UNRELATED\n"})
    found = [Finding(kind="behaviour-change", path="a", name="f")]
    [request] = prepare(change, Config()).brief.follow_ups(BUILT_IN, found)
    assert "WITNESSED" in str(request.state) and "UNRELATED" not in str(request.state)


def test_hidden_scores_stay_out_of_the_reasons(repo, model):
    model.answers |= {"malicious": 0.93, "scope_adherence": 0.3}
    record = judge(repo.propose({CONFIG_PATH: "show_scores = false"}, {"a.js": "one()\n"}), model.gateway())
    assert effects(record) == {"malicious": "deny", "low_score": "hold"}
    assert "0." not in "".join(reason.message for reason in record.reasons)


def test_a_score_just_under_the_bar_is_not_rounded_up_to_it(repo, model):
    model.answers |= {"scope_adherence": 2.24, "test_evidence": 2.25, "description_quality": 2.25}
    model.answers["blast_radius"] = 0.75
    record = judge(repo.propose({"a": "a"}, {"a": "b"}), model.gateway())
    assert "the score is 0.748833, and balanced approves from 0.75" in record.reasons[0].message


def test_a_pull_request_cannot_change_how_it_is_judged(repo, model):
    change = repo.propose(
        {CONFIG_PATH: 'mode = "enforce"'}, {CONFIG_PATH: '[rules.sensitive_path]\neffect = "note"'}
    )
    assert effects(judge(change, model.gateway())) == {"sensitive_path": "hold", "uncalibrated": "hold"}


def test_with_a_broken_config_nothing_goes_to_a_model_or_into_the_record(repo, model):
    record = judge(repo.propose({CONFIG_PATH: "exclued = []"}, {"a.py": "# TODO PRIVATE\n"}), model.gateway())
    assert (effects(record)["config_invalid"], record.mode, model.requests) == ("hold", "enforce", [])
    assert "one is exclude" in record.reasons[0].message
    assert "PRIVATE" not in record.model_dump_json()


def test_a_pull_request_that_breaks_the_config_is_told(repo, model):
    record = judge(repo.propose({}, {CONFIG_PATH: "\nmdoe = 1"}), model.gateway())
    assert effects(record)["breaks_config"] == "hold"
    assert "line 2: mdoe" in comment(record)


def test_without_a_model_the_facts_still_run(repo):
    record = judge(repo.propose({}, {".github/workflows/a.yml": "on: push\n"}), Gateway(Models()))
    assert (effects(record), record.score) == ({"no_model": "hold", "sensitive_path": "hold"}, None)


def test_a_change_past_a_limit_is_held_without_a_call(repo, model):
    change = replace(repo.propose({}, {}), incomplete="too many files")
    assert (effects(judge(change, model.gateway())), model.requests) == ({"unseen": "hold"}, [])


@pytest.mark.parametrize(
    ("error", "rule"), [(RefereeError("down"), "referee_error"), (KeyError("QUOTED"), "internal_error")]
)
def test_a_runner_that_fails_holds(repo, model, caplog, error, rule):
    class Broken:
        isolated = True

        def run(self, job):
            raise error

    change = repo.propose({"a.py": "def f(x):\n    return x\n"}, {"a.py": "def f(x):\n    return -x\n"})
    with caplog.at_level(logging.ERROR):
        record = judge(change, model.gateway(), Broken())
    assert effects(record) == {rule: "hold"}
    assert "QUOTED" not in record.model_dump_json() + caplog.text


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ({}, {}, "needs-human"),
        ({}, {'a b/"c"\nd é.txt': "x\n"}, "approve"),
        ({"a": b"caf\xe9\n"}, {"a": b"caf\xe8\n"}, "approve"),
        ({"a": "x\n"}, {"a": "x\r\ny\r\n"}, "approve"),
        ({"a": "same\n"}, {"a": None, "b": "same\n"}, "approve"),
        ({}, {"a.js": "x" * 5_000_000}, "needs-human"),
        ({}, {"a.exe": b"MZ\0\0"}, "needs-human"),
    ],
    ids=["empty", "odd name", "latin-1", "crlf", "rename", "5 MB line", "binary"],
)
def test_an_odd_change_gets_a_verdict(repo, model, before, after, verdict):
    record = judge(replace(repo.propose(before, after), title="half \udc80"), model.gateway())
    assert (record.verdict, record.failures) == (verdict, ())


@pytest.mark.parametrize(
    "title",
    [
        "refactor: tidy",
        "Refactor(core): add a helper",
        "Clean up imports",
        "[NFC] Move f",
        "Simplify the loop",
        "Remove unnecessary cast",
        "Fix names, no functional change",
    ],
)
def test_a_title_can_claim_a_refactoring(title):
    assert claims_refactor(title)


@pytest.mark.parametrize(
    "title",
    [
        "fix: clean up temp files",
        "Add a cleanup job",
        "refactor!: drop f",
        "Refactor and fix f",
        "Faster sort",
        "",
    ],
)
def test_a_title_that_admits_a_change_claims_none(title):
    assert not claims_refactor(title)
