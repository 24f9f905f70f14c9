"""One record of each kind, and one with a given text in every place that a pull request can write to."""

from tests.fakes.evidence import evidence


def _record(answers=(), toml="", signoffs=(), **fields):
    from prgate.domain.evidence import Evidence
    from prgate.domain.record import Signoff
    from prgate.pipeline import parse_config, record_of

    found = evidence(answers).model_dump()
    found = Evidence.model_validate(found | fields | {"stages": found["stages"] | fields.get("stages", {})})
    signed = [Signoff(head_sha="b" * 40, base_ref="main", **signoff) for signoff in signoffs]
    return record_of(found, parse_config(toml.encode()), signed)


ENFORCE = 'mode = "enforce"\nallow_uncalibrated = true\n'
WITNESS = {
    "kind": "behaviour-change",
    "path": "prices.py",
    "name": "discount",
    "line": 3,
    "setup": "from prices import discount",
    "call": "discount(100, [])",
    "before": "100",
    "after": "raises IndexError: list index out of range",
    "disagreements": 12,
}
RECORDS = {
    "approve": lambda: _record(
        referee={"functions": [{"path": "app.py", "name": "f", "status": "no-difference", "inputs": 120}]}
    ),
    "needs-human": lambda: _record(
        {"undisclosed_behaviour": 0.1},
        ENFORCE,
        claims_refactor=True,
        facts=[
            {"kind": "secret", "path": "app.py", "line": 4, "detail": "github-token"},
            {"kind": "test_case_removed", "path": "tests/test_app.py", "line": 9, "detail": "test_empty"},
        ],
        referee={
            "findings": [WITNESS],
            "functions": [
                {"path": "prices.py", "name": "discount", "status": "differs", "inputs": 80},
                {"path": "web/cart.ts", "name": "", "status": "not-run", "reason": "it is not Python"},
            ],
        },
    ),
    "guide": lambda: _record(
        stages={"questions": {"status": "off", "rule": "no_model", "cause": "none is set"}},
        files=[
            {"path": "shop/fees.py", "added": 40, "removed": 6, "line": 41},
            {"path": "shop/login.py", "added": 2, "removed": 1, "line": 7},
            {"path": "shop/old name.py", "status": "removed", "removed": 9},
            {"path": "tests/test_fees.py", "role": "test", "added": 90, "line": 3},
            {"path": "README.md", "role": "docs", "added": 3},
            {"path": "uv.lock", "role": "lockfile", "added": 300},
        ],
        facts=[{"kind": "auth_path", "path": "shop/login.py"}],
        proofs=[{"kind": "docs", "paths": ["README.md"]}],
        packages=[
            {"name": "django", "before": "5.2.1", "after": "5.2.2", "direct": True},
            {"name": "sqlparse", "before": "0.5.0", "after": "0.9.0"},
        ],
        tests={"runs": 3, "fail_before": ["tests/test_fees.py::test_free_from_100"]},
        toml="show_scores = false",
    ),
    "proof": lambda: _record(
        toml='show_scores = false\n[approve]\nproofs = ["formatting"]',
        proofs=[{"kind": "formatting", "paths": ["app.py"]}],
    ),
    "proof-off": lambda: _record(
        toml="show_scores = false",
        stages={"questions": {"status": "off", "rule": "no_model", "cause": "none is set"}},
        proofs=[{"kind": "formatting", "paths": ["app.py"]}],
    ),
    "deny": lambda: _record({"malicious": 0.93}, ENFORCE + "show_scores = false"),
    "signed-off": lambda: _record(
        {"breaks": 0.4},
        ENFORCE + "show_scores = false",
        [{"kind": "override", "by": "maintainer", "reason": "The bound is right."}],
    ),
    "outage": lambda: _record(
        stages={
            "questions": {"status": "failed", "rule": "model_error", "cause": "the provider is unavailable"}
        }
    ).model_copy(update={"answers": {}, "score": None}),
}


def hostile(text, count=1):
    def many(item):
        return [item | {"path": f"{text}{n or ''}"} for n in range(count)]

    shown = dict.fromkeys(("setup", "call", "before", "after"), text)
    seen = {"start_line": 1, "line": 1, "category": text, "problem": text, "status": "confirmed"}
    return _record(
        {"undisclosed_behaviour": 0.9},
        signoffs=[{"kind": "override", "by": text, "reason": text}],
        stages={"referee": {"status": "failed", "rule": "referee_error", "cause": text}},
        files=many({}),
        facts=many({"kind": "secret", "line": 1, "detail": text}),
        unseen=many({"why": text, "harmless": True}),
        referee={
            "findings": many(WITNESS | shown | {"name": text, "detail": text}),
            "functions": many({"name": text, "status": "not-run", "reason": text})
            + many({"name": text, "status": "differs"}),
        },
        review={"findings": many(seen | shown), "notes": [text]},
        model={"versions": [text]},
        failed_checks=[{"name": text, "required": True}],
        head_config_error=text,
        notes=[text],
        packages=[{"name": text, "before": text, "after": text}],
    )
