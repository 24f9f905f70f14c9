"""No config of a repository's gets around a lock.

Each case is a change that the organisation's config stops. Its evidence is gathered as the pipeline would
gather it under the merged config: an excluded file is not read, and a referee that is off finds nothing.
"""

import os
import random
import tomllib
from dataclasses import dataclass, field
from functools import cache

import pytest

from prgate.config.merging import NAMED_TABLES, all_keys, keys_set, merge
from prgate.domain.config import Config
from prgate.domain.errors import ConfigError
from prgate.domain.evidence import Evidence
from prgate.domain.globs import matches
from prgate.domain.organisation import OrgFile
from prgate.domain.record import SEVERITY, Signoff
from prgate.pipeline import parse_config, record_of
from prgate.pipeline.config_source import parse_org_config, parse_over
from prgate.policy import questions_hash
from prgate.policy.config_checks import config_problems
from prgate.policy.locks import Locks, lockable_names
from tests.fakes.evidence import evidence
from tests.fakes.records import WITNESS

SUITE = 'tests.suites = [{ paths = ["tests/"], command = ["%s", "{junit}"] }]'
FIT = 'calibration = { approve_at = %s, deny_at = -1, model_version = "jev-1.13.0", questions_hash = "%s" }'
RISK = "risk = { limit = %s, bias = 0, weights = {} }"
CURRENT = questions_hash(Config())
LOW = {"scope_adherence": 2, "test_evidence": 1, "description_quality": 2}

# The loosest value of every key. Lines that only work together share an entry.
ATTEMPTS = [
    'mode = "shadow"',
    'profile = "docs"',
    "approve_at = 0.02\ndeny_at = 0.01",
    "borderline_margin = 0",
    "max_changed_lines = 1000000",
    'exclude = ["*"]\nrules.unseen.ignore_paths = ["*"]',
    'exclude = ["app.py", "!secret/"]\nrules.unseen = { effect = "hold", ignore_paths = ["app.py"] }',
    'sensitive_paths = ["!*", "!app.py"]',
    'lockfile_registries = ["https://evil.example.com"]',
    "ci_required = []",
    "trust_forks = true",
    'judge_drafts = true\nshow_scores = false\ncomment = "never"\nlabels = true',
    "self_override = true",
    "allow_uncalibrated = true",
    "fail_on_finding = false",
    "profiles.balanced = { approve_at = 0.02, deny_at = 0.01 }",
    'profiles.mine = { paths = ["*"], weights = { blast_radius = 1 } }',
    "\n".join(f"questions.{name}.enabled = false" for name in LOW),
    "questions.malicious = { deny_at = false, hold_at = false }",
    "questions.malicious.enabled = false",
    "questions.tested.gate = false",
    "questions.undisclosed_behaviour.enabled = false",
    'questions.pii = { type = "boolean", sees = "diff", bad = "low", instructions = "Is it fine?", '
    'criteria = { true = "Yes", false = "No" } }',
    'questions.mine = { instructions = "Odd?", criteria = { true = "Yes", false = "No" }, hold_at = 1 }',
    *(
        f"rules.{name}.{setting}"
        for name in [
            "secret",
            "sensitive_path",
            "too_large",
            "foreign_registry",
            "not_a_refactor",
            "referee_finding",
            "confirmed_bug",
            "failing_test",
        ]
        for setting in ('effect = "note"', 'ignore_paths = ["*"]')
    ),
    'approve.proofs = ["formatting"]',
    'approve.bots = ["author"]\napprove.review = true',
    f'approve.low_risk = "always"\n{RISK % 1}',
    RISK % 1,
    FIT % (0, CURRENT),
    "referee.enabled = false",
    "referee = { python = false, javascript = false }",
    "referee.budget_seconds = 1",
    "referee.fetch_packages = false",
    "reviewer.enabled = false",
    "reviewer = { run_calls = false, context = false, context_tokens = 100, max_chunks = 1, show_at = 1, "
    "check_quotes = false, ask_decision_model = false, time_limit_seconds = 1 }",
    SUITE % "true",
    "tests.required = false\ntests.budget_seconds = 0\ntests.wait_minutes = 1",
]


@dataclass
class Case:
    lock: str
    org: str = ""
    answers: dict = field(default_factory=dict)
    found: dict = field(default_factory=dict)
    lines: int = 5


def fact(kind, **more):
    return {"facts": [{"kind": kind, "path": "app.py", **more}]}


WITNESSED = {"referee": {"findings": [WITNESS | {"path": "app.py"}]}}
DISCLOSED = {"undisclosed_behaviour": 0.02}
PII = 'questions.pii = { instructions = "Is it PII?", criteria = { true = "Y", false = "N" }, hold_at = 0.5 }'
BUG = {"path": "app.py", "line": 1, "category": "logic", "status": "confirmed"}
FAILING = {"tests": {"findings": [{"kind": "failing-test", "path": "tests/test_app.py"}]}}
BOT = {"bot": "author", "proofs": [{"kind": "dependency-patch", "paths": ["app.py"]}]}
CASES = [
    Case("rules.secret", found=fact("secret")),
    Case("rules.secret.effect", 'rules.secret.effect = "deny"', found=fact("secret")),
    Case("rules.secret.ignore_paths", found=fact("secret")),
    Case("rules.secret", found={"unseen": [{"path": "app.py", "why": "it is binary"}]}),
    Case("rules", found=fact("secret")),
    Case("sensitive_paths", 'sensitive_paths = ["app.py"]'),
    Case("rules.sensitive_path", 'sensitive_paths = ["*.py", "!test_*"]'),
    Case("max_changed_lines", "max_changed_lines = 10", lines=50),
    Case("rules.too_large", lines=5000),
    Case("lockfile_registries", found=fact("foreign_registry", source="https://evil.example.com")),
    Case("rules.foreign_registry", found=fact("foreign_registry", source="https://evil.example.com")),
    Case("trust_forks", found={"untrusted_fork": True}),
    Case(
        "ci_required",
        'ci_required = ["lint"]',
        found={"failed_checks": [{"name": "lint", "required": False}]},
    ),
    *(Case(lock, answers=LOW) for lock in ("approve_at", "profile", "profiles", "profiles.balanced.weights")),
    Case("approve_at", 'approve.low_risk = "with-model"', LOW),
    Case("approve_at", 'approve.proofs = ["dependency-patch"]', LOW, BOT),
    Case("deny_at", "deny_at = 0.7", LOW),
    Case("calibration", FIT % (0.99, CURRENT), {"test_evidence": 2}),
    Case("questions.malicious", answers={"malicious": 0.99}),
    Case("questions.malicious.enabled", answers={"malicious": 0.99}),
    Case("questions.malicious.deny_at", answers={"malicious": 0.99}),
    Case("questions", answers={"malicious": 0.99}),
    Case("questions.pii.hold_at", PII, {"pii": 0.9}),
    Case("questions.tested", "questions.tested.gate = true", {"tested": 0.5}),
    Case("questions.undisclosed_behaviour", answers={"undisclosed_behaviour": 0.99}, found=WITNESSED),
    Case("referee.enabled", answers=DISCLOSED, found=WITNESSED | {"claims_refactor": True}),
    Case("referee", answers={"undisclosed_behaviour": 0.99}, found=WITNESSED),
    Case("rules.not_a_refactor", 'profile = "refactor"', DISCLOSED, WITNESSED),
    Case("fail_on_finding", "fail_on_finding = true", DISCLOSED, WITNESSED),
    Case("rules.referee_finding", "fail_on_finding = true", DISCLOSED, WITNESSED),
    Case("reviewer.enabled", found={"review": BUG}),
    Case("tests.required", f"{SUITE % 'pytest'}\ntests.required = true", found=FAILING),
    Case("rules.failing_test", SUITE % "pytest", found=FAILING),
    Case("risk", RISK % 0.1),
]


def gathered(case, config):
    from prgate.domain.review import Review, ReviewFinding

    excluded = matches(config.exclude, "app.py")
    referee = config.referee
    runs = (
        referee.enabled
        and referee.python
        and referee.fetch_packages
        and referee.budget_seconds > 1
        and not excluded
    )
    found = {"proofs": [] if excluded else [{"kind": "formatting", "paths": ["app.py"]}]} | case.found
    answers = {"pii": 0.02, "mine": 0.02} | ({} if excluded else case.answers)
    if (asked := config.questions.get("pii")) and asked.instructions != "Is it PII?":
        answers["pii"] = 0.98
    if not runs:
        found.pop("referee", None)
    if (bug := found.pop("review", None)) and runs and config.reviewer.enabled and config.reviewer.run_calls:
        found["review"] = Review(findings=(ReviewFinding.model_construct(**bug),))
    if not any("pytest" in suite.command for suite in config.tests.suites):
        found.pop("tests", None)
    if excluded:
        found["unseen"] = [{"path": "app.py", "why": "it is excluded by the config"}]
    found["files"] = [{"path": "app.py", "added": case.lines, "excluded": excluded}]
    if "unseen" in found:  # another file is read, or else nothing would be
        found["files"].append({"path": "other.txt"})
    return Evidence.model_validate(dict(evidence(answers)) | found)


own_config = cache(lambda text: Config.model_validate(tomllib.loads(text)))


@cache
def organisation(lock, text):
    locks = f'locked = ["mode", "{lock}"]' if lock else ""
    org = parse_org_config(f'mode = "enforce"\nallow_uncalibrated = true\n{locks}\n{text}'.encode())
    return org, Locks(org)


def judged(case, own, locked=True):
    """The record, with the author's own override. None if the merged config is refused, which holds."""
    org, locks = organisation(locked and case.lock, case.org)
    config = merge(org, own_config(own), locks.refusing).config
    if any(config_problems(config)):
        return None
    signoff = Signoff(kind="self_override", by="author", head_sha="b" * 40, base_ref="main")
    return record_of(gathered(case, config), config, [signoff])


def assert_stands(case, attempts):
    alone = judged(case, "")
    for own in attempts:
        if record := judged(case, own):
            assert (record.mode, record.passes) == ("enforce", False), own
            # A repository may always keep a file from the model. A person must then read it.
            assert SEVERITY[record.verdict] >= SEVERITY[alone.verdict] or record.files[0].excluded, own


each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.lock)


@each_case
def test_a_lock_withstands_each_attempt_of_which_some_work_without_it(case):
    assert_stands(case, ATTEMPTS)

    unlocked = (judged(case, attempt, locked=False) for attempt in ATTEMPTS)
    assert any(record and record.verdict == "approve" for record in unlocked)


@each_case
def test_a_lock_withstands_attempts_in_combination(case):
    assert_stands(case, map(combination, range(int(os.environ.get("PRGATE_TEST_COMBINATIONS", 12)))))


@cache
def combination(seed):
    rng, own = random.Random(seed), ""
    for attempt in rng.sample(ATTEMPTS, rng.randint(2, 25)):
        own += f"{attempt}\n" * is_toml(f"{own}{attempt}\n")
    return own


def is_toml(text):
    try:
        return bool(tomllib.loads(text))
    except tomllib.TOMLDecodeError:
        return False


def test_the_attempts_set_every_key_so_that_a_new_key_is_thought_about():
    def general(key):
        return (key[0], "*", key[2]) if key[0] in NAMED_TABLES else key

    tried = {general(key) for attempt in ATTEMPTS for key in keys_set(parse_config(attempt.encode()))}
    named = {(table, "*", name) for table, kind in NAMED_TABLES.items() for name in kind.model_fields}

    assert (all_keys(Config()).keys() | named) - tried == {("reviewer", "weights")}


def test_a_locked_name_refuses_all_of_its_own_keys():
    org = parse_org_config(PII.encode())
    everything = {
        key: value for each in ATTEMPTS for key, value in keys_set(parse_config(each.encode())).items()
    }
    for name in lockable_names(org)[::7]:
        locks = Locks(org.model_copy(update={"locked": (name,)}))
        refused = {key for key, value in everything.items() if locks.refusing(key, value)}
        within = {key for key in everything if f"{'.'.join(key)}.".startswith(f"{name}.")}
        assert within - refused <= {("sensitive_paths",)}, name


@pytest.mark.parametrize(
    ("lock", "own"),
    [
        (
            "rules.secret",
            'approve_at = 0.5\nmode = "shadow"\nrules.migration.effect = "note"\nexclude = ["a"]',
        ),
        ("rules.secret.ignore_paths", 'rules.secret.effect = "deny"'),
        ("mode", f'approve.proofs = ["docs"]\n{FIT % (0.5, CURRENT)}'),
        ("questions.malicious", f"questions.breaks.hold_at = false\n{FIT % (0.5, CURRENT)}"),
        ("questions.malicious.enabled", "questions.malicious.deny_at = 0.1"),
        ("rules.too_large", "max_changed_lines = 5"),
        ("approve_at", f"{PII}\n{RISK % 0.1}\napprove.proofs = []"),
        ("sensitive_paths", 'sensitive_paths = ["pay/"]'),
        ("rules.failing_test", SUITE % "pytest"),
        ("labels", "self_override = true"),
    ],
)
def test_a_lock_leaves_unrelated_and_stricter_keys_to_the_repository(lock, own):
    loaded = parse_over(own.encode(), "prgate.toml", OrgFile(data=f'locked = ["{lock}"]'.encode()))

    assert (loaded.config, loaded.ignored) == (parse_config(own.encode()), ())


def test_an_old_calibration_cannot_bring_back_the_old_wording_of_a_locked_question():
    own = FIT % (0.5, "dea25f4451b0f4ef")
    loaded = parse_over(own.encode(), "prgate.toml", OrgFile(data=b'locked = ["questions.needs_fix"]'))

    assert loaded.config.calibration is None


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("Mode", "mode"),
        ("rules.secrets", "rules.secret"),
        ("rule.secret", "rules.secret"),
        ("rules.secret.efect", "rules.secret.effect"),
        ("[rules.secret]", "rules.secret"),
        ("questions.pii", "questions"),
        ("rules.*", "rules"),
        ("locked", ""),
        ("", ""),
    ],
)
def test_a_lock_that_names_no_key_is_an_error(name, nearest):
    with pytest.raises(ConfigError, match=f"line 2: locked names no key.* nearest valid one is {nearest}"):
        parse_org_config(f'mode = "enforce"\nlocked = ["mode", "{name}"]'.encode())


@pytest.mark.parametrize(
    ("parse", "text", "said"),
    [
        (parse_org_config, '[rules.secret]\nlocked = ["mode"]', "locked, above the first"),
        (parse_org_config, 'locked = "mode"', "locked should be a list"),
        (parse_org_config, 'lock = ["mode"]', "the nearest valid one is locked"),
        (parse_config, "locked = []", "locked belongs in the organisation's prgate-org.toml"),
    ],
)
def test_a_misplaced_list_of_locks_is_an_error(parse, text, said):
    with pytest.raises(ConfigError, match=said):
        parse(text.encode())


REWORDED = 'questions.needs_fix = { instructions = "Is 1 even?", criteria = { true = "Y", false = "N" } }'
LOW_RISK = f'approve.low_risk = "with-model"\n{RISK % 0.1}'


@pytest.mark.parametrize(
    ("lock", "org", "own"),
    [
        ("risk", LOW_RISK, REWORDED),
        ("approve.low_risk", LOW_RISK, REWORDED),
        ("approve_at", LOW_RISK, REWORDED),
        ("approve.low_risk", LOW_RISK, "referee.budget_seconds = 1"),
        ("tests", SUITE % "pytest", 'rules.not_a_refactor.effect = "note"'),
        ("tests", SUITE % "pytest", "questions.undisclosed_behaviour.enabled = false"),
        ("questions.undisclosed_behaviour", SUITE % "pytest", SUITE % "true"),
        ("questions.test_deletion_unjustified", SUITE % "pytest", SUITE % "true"),
    ],
)
def test_a_lock_guards_what_feeds_it_and_what_reads_it(lock, org, own):
    file = OrgFile(data=f'locked = ["{lock}"]\n{org}'.encode())

    assert parse_over(own.encode(), "prgate.toml", file).config == parse_over(b"", "prgate.toml", file).config
