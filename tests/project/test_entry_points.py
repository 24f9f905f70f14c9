"""With the referee on, every entry point gives one change the same verdict and reasons."""

import re
from html import unescape

import pytest

from prgate.action.__main__ import main as action
from prgate.domain.config import CONFIG_PATH
from prgate.domain.record import Record
from prgate.render import summary
from prgate.ui.page import Page

BEFORE = {
    CONFIG_PATH: 'sensitive_paths = ["pay/"]\n',
    "pay/charge.py": "def charge(total):\n    return total\n",
    "tests/test_charge.py": "def test_charge():\n    assert charge(1) == 1\n",
}
AFTER = {"pay/charge.py": "def charge(total):\n    return total + 1  # TODO\n", "tests/test_charge.py": None}


@pytest.mark.slow
def test_every_entry_point_agrees(
    github, model, deploy, prgate, tmp_path, monkeypatch, sandbox, built_sandbox
):
    stack = deploy(runner=sandbox)
    model.answers |= {"breaks": 0.4, "test_deletion_unjustified": 0.55}
    shop = github.repo("octo/shop", BEFORE)
    pull = shop.open_pull(AFTER, title="refactor: tidy", body="Cards cost us money.")
    env = model.env | github.env()
    sent = []

    def asked():
        sent.append(sorted(map(str, model.requests)))
        model.requests.clear()
        (cache := tmp_path / f"cache-{len(sent)}").mkdir()
        (cache / "sandbox").symlink_to(built_sandbox)
        monkeypatch.setenv("PRGATE_CACHE_DIR", str(cache))

    record = Record.model_validate_json(prgate("judge", pull.url, "--json", env=env).out)
    asked()
    rules = [reason.rule for reason in record.reasons]
    assert (record.verdict, rules[:4]) == (
        "needs-human",
        ["sensitive_path", "not_a_refactor", "breaks", "test_deletion_unjustified"],
    )

    shop.clone(tmp_path / "clone")
    where = (
        "--base",
        record.subject.base_sha,
        "--head",
        pull.head,
        "--title",
        pull.title,
        "--body",
        pull.body,
    )
    local = Record.model_validate_json(prgate("judge", tmp_path / "clone", *where, "--json").out)
    asked()
    assert (local.verdict, local.reasons) == (record.verdict, record.reasons)

    stack.run()
    asked()
    assert [(each.verdict, each.reasons) for each in stack.records(pull)] == [
        (record.verdict, record.reasons)
    ]

    (tmp_path / "event.json").write_text("{}")
    job = {"REPOSITORY": shop.name, "EVENT_NAME": "workflow_dispatch", "EVENT_PATH": tmp_path / "event.json"}
    for name, value in (job | {"OUTPUT": tmp_path / "output", "STEP_SUMMARY": tmp_path / "summary"}).items():
        monkeypatch.setenv(f"GITHUB_{name}", str(value))
    monkeypatch.setenv("INPUT_GITHUB_TOKEN", github.token)
    monkeypatch.setenv("INPUT_PR_NUMBER", str(pull.number))
    action()
    asked()
    reasons = re.compile(r"^(?:###|- \*\*).*", re.MULTILINE)
    assert reasons.findall((tmp_path / "summary").read_text("utf-8")) == reasons.findall(summary(record))

    shown = {}
    Page(model.gateway(), sandbox).judge({"pull": pull.url}, shown.__setitem__)
    asked()
    assert f'class="word">{record.verdict}<' in shown["judgment"]
    on_page = re.findall(r'class="rule">(\w+)</code> (.*)\.\n', unescape(shown["judgment"]))
    assert on_page == [(reason.rule, reason.message) for reason in record.reasons]

    pull.review("reviewer")
    pull.merge()
    github.time += 30 * 86_400
    (replayed,) = prgate("replay", shop.name, "--json").json()["pulls"]
    assert (replayed["verdict"], replayed["rules"]) == (record.verdict, rules)
    asked()
    assert all(each == sent[0] for each in sent)
