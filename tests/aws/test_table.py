"""The table on moto. What the table in memory shares with it runs on both."""

import random

import pytest

from prgate.aws.table import DAY, DynamoTable
from prgate.domain.errors import PrgateError
from tests.fakes.aws import Clock, MemoryTable


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def dynamo(moto_aws, clock):
    return DynamoTable(moto_aws.table, moto_aws.dynamodb, clock)


@pytest.fixture(params=["moto", "memory"])
def table(request, clock):
    return request.getfixturevalue("dynamo") if request.param == "moto" else MemoryTable(clock)


def test_texts_come_back_by_key_and_by_prefix_in_order(table):
    for sk in ("b#2", "a#1", "b#10", "b#é"):
        table.put("p", sk, f"text {sk}", 1)
    table.put("other", "b#3", "elsewhere", 1)

    assert (table.get("p", "a#1"), table.get("p", "a")) == ("text a#1", None)
    assert list(table.query("p", "b#")) == [(sk, f"text {sk}") for sk in ("b#10", "b#2", "b#é")]
    assert len(list(table.query("p"))) == 4


def test_only_new_keeps_the_first_text_until_it_expires(table, clock):
    table.put("p", "s", "first", 1, only_new=True)
    table.put("p", "s", "second", 1, only_new=True)
    assert table.get("p", "s") == "first"

    clock.now += DAY
    assert (table.get("p", "s"), list(table.query("p"))) == (None, [])
    table.put("p", "s", "third", 1, only_new=True)
    assert table.get("p", "s") == "third"


def test_only_if_spares_a_text_that_has_changed(table):
    table.put("p", "s", "new", 1)
    table.delete("p", "s", only_if="old")
    assert table.get("p", "s") == "new"

    table.delete("p", "s", only_if="new")
    table.delete("p", "s")
    assert table.get("p", "s") is None


def test_a_counter_reaches_its_limit_and_never_passes_it(table):
    added = [table.add("p", "s", amount, 1, limit=10) for amount in (11, 6, 5, 4, 1)]
    assert added == [False, True, False, True, False]
    assert table.add("p", "s", -3, 1)
    assert [table.add("p", "s", amount, 1, limit=10) for amount in (4, 3)] == [False, True]


def test_a_text_far_past_the_item_limit_comes_back_whole(dynamo, moto_aws):
    text = random.Random(1).randbytes(1_200_000).hex() + "é"
    dynamo.put("p", "s", text, 1)

    assert dynamo.get("p", "s") == text
    assert len(moto_aws.items()) > 4


def test_a_query_reads_past_one_page(dynamo):
    for number in range(5):
        dynamo.put("p", str(number), "x" * 300_000, 1)

    assert [sk for sk, _ in dynamo.query("p")] == list("01234")


def test_an_item_of_a_later_format_is_refused(dynamo, moto_aws):
    dynamo.put("p", "s", "text", 1)
    [item] = moto_aws.items()
    moto_aws.dynamodb.put_item(TableName=moto_aws.table, Item=item | {"format": {"N": "2"}})

    with pytest.raises(PrgateError, match="format"):
        dynamo.get("p", "s")


def test_a_failure_of_dynamodb_is_named_and_worth_another_try(moto_aws):
    with pytest.raises(PrgateError, match="ResourceNotFoundException") as raised:
        DynamoTable("absent", moto_aws.dynamodb).get("p", "s")
    assert raised.value.transient
