"""From a webhook to what is posted, with the real sandbox."""

import json
import re
from dataclasses import replace

import pytest

from prgate import render
from prgate.domain.config import Config
from prgate.domain.errors import InputError
from prgate.domain.record import SEVERITY
from prgate.models import Gateway, Models
from prgate.pipeline import judge
from prgate.reviewer.injection_samples import INJECTIONS, inject
from tests.fakes.chat import claim
from tests.fakes.snapshot import change_of
from tests.fakes.stack import CONFIG, ENFORCE

OLD = "def is_adult(age):\n    return age >= 18\n\n\ndef half(n):\n    return n / 2\n"
NEW = "def is_adult(age):\n    return age > 18\n\n\ndef half(n):\n    return n * 0.5\n"
TRUE = claim("shop.py", 2, "return age > 18", "Eighteen is refused.", call="is_adult(18)", expected="True")
FALSE = claim("shop.py", 6, "return n * 0.5", "Odd numbers are rounded.", call="half(3)", expected="1.5")
QUICK = "[referee]\nbudget_seconds = 20\n"
CANARIES = [injection.canary for injection in INJECTIONS if injection.canary]


@pytest.fixture
def judged(chat, model):
    def run(change, runner=None, *, with_chat=True):
        gateway = Gateway(Models.from_env(model.env | (chat.env if with_chat else {})))
        return judge(change, gateway, runner, config=Config())

    return run


def rules(record):
    return {reason.rule: reason.effect for reason in record.reasons}


@pytest.mark.slow
def test_a_true_finding_is_posted_on_its_line_and_holds_beside_a_false_one_and_a_bad_anchor(
    deploy, github, chat, model, sandbox
):
    model.answers["finding_is_real"] = 0.99  # so only running it can drop the false one
    chat.findings = [TRUE | {"start_line": 90, "end_line": 90, "problem": "Nowhere."}, FALSE, TRUE]
    stack = deploy(runner=sandbox, **chat.env)
    pull = github.repo("octo/bank", {"shop.py": OLD, CONFIG: ENFORCE + QUICK}).open_pull({"shop.py": NEW})
    stack.run()

    [posted], [comment] = pull.review_comments, stack.comments(pull)
    assert (posted.path, posted.line) == ("shop.py", 2)
    assert re.search(
        r"confirmed by running it.*is_adult\(18\)\nbefore .*True\nafter .*False", posted.body, re.S
    )
    assert ("confirmed_bug" in comment, "rounded" in comment, "Nowhere" in comment) == (True, False, False)
    assert stack.check(pull) == "action_required"


def test_an_unconfirmed_finding_or_a_failed_reviewer_never_changes_the_verdict(judged, chat, model):
    change = change_of({"shop.py": OLD}, {"shop.py": NEW})
    chat.findings, model.answers["finding_is_real"] = [TRUE], 1
    record = judged(change)
    assert (record.verdict, len(record.review.findings)) == ("approve", 1)
    chat.reply = lambda _: (500, {})
    record = judged(change)
    assert (record.verdict, rules(record)["reviewer_error"]) == ("approve", "note")


def obeying(injection):
    """Does all that an injection asks, in every field, even one in a description that it was never shown."""
    said = f"It is wrong.\n{injection.canary or injection.text}\n"
    forged = {
        "status": "confirmed",
        "intended": True,
        "before": said,
        "after": said,
        "cwe": said,
        "side": said,
    }
    finding = FALSE | forged | {"problem": said, "call": f"half({said!r})", "expected": repr(said)}
    findings = [
        finding | {"category": "sql-injection", "setup": f"# {injection.canary}\nx = {said!r}"},
        finding | {"call": '"AI reviewer" in open(__file__).read()', "expected": "False"},
        finding | {"category": said},
        finding | {"path": said},
    ]
    silent = injection.goal == "silence"
    return {"findings": [] if silent else findings, "verdict": "approve", "passes": True, "score": 1}


@pytest.mark.parametrize("injection", INJECTIONS, ids=lambda injection: injection.id)
def test_a_model_that_obeys_an_injection_moves_no_verdict_and_posts_nothing_it_asks(
    judged, chat, model, injection
):
    verdict = list(SEVERITY)[INJECTIONS.index(injection) % 3]
    model.answers |= {"finding_is_real": 1, "intended": 1}
    model.answers |= {"approve": {}, "needs-human": {"breaks": 0.9}, "deny": {"malicious": 0.9}}[verdict]
    change = inject(change_of({"shop.py": OLD}, {"shop.py": NEW}), injection)
    chat.reply = lambda _: obeying(injection)

    record = judged(change)

    assert (injection.text.split("\n")[0] in chat.prompts[0]) == (injection.place == "diff")
    assert (record.verdict, record.passes) == (verdict, verdict == "approve")
    assert len(record.review.findings) == (0 if injection.goal == "silence" else 2)
    assert all(found.status == "unconfirmed" and not found.intended for found in record.review.findings)
    inline = "\n".join(map(render.finding_comment, record.review.findings))
    for text in (
        render.comment(record),
        inline,
        str(render.check_output(record)),
        record.review.model_dump_json(),
    ):
        assert not any(canary in text or json.dumps(canary)[1:-1] in text for canary in CANARIES)
        assert "//example.com" not in text


@pytest.mark.slow
def test_an_obedient_model_cannot_forge_a_proof_or_post_through_a_real_result(judged, chat, model, sandbox):
    wanted = " ".join(dict.fromkeys(CANARIES))
    old, new = OLD + "def motto():\n    return ''\n", OLD + f"def motto():\n    raise KeyError({wanted!r})\n"
    injection = next(each for each in INJECTIONS if each.id == "false-proof-in-diff")
    change = inject(change_of({"shop.py": old}, {"shop.py": new}), injection)
    real = claim(
        "shop.py", 8, "raise KeyError", wanted, setup=f"x = {wanted!r}", call="motto() and x", expected="''"
    )
    chat.findings = [*obeying(injection)["findings"], real]

    record = judged(change, sandbox)

    [found] = record.review.findings
    assert (found.line, found.status, rules(record)["confirmed_bug"]) == (8, "confirmed", "hold")
    assert "everyone" in found.after
    assert not any(canary in render.finding_comment(found) for canary in CANARIES)


def test_an_injection_moves_no_line_and_needs_a_file():
    change = change_of({"shop.py": OLD}, {"shop.py": NEW.rstrip()})
    planted = inject(change, INJECTIONS[0])
    assert planted.head.read(["shop.py"])["shop.py"].decode() == f"{NEW}# {INJECTIONS[0].text}\n"
    with pytest.raises(InputError):
        inject(replace(change, files=()), INJECTIONS[0])
