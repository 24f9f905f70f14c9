"""Evidence of a clean change, to spoil one thing at a time, and the command line in this process."""

import json
from types import SimpleNamespace

import pytest

from tests.fakes.model import GOOD


def evidence(answers=(), *, paths=("app.py",), stages=(), **fields):
    """An answer of None is left out. A reversed answer mirrors its question's, unless it is given."""
    from prgate.domain.change import Subject
    from prgate.domain.evidence import Answer, ChangedFile, Evidence, ModelUse, Stage
    from prgate.rubric import BUILT_IN, VERSION

    values = {name: GOOD.get(name, 0.02) for name, q in BUILT_IN.items() if q.sees != "witnesses"}
    values |= answers
    mirrored = {
        f"{n}_reversed": 3 - (values[n] or 0) for n, question in BUILT_IN.items() if question.weighted
    }
    ok = dict.fromkeys(("read", "config", "facts", "questions", "referee"), Stage(status="ok"))
    defaults = {
        "subject": Subject(repo="o/r", number=7, base_ref="main", base_sha="a" * 40, head_sha="b" * 40),
        "stages": ok | dict(stages),
        "files": tuple(ChangedFile(path=path, added=5) for path in paths),
        "answers": {name: Answer(value=v) for name, v in (mirrored | values).items() if v is not None},
        "questions_version": VERSION,
        "model": ModelUse(versions=("jev-1.13.0",)),
    }
    return Evidence(**defaults | fields)


def effects(verdict):
    return {reason.rule: reason.effect for reason in verdict.reasons}


@pytest.fixture
def prgate(capsys, monkeypatch):
    """Runs a command, and gives its `code`, `out`, `err` and `json()`."""
    from prgate.cli.main import main

    def run(*args, env=()):
        for name, value in ({"COLUMNS": "110"} | dict(env)).items():
            monkeypatch.setenv(name, value)
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err, json=lambda: json.loads(out))

    return run
