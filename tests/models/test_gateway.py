from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prgate.domain.change import Subject
from prgate.domain.errors import InputError, ModelError
from prgate.domain.in_memory import change_between
from prgate.models import DiskCache, Gateway, Models, RunBudget
from prgate.models.answers import _checked
from prgate.pipeline import judge
from prgate.rubric import BUILT_IN
from tests.fakes.evidence import effects

CHANGE = change_between({"a.js": b"one()\n"}, {"a.js": b"two()\n"}, "o/r", "Call two", "Because.")


@pytest.fixture
def gateway(model):
    gateway = model.gateway(DiskCache())
    judge(CHANGE, gateway)
    model.requests.clear()
    return gateway


def test_a_repeated_run_asks_nothing_even_on_another_commit(model, gateway):
    model.answers["breaks"] = 0.9
    record = judge(replace(CHANGE, subject=Subject(repo="o/r", head_sha="c" * 40)), gateway)
    assert (model.requests, record.verdict, record.model.cached, record.model.cost_usd) == (
        [],
        "approve",
        True,
        0,
    )


def test_an_edited_description_asks_only_the_call_that_sees_it(model, gateway):
    judge(replace(CHANGE, description="Edited."), gateway)
    assert model.requests == model.asked("aligned")
    assert len(model.requests) == 1


def test_another_repository_shares_no_reply(model, gateway):
    judge(replace(CHANGE, subject=Subject(repo="o/other")), gateway)
    assert len(model.requests) == 2


def test_an_alias_is_always_asked(model):
    gateway = Gateway(Models.from_env(model.env | {"PRGATE_MODEL": "jev-latest"}), DiskCache())
    judge(CHANGE, gateway)
    judge(CHANGE, gateway)
    assert len(model.requests) == 4


def test_a_cached_reply_is_asked_again_when_a_fresh_one_names_another_version(model, gateway):
    model.version, model.answers["breaks"] = "jev-1.13.1", 0.9
    record = judge(replace(CHANGE, description="Edited."), gateway)
    assert (len(model.requests), record.model.versions) == (2, ("jev-1.13.1",))
    assert effects(record) == {"breaks": "hold"}


def test_a_damaged_cache_entry_is_asked_again(model, gateway, cache_dir):
    for path in cache_dir.rglob("*.json"):
        path.write_bytes(path.read_bytes()[:50])
    assert (judge(CHANGE, gateway).verdict, len(model.requests)) == ("approve", 2)


def test_a_cache_that_cannot_be_written_costs_no_verdict(model, tmp_path):
    (tmp_path / "file").touch()
    assert judge(CHANGE, model.gateway(DiskCache(tmp_path / "file"))).verdict == "approve"


def test_a_spent_budget_holds_and_asks_nothing(model):
    assert effects(judge(CHANGE, model.gateway(budget=RunBudget(1e-6)))) == {"budget": "hold"}
    assert model.requests == []


def test_the_budget_is_charged_what_the_replies_say(model):
    budget = RunBudget(1)
    record = judge(CHANGE, model.gateway(budget=budget))
    assert budget.spent_usd == pytest.approx(record.model.input_tokens * 0.042 / 1e6)


def test_requests_are_logged_only_when_debugging(model, caplog, monkeypatch):
    judge(CHANGE, model.gateway())
    assert "two()" not in caplog.text
    monkeypatch.setenv("PRGATE_DEBUG", "1")
    judge(CHANGE, model.gateway())
    assert "two()" in caplog.text


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({"OPENROUTER_API_KEY": "k\n"}, ("https://openrouter.ai/api", "typesafe/jev-1.13", "k")),
        ({"TYPESAFE_API_KEY": "k", "PRGATE_MODEL_URL": ""}, ("https://api.typesafe.ai", "jev-1.13.0", "k")),
        (
            {"TYPESAFE_API_KEY": "k", "PRGATE_MODEL_URL": "http://[::1]:1/"},
            ("http://[::1]:1", "jev-1.13.0", ""),
        ),
    ],
)
def test_a_key_picks_its_provider_and_goes_to_no_other(env, expected):
    endpoint = Models.from_env(env).decision
    assert (endpoint.url, endpoint.model, endpoint.key) == expected


@pytest.mark.parametrize(
    "env",
    [
        {"PRGATE_MODEL_URL": "http://example.com"},
        {"PRGATE_MODEL_URL": "http://localhost.example.com"},
        {"PRGATE_MODEL_URL": "https://example.com:port"},
        {"PRGATE_MODEL_KEY": "k"},
        {"TYPESAFE_API_KEY": "k", "PRGATE_MODEL_PRICE": "cheap"},
        {"TYPESAFE_API_KEY": "k\u200b"},
    ],
)
def test_a_setting_that_cannot_be_right_is_named(env):
    with pytest.raises(InputError, match=list(env)[-1]):
        Models.from_env(env)


scalars = (
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["noul", "score", "approve"])
)
values = scalars | st.lists(scalars) | st.dictionaries(st.sampled_from(["0", "3", "9", "deny"]), scalars)


@given(st.sampled_from(["breaks", "blast_radius", "verdict"]), values, values, values)
def test_any_answer_is_either_refused_or_in_range(name, value, confidence, probabilities):
    question = BUILT_IN[name]
    given = {
        "type": question.stored_type,
        question.stored_type: value,
        "confidence": confidence,
        "probabilities": probabilities,
    }
    try:
        kept = _checked(name, question, given)
    except ModelError:
        return
    assert 0 <= question.goodness(kept[question.stored_type]) <= 1
