import pytest

from prgate.domain.config import Config
from prgate.pipeline import record_of
from prgate.referee import NativeRunner
from prgate.replay.dataset.store import DataSet
from prgate.replay.evidence_store import EvidenceStore
from tests.fakes.history import pr
from tests.fakes.snapshot import change_of

CHANGE = change_of(
    {"app.py": "def adult(age: int) -> bool:\n    return age >= 18\n", "package-lock.json": "{}\n"},
    {
        "app.py": "def adult(age: int) -> bool:\n    return age > 18\n",
        "package-lock.json": '{"packages": {}}\n',
    },
    title="Refactor the check",
)


@pytest.mark.slow
def test_the_referees_witnesses_are_kept_asked_about_again_and_dropped_without_it(model, tmp_path):
    def archive(runner, read=None):
        return EvidenceStore(DataSet(tmp_path), Config(), model.gateway(), runner, read)

    def rules(evidence):
        return {reason.rule for reason in record_of(evidence, Config()).reasons}

    archive(None, lambda _: CHANGE).judge(pr(1))
    refereed = archive(NativeRunner(), lambda _: CHANGE)
    assert refereed.answered(pr(1), None) is None
    model.requests.clear()
    assert "not_a_refactor" in rules(refereed.judge(pr(1)).record)
    sent = sorted(map(str, model.requests))

    model.requests.clear()
    model.answers["undisclosed_behaviour"] = 0.9
    assert "undisclosed_behaviour" in rules(archive(NativeRunner()).judge(pr(1)).record)
    assert sorted(map(str, model.requests)) == sent
    without = archive(None)
    assert rules(without.evidence(without.answered(pr(1), model.version))) == set()
