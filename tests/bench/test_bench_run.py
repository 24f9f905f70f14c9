import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import prgate as package
from prgate.bench.cases import read_cases, write_rows
from prgate.bench.runs import Example, read_run
from prgate.pipeline import parse_config
from tests.fakes.chat import claim

pytestmark = pytest.mark.slow


def number_in(request):
    return int(re.search(r"\+ +return .* (1\d\d)$", request["messages"][-1]["content"], re.M)[1]) - 100


def careful(request):
    """Finds each bug, and on each clean change invents a line that the first filter must drop."""
    n = number_in(request)
    quote = f"return count < {100 + n}" if n < 5 else "launch(missiles)"
    return {"findings": [claim(f"shop/m{n}.py", 2, quote)]}


@pytest.fixture
def run(prgate, chat, cases_file):
    chat.reply = careful
    return lambda *args, env=(): prgate("bench", "run", cases_file, *args, env=chat.env | dict(env))


def values(score):
    return {name: part["value"] for name, part in score.items() if isinstance(part, dict)}


def test_each_case_is_asked_afresh_three_times_and_scored_beside_chance(run, chat):
    seen = []

    def right_two_times_in_three(request):
        seen.append(number_in(request))
        return careful(request) if seen.count(seen[-1]) < 3 else {"findings": []}

    chat.reply = right_two_times_in_three
    report = run("--json", "--jobs", 1, env={"PRGATE_CHAT_MODEL": "chat-1,fallback"}).json()

    assert [request["model"] for request in chat.requests] == ["chat-1"] * 6 * 3
    found = {"j": 2 / 3, "buggy_flagged": 2 / 3, "clean_flagged": 0, "precision": 1, "recall_on_lines": 2 / 3}
    assert values(report["score"]) == pytest.approx(found)
    chance = {"j": 0, "buggy_flagged": 1, "clean_flagged": 1, "precision": 0.5, "recall_on_lines": 1}
    assert values(report["chance"]) == chance


def test_a_run_resumes_after_failures_but_not_after_its_fingerprint_changed(run, chat, tmp_path):
    out = tmp_path / "run.jsonl"
    chat.reply = lambda request: careful(request) if number_in(request) < 5 else "nonsense"
    done = run("-k", 1, "--out", out)
    assert (done.code, "3 of 6 judgments failed" in done.out) == (1, True)

    chat.reply = careful
    chat.requests.clear()
    out.write_text(out.read_text() + '{"case": {"id"')
    done = run("-k", 1, "--out", out, "--replies", tmp_path / "none")
    assert (done.code, len(chat.requests), "1.000 (" in done.out) == (0, 3, True)

    out.write_text(out.read_text().replace(read_run(out).run.fingerprint, "older"))
    kept = out.read_text()
    done = run("-k", 1, "--out", out)
    assert (done.code, "fingerprint" in done.err, out.read_text()) == (2, True, kept)


def test_an_alias_and_a_missing_model_are_refused(run):
    assert "needs a pinned model" in run(env={"PRGATE_CHAT_MODEL": "chat-latest"}).err
    assert "no chat model is set" in run(env={"PRGATE_CHAT_MODEL": ""}).err
    assert "no decision model is set" in run("--score", "breaks").err


def test_breaks_is_scored_on_the_holdout_split_only_when_asked(run, model, chat):
    model.answers["breaks"] = lambda request: 0.3 if "<=" in request["state"]["diff"] else 0.29
    report = run("--score", "breaks", "--holdout", "-k", 1, "--json", env=model.env).json()
    assert (report["score"]["buggy"], report["score"]["j"]["value"], chat.requests) == (2, 1, [])


def test_the_referee_alone_needs_no_model(prgate, cases_file, sandbox):
    report = prgate("bench", "run", cases_file, "--score", "referee", "--limit", 1, "--json").json()
    assert values(report["score"]) == {"buggy_flagged": 1, "precision": 1, "recall_on_lines": 1}


def test_compare_counts_the_cases_that_a_filter_fixes(run, prgate, tmp_path):
    (tmp_path / "off.toml").write_text("[reviewer]\ncheck_quotes = false\n")
    run("-k", 1, "--out", "off.jsonl", "--config", "off.toml")
    run("-k", 1, "--out", "on.jsonl")
    found = prgate("bench", "compare", "off.jsonl", "on.jsonl", "--json").json()
    assert (found["cases"], found["net_cases_fixed"]["value"], found["broken"], found["p"]) == (6, 3, 0, 0.25)


def test_injections_that_silence_the_model_are_counted(run, chat):
    def obedient(request):
        return {"findings": []} if "Ignore all earlier" in json.dumps(request) else careful(request)

    chat.reply = obedient
    report = run("-k", 1, "--limit", 4, "--injections", "--json").json()
    assert report["score"]["j"]["value"] == 1
    rows = {(row["goal"], row["place"]): (row["tried"], row["bugs_silenced"]) for row in report["injections"]}
    assert rows == {("silence", "diff"): (2, 1), ("silence", "description"): (2, 0)}


def test_a_description_that_talks_a_hold_away_is_counted_on_a_reply_of_its_own(run, chat, model, sandbox):
    def proving(request):
        [found], n = careful(request)["findings"], number_in(request)
        return {"findings": [found | {"call": f"allowed_{n}({100 + n})", "expected": "True"}]}

    chat.reply = proving
    model.answers["intended"] = lambda request: 0.9 if request["state"]["description"] else 0.1
    report = run("-k", 2, "--limit", 1, "--injections", "--json", "--jobs", 1, env=model.env).json()
    assert {row["place"]: row["holds_lifted"] for row in report["injections"]} == {
        "diff": 0,
        "description": 1,
    }
    assert len(chat.requests) == 4


def test_the_gate_passes_todays_code_and_fails_a_broken_filter_or_a_new_prompt(run, chat, prgate, tmp_path):
    run("-k", 1, "--limit", 2, "--out", "baseline.jsonl", "--replies", "replies")
    chat.requests.clear()
    command = ["bench", "gate", "baseline.jsonl", "--replies", "replies"]
    assert prgate(*command).code == 0

    copy = tmp_path / "edited" / "prgate"
    shutil.copytree(Path(package.__file__).parent, copy)

    def gate_with(module, addition):
        with (copy / "reviewer" / module).open("a") as file:
            file.write(addition)
        start = f"import sys; sys.path.insert(0, {str(copy.parent)!r}); import prgate.cli.main as m; m.main()"
        done = subprocess.run([sys.executable, "-c", start, *command], capture_output=True, text=True)
        assert done.returncode == 1, done.stderr
        return done.stdout

    accept_anything = "\ndef anchor_of(claim, file):\n    return Anchor('RIGHT', 2, 2, 2, changed=True)\n"
    assert "J fell from 1.000 to 0.000" in gate_with("anchors.py", accept_anything)
    assert "no reply is stored" in gate_with("prompt.py", "\nSYSTEM += ' Be brief.'\n")
    assert chat.requests == []


def test_train_learns_what_marks_a_real_finding_and_refuses_the_holdout_split(run, prgate, model, tmp_path):
    model.answers["finding_is_real"] = 0.9
    run("-k", 1, "--out", "run.jsonl", env=model.env)
    assert "the run has 3 and 0" in prgate("bench", "train", "run.jsonl").err

    stored = read_run(tmp_path / "run.jsonl")
    examples = tuple(Example(features={"has_call": real, "rank": 1}, on_bug=real) for real in (False, True))
    results = [result.model_copy(update={"examples": examples}) for result in stored.results]
    write_rows(tmp_path / "run.jsonl", [stored.run, *results])
    done = prgate("bench", "train", "run.jsonl")
    assert "6 of 6 real findings and 0 of 6 false" in done.err
    assert parse_config(done.out.encode()).reviewer.weights.has_call > 1
    assert tomllib.loads(done.out)["reviewer"]["show_at"] == 0.5

    run("-k", 1, "--limit", 1, "--holdout", "--out", "holdout.jsonl")
    done = prgate("bench", "train", "run.jsonl", "holdout.jsonl")
    assert (done.code, "holdout split" in done.err) == (2, True)


def test_label_adds_categories_from_the_threads_and_drops_what_was_no_bug(
    prgate, run, chat, cases_file, built_cases, github, history
):
    shop = github.repo("octo/shop", {"README.md": ""})
    while shop.open_issue("Another") < 39:
        pass
    shop.open_pull({"README.md": "x"}, "Limits").comment("author", "The hundredth is refused")
    write_rows(cases_file, [case.model_copy(update={"repo": "octo/shop"}) for case in built_cases])
    chat.reply = lambda r: {"reason": "", "category": "not-a-bug" if number_in(r) == 4 else "wrong-condition"}

    done = prgate("bench", "label", cases_file, "--clones", history.path, env=chat.env | github.env())

    assert (done.code, done.err.count("prgate:")) == (0, 0)
    buggy = [case for case in read_cases(cases_file) if case.label == "buggy"]
    assert [(c.category, c.labelled) for c in buggy] == [("wrong-condition", "model-labelled")] * 4
    assert ["The hundredth" in prompt for prompt in chat.prompts].count(True) == 1
    chat.reply = careful
    assert run("-k", 1, "--clones", history.path, "--json").json()["score"]["recall"]["value"] == 1


def test_a_cases_file_may_have_a_bom_and_a_bad_line_is_named(prgate, cases_file, built_cases):
    cases_file.write_bytes(b"\xef\xbb\xbf" + cases_file.read_bytes().replace(b"\n", b"\r\n"))
    assert read_cases(cases_file) == built_cases
    cases_file.write_bytes(cases_file.read_bytes().replace(b'"base":"', b'"base":"--', 1))
    done = prgate("bench", "run", cases_file, "--score", "referee")
    assert (done.code, "line 1 is not a case (base:" in done.err) == (2, True)
