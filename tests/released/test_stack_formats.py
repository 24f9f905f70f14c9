"""A table and a job as the first release wrote them. The samples are never written again."""

import base64
import json
from pathlib import Path

import pytest

from prgate.aws.budget import BudgetLimits, DailyBudget
from prgate.aws.reply_cache import TableCache
from prgate.aws.store import Store
from prgate.aws.table import DynamoTable
from prgate.domain.errors import BudgetError
from prgate.lifecycle.jobs import parse_job
from prgate.pipeline import record_of

HERE = Path(__file__).parent
WRITTEN_AT = 1_790_000_000
REPO, HEAD = "octo/bank", "f5aefeaefbca8cc146ba025c0269d97494829172"


@pytest.fixture
def table(moto_aws):
    for item in map(json.loads, (HERE / "table-1.jsonl").read_text().splitlines()):
        if "gzip" in item:
            item["gzip"]["B"] = base64.b64decode(item["gzip"]["B"])
        moto_aws.dynamodb.put_item(TableName=moto_aws.table, Item=item)
    return DynamoTable(moto_aws.table, moto_aws.dynamodb, lambda: WRITTEN_AT)


def test_a_pull_request_opens_with_its_verdicts_and_sign_offs(table):
    store = Store(table).repo_by_id(1, REPO)
    state, [claim], [stored] = store.state(1), store.claims(HEAD), store.verdicts()
    [in_parts] = Store(table).repo("octo/long").verdicts()

    assert (state.place.sha, state.revision, state.phase, len(state.groups)) == (HEAD, 2, "settled", 1)
    assert (claim.place, claim.report.result) == (state.place, "success")
    assert (store.denial(state.place), store.pushers(HEAD, "topic-1")) == (
        ("malicious",),
        {"author"},
    )
    assert [(word.kind, word.by, word.void) for word in store.signoff_events(1)] == [
        ("approval", "reviewer", ""),
        ("override", "maintainer", ""),
    ]
    again = record_of(stored.record, stored.record.config, stored.record.signoffs)
    assert (stored.at, again.verdict, again.passes) == (WRITTEN_AT, "deny", True)
    assert (in_parts.record.verdict, in_parts.record.passes) == ("deny", False)


def test_the_replies_the_budget_and_the_sweepers_items_open(table):
    cache, store = TableCache(table, REPO), Store(table)
    version = cache.served("https://models.example.com jev-1.13.0")
    reply = cache.find(REPO, "42d0cede7d3aae1c9322435e325aaa1a932233340fd3a72685e2226aac98b2a0", version)
    [(_, reminder)] = store.reminders()

    assert (reply.sha, reply.body["model"]) == (HEAD, "jev-1.13.0")
    assert (reminder.due, parse_job(reminder.job).deaths) == (WRITTEN_AT + 1200, 1)
    assert store.redeliveries().since == WRITTEN_AT - 60
    budget = DailyBudget(table, BudgetLimits(0.001, 1, 1), REPO, fork=False, now=WRITTEN_AT)
    budget.reserve(0.001 - 0.00017451)
    with pytest.raises(BudgetError):
        budget.reserve(1e-9)


def test_a_job_opens():
    job = parse_job((HERE / "job-1.json").read_text())

    assert (job.kind, job.group, job.installation, job.sha) == ("override", "octo/bank#1", 77, HEAD)
    assert (job.by, job.id, job.text, job.at) == (
        "maintainer",
        1014,
        "A test fixture",
        "2026-09-21T14:13:20Z",
    )
