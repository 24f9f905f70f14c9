"""Histories whose truth is known: as samples, on the fake GitHub, and as a stored data set.

A title carries its own answers, as in "Change 7 [0.82]", so that a scripted model gives it that score.
"""

import random
import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest

from tests.fakes.evidence import evidence
from tests.fakes.model import FakeModel
from tests.fakes.snapshot import change_of

REPO = "octo/shop"
START = datetime(2024, 1, 1, tzinfo=UTC)
DAY = 86_400


def levels(score):
    best = dict.fromkeys(("scope_adherence", "test_evidence", "description_quality"), round(3 * score, 6))
    return best | {"blast_radius": round(3 - 3 * score, 6)}


def score_by_title(model):
    def level(name, request):
        written = re.search(r"\[([\d.]+)\]", request["state"]["title"])
        return levels(float(written[1]) if written else 0.9)[name]

    model.answers |= {name: lambda request, name=name: level(name, request) for name in levels(0)}
    return model


def pr(number, label="positive", **fields):
    from prgate.replay.history.labels import ClosedPull

    good = label == "positive"
    outcome = {"merged": good, "approved": good, "changes_requested": not good}
    when = START + timedelta(hours=number)
    return ClosedPull(
        **{"repo": REPO, "source": "github", "number": number, "closed_at": when} | outcome | fields
    )


@cache
def scoring(score):
    return evidence(levels(score))


def samples(rows):
    """Each row is a label, a score (None for a failed call) and a size, then any fields of its pr."""
    from prgate.domain.evidence import Stage
    from prgate.replay.judged_pull import Sample

    failed = evidence(stages={"questions": Stage(status="failed", rule="model_error")})
    return [
        Sample(pr(n, label, **dict(*more)), label, failed if score is None else scoring(score), score, lines)
        for n, (label, score, lines, *more) in enumerate(rows, 1)
    ]


def report_of(judged, config=None, **limits):
    from prgate.domain.config import Config
    from prgate.replay.report.build import JudgedHistory, build_report
    from prgate.replay.score_fit import FitLimits

    run = JudgedHistory(
        REPO, "github", "strict", config or Config(), [sample.pr for sample in judged], judged
    )
    return build_report(run, FitLimits(**limits))


def store_history(folder, model, rows):
    """Judges a made-up change for each label, score and size, and keeps it as a replay of GitHub would."""
    from prgate.domain.config import Config
    from prgate.replay.dataset.reply_cache import ParquetReplies
    from prgate.replay.dataset.store import DataSet
    from prgate.replay.evidence_store import EvidenceStore

    with DataSet(folder / "data") as data:
        archive = EvidenceStore(
            data, Config(), score_by_title(model).gateway(ParquetReplies(data)), None, None
        )
        prs = []
        for number, (label, score, lines) in enumerate(rows, 1):
            title, code = f"Change {number} [{score}]", [f"v{number} = f({n})\n" for n in range(lines)]
            files = {f"src/part_{number}.py": "".join(code), "tests/data.txt": f"{number}\n"}
            change = change_of({}, files, title=title, description="Why it is needed.")
            said = {"title": title, "description": change.description, "maintainer": number % 3 == 0}
            prs.append(pr(number, label, **said))
            subject = change.subject.model_copy(update={"repo": REPO, "number": number})
            archive.judge_and_store(prs[-1], replace(change, subject=subject))
            model.requests.clear()
        data.tables(REPO).put_prs(prs)


def separable(pairs, seed=0):
    """Positives and negatives in turn, which the score tells apart and the size does not."""
    rng = random.Random(seed)
    kinds = (("positive", 0.9), ("negative", 0.4))
    return [(label, score, rng.randint(1, 20)) for _ in range(pairs) for label, score in kinds]


def close_pulls(shop, rows):
    """Approves and merges each positive, and closes each negative after a request for changes."""
    for label, score, lines in rows:
        number = len(shop.pulls) + 1
        shop.hub.time = START.timestamp() + number * DAY
        pull = shop.open_pull({f"part_{number}.txt": f"{number}\n" * lines}, f"Change {number} [{score}]")
        pull.review("reviewer", "APPROVED" if label == "positive" else "CHANGES_REQUESTED")
        pull.merge(squash=True) if label == "positive" else pull.close("maintainer")


@pytest.fixture
def shop(github, monkeypatch):
    github.time = START.timestamp()
    monkeypatch.setenv("GITHUB_TOKEN", github.token)
    return github.repo(REPO)


@pytest.fixture
def replay(prgate, model):
    """Runs `prgate replay` with the scripted model."""
    score_by_title(model)

    def run(*args, target=REPO, env=()):
        return prgate("replay", target, "--no-referee", *args, env=model.env | dict(env))

    return run


@pytest.fixture(scope="session")
def _stored(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("stored"), FakeModel()
    store_history(folder, model, separable(30))
    model.close()
    return folder


@pytest.fixture
def stored(_stored, cache_dir):
    """A data set of 30 positives and 30 negatives: enough for a fit, and too few for the bound."""
    return shutil.copytree(_stored, cache_dir) / "data"
