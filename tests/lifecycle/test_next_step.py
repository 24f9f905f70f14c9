import pytest

from prgate.domain.change import Subject
from prgate.domain.config import Config
from prgate.domain.errors import ConfigError, ModelError
from prgate.domain.evidence import Evidence
from prgate.lifecycle.next_step import next_step
from prgate.pipeline import failed_record, record_of

SUBJECT = Subject(repo="octo/shop", base_ref="main", head_sha="a" * 40)
STORED = {
    "nothing": None,
    "a verdict": record_of(Evidence(subject=SUBJECT, stages={}), Config()),
    "an outage": failed_record(SUBJECT, ModelError("503", transient=True)),
    "a refusal": failed_record(SUBJECT, ModelError("400")),
    "a broken config": failed_record(SUBJECT, ConfigError("line 1")),
}


@pytest.mark.parametrize(
    ("stored", "trigger", "flags", "step"),
    [
        ("nothing", "change", "", "judge"),
        ("nothing", "other", "", "judge"),
        ("nothing", "change", "out_of_attempts", "fail"),
        ("nothing", "rejudge", "skips_draft", "skip_draft"),
        ("nothing", "change", "skips_draft out_of_attempts", "skip_draft"),
        ("a verdict", "change", "", "decide_again"),
        ("a verdict", "other", "", "decide_again"),
        ("a verdict", "other", "out_of_attempts", "decide_again"),
        ("a verdict", "other", "interrupted", "judge"),
        ("a verdict", "other", "interrupted out_of_attempts", "fail"),
        ("a verdict", "rejudge", "", "judge"),
        ("a verdict", "rejudge", "out_of_attempts", "fail"),
        ("a verdict", "rejudge", "skips_draft interrupted", "decide_again"),
        ("an outage", "change", "", "judge_once"),
        ("an outage", "change", "out_of_attempts", "decide_again"),
        ("an outage", "change", "skips_draft", "decide_again"),
        ("an outage", "other", "", "decide_again"),
        ("an outage", "other", "interrupted", "judge_once"),
        ("an outage", "rejudge", "", "judge"),
        ("a refusal", "change", "", "decide_again"),
        ("a refusal", "change", "interrupted", "judge_once"),
        ("a broken config", "change", "", "decide_again"),
        ("a broken config", "change", "interrupted", "judge"),
    ],
)
def test_the_next_step_follows_from_what_is_stored_and_what_happened(stored, trigger, flags, step):
    assert next_step(STORED[stored], trigger, **dict.fromkeys(flags.split(), True)) == step
