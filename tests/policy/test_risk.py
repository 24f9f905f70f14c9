"""The risk basis: what it approves, and all that it never does."""

import pytest

from prgate.domain.approval import ApproveConfig, Proof
from prgate.domain.config import Config, QuestionConfig, RuleConfig
from prgate.domain.errors import ConfigError
from prgate.domain.evidence import ChangedFile, ModelUse, Stage
from prgate.domain.facts import Fact, Unseen
from prgate.domain.risk import RiskFit
from prgate.pipeline import parse_config, record_of
from prgate.policy import decide
from prgate.policy.risk import source_of_answers
from prgate.render.wording import basis_line
from tests.fakes.evidence import effects, evidence
from tests.fakes.history import levels

# With n lines added or removed, the odds are (1 + n) / e^6.
FIT = RiskFit(limit=0.02, bias=-6, weights={"changed_lines": 1})
NO_MODEL = {"questions": Stage(status="off", rule="no_model")}


def config(low_risk="always", fit=FIT, **settings):
    return Config(mode="enforce", risk=fit, approve=ApproveConfig(low_risk=low_risk), **settings)


def unread(stages=(), **fields):
    found = evidence(stages=NO_MODEL | dict(stages), **fields)
    return found.model_copy(update={"answers": {}, "model": ModelUse()})


@pytest.mark.parametrize(
    ("low_risk", "with_model", "without"),
    [("never", None, None), ("with-model", "risk", None), ("always", "risk", "risk")],
)
def test_low_risk_replaces_the_score_and_only_always_waives_the_model(low_risk, with_model, without):
    assert decide(evidence(levels(0.5)), config(low_risk)).basis == with_model
    assert decide(unread(), config(low_risk)).basis == without


def test_low_risk_waives_a_score_that_would_deny():
    worst = evidence({"scope_adherence": 0, "test_evidence": 0, "description_quality": 0})
    assert effects(decide(worst, config("never")))["low_score"] == "deny"
    assert decide(worst, config("with-model")).basis == "risk"


def test_the_record_holds_the_estimate_and_says_that_nothing_read_the_code():
    record = record_of(unread(), config())
    assert record.model_dump()["risk"] == {"value": 0.014655, "limit": 0.02}
    assert basis_line(record).endswith("(1.5%, and the limit is 2.0%). No model has read it.")


@pytest.mark.parametrize("lines", [{"added": 40}, {"removed": 40}])
def test_high_risk_holds_what_the_score_would_approve_and_says_why(lines):
    large = evidence(files=(ChangedFile(path="app.py", **lines),))
    verdict = decide(large, config("never", allow_uncalibrated=True))
    assert effects(verdict) == {"high_risk": "hold"}
    assert "(9.2%, and the limit is 2.0%): it adds" in verdict.reasons[0].message


def test_tests_docs_and_proven_files_add_no_risk():
    roles = {"test_a.py": "test", "a.md": "docs", "b.py": "code"}
    files = tuple(ChangedFile(path=path, role=role, added=90) for path, role in roles.items())
    assert decide(unread(files=files), config()).basis is None
    proofs = (Proof(kind="formatting", paths=("b.py",)),)
    assert decide(unread(files=files, proofs=proofs), config()).basis == "risk"


@pytest.mark.parametrize(
    "path",
    [
        *("Dockerfile", "api/prod.Dockerfile", "docker-compose.prod.yml", "infra/main.py", "a/b.tf"),
        *("charts/web/values.yaml", "fly.toml", "package.json", "uv.lock", "requirements.txt", "setup.py"),
        *("vendor/a.go", "AGENTS.md", ".cursorrules", "src/prompts/system.txt", "packaging/rpm/build.py"),
    ],
)
def test_low_risk_never_approves_infrastructure_dependencies_or_instructions(path):
    moved_away = ChangedFile(path="a.py", old_path=path, status="renamed")
    for found in (unread(paths=(path,)), unread(files=(moved_away,))):
        assert decide(found, config()).verdict == "needs-human"


def test_source_code_about_packaging_is_no_infrastructure():
    assert decide(unread(paths=("src/packaging/boxes.py",)), config()).basis == "risk"


@pytest.mark.parametrize(
    "kind", ["auth_path", "migration", "test_case_removed", "test_file_removed", "sensitive_path"]
)
def test_relaxing_a_rule_does_not_let_low_risk_approve_its_paths(kind):
    relaxed = config(rules={kind: RuleConfig(effect="note", ignore_paths=("app.py",))})
    assert decide(unread(facts=(Fact(kind=kind, path="app.py"),)), relaxed).verdict == "needs-human"


@pytest.mark.parametrize("stage", ["read", "config", "facts", "questions", "referee", "follow_up"])
def test_low_risk_never_waives_a_failed_stage(stage):
    failed = {stage: Stage(status="failed", rule="model_error")}
    assert {decide(found(stages=failed), config()).verdict for found in (evidence, unread)} == {"needs-human"}


def test_low_risk_needs_a_fit_files_that_were_read_and_no_red_flag():
    ignoring = config(rules={"unseen": RuleConfig(ignore_paths=("*.bin",))})
    gated = config(questions={"aligned": QuestionConfig(gate=True, hold_at=False, deny_at=False)})
    cases = [
        (unread(), config(fit=None)),
        (unread(paths=()), config()),
        (unread(paths=("a.py", "a.bin"), unseen=(Unseen(path="a.bin", why="binary"),)), ignoring),
        (unread(untrusted_fork=True), config()),
        (evidence({"malicious": 0.99}), config()),
        (evidence({"malicious": None}), config()),
        (evidence({"aligned": 0.3}), gated),
    ]
    assert [decide(*case).basis for case in cases] == [None] * len(cases)


def test_losing_an_answer_or_the_referee_or_changing_the_model_never_lowers_the_risk():
    weights = FIT.weights | {"breaks": 2, "witness": 1}
    weighing = config(
        fit=RiskFit(limit=0.02, bias=-6, weights=weights, answers_from=source_of_answers(evidence()))
    )
    assert decide(evidence(), weighing).basis == "risk"
    other_model = evidence(model=ModelUse(versions=("another",)))
    for less in (unread(), evidence(stages={"referee": Stage(status="off")}), other_model):
        assert effects(decide(less, weighing))["high_risk"] == "hold"


@pytest.mark.parametrize("weights", ["{ changed_lines = -1 }", "{ author = 1 }"])
def test_a_fit_with_a_negative_or_unknown_weight_does_not_load(weights):
    with pytest.raises(ConfigError, match="weights"):
        parse_config(f"[risk]\nlimit = 0.02\nbias = -5\nweights = {weights}\n".encode())
