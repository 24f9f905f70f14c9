import time
from typing import Literal

import pytest

from prgate.domain.change import Subject
from prgate.domain.errors import BudgetError, ModelError, TooLongError
from prgate.domain.frozen import Frozen
from prgate.models import DiskCache, Gateway, Models, RunBudget
from prgate.models.backends.openai import OPENAI
from prgate.models.chat import complete
from prgate.models.embeddings import embed


class Part(Frozen):
    size: Literal["small", "large"]
    note: str | None = None


class Order(Frozen):
    parts: list[Part]


GOOD = {"parts": [{"size": "small"}]}


def session_of(chat, cache=None, budget=None, **env):
    models = Models.from_env(chat.env | {"PRGATE_EMBEDDING_MODEL": "embed-1"} | env)
    return Gateway(models, cache, budget or RunBudget()).session(Subject(repo="o/r"))


def order(session, until=None):
    return complete(session, "system", "user", Order, "test", until)


@pytest.mark.parametrize(
    ("given", "base"),
    [
        ("http://localhost:11434", "http://localhost:11434/v1"),
        ("http://localhost:11434/v1", "http://localhost:11434/v1"),
        ("https://example.com/api", "https://example.com/api/v1"),
        ("https://example.com/openai", "https://example.com/openai/v1"),
        ("https://example.com/api/v1/chat/completions", "https://example.com/api/v1"),
        ("https://example.com/v1beta/openai", "https://example.com/v1beta/openai"),
        ("https://example.com/inference", "https://example.com/inference"),
    ],
)
def test_v1_is_added_only_where_it_is_surely_missing(given, base):
    assert OPENAI.base_url(given) == base


def test_the_schema_is_strict_and_has_no_references(chat):
    chat.reply = lambda _: GOOD
    assert order(session_of(chat, PRGATE_CHAT_URL=chat.url.removesuffix("/v1"))).parts == [Part(size="small")]
    asked = chat.requests[0]["response_format"]["json_schema"]
    assert asked["strict"] is True
    assert asked["schema"]["properties"]["parts"]["items"] == {
        "type": "object",
        "properties": {
            "size": {"type": "string", "enum": ["small", "large"]},
            "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        },
        "required": ["size", "note"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize("wrapped", ['```json\n{"parts": []}\n```', '<think>{"a": 1}</think>\n{"parts": []}'])
def test_a_fence_or_reasoning_around_the_json_is_ignored(chat, wrapped):
    chat.reply = lambda _: wrapped
    assert order(session_of(chat)).parts == []


def choice(**fields):
    return 200, {"model": "first", "choices": [fields]}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("Sure! Here is my answer.", "not the JSON"),
        ({"parts": [{"size": "secret-size"}]}, "not the JSON"),
        ("[" * 100_000, "not the JSON"),
        ("", "empty"),
        (choice(message={"content": None, "refusal": "No."}), "refused"),
        (choice(message={"content": '{"parts": []}'}, finish_reason="length"), "cut off"),
        ((200, {"model": "first", "choices": {}}), "empty"),
        ((429, {}), "rate"),
        ((404, {}), "no such model"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_reply_passes_to_the_next_model_and_alone_is_an_error(chat, bad, cause):
    chat.reply = lambda request: GOOD if request["model"] == "second" else bad
    session = session_of(chat, PRGATE_CHAT_MODEL="first, second, third")
    assert len(order(session).parts) == 1
    assert [request["model"] for request in chat.requests] == ["first", "second"]
    assert [call.model for call in session.calls] == ["second"]
    with pytest.raises(ModelError, match=cause) as error:
        order(session_of(chat))
    assert "secret" not in str(error.value)


def test_a_model_that_hangs_leaves_time_for_its_fallback(chat):
    chat.reply = lambda request: time.sleep(30 * (request["model"] == "first")) or GOOD
    assert order(session_of(chat, PRGATE_CHAT_MODEL="first,second"), time.monotonic() + 3).parts


def test_too_long_for_any_model_is_told_so_that_the_caller_can_split(chat):
    chat.reply = lambda request: (503 if request["model"] == "first" else 413, {})
    with pytest.raises(TooLongError):
        order(session_of(chat, PRGATE_CHAT_MODEL="first,second"))


def test_a_spent_budget_asks_no_model(chat):
    with pytest.raises(BudgetError):
        order(session_of(chat, budget=RunBudget(0.001), PRGATE_CHAT_PRICE="3", PRGATE_CHAT_MODEL="a,b"))
    assert not chat.requests


def test_replies_and_vectors_come_from_the_cache_the_second_time(chat):
    chat.reply = lambda _: GOOD
    sessions = [session_of(chat, DiskCache()) for _ in range(2)]
    first, second = [(order(session), embed(session, ["a text"], "test")) for session in sessions]
    assert first == second
    assert (len(chat.requests), len(chat.embedded)) == (1, 1)


def test_vectors_have_length_one_and_the_order_of_their_texts(chat):
    chat.vector = lambda text: [3.0, 4.0] if text == "39" else [0, -2]
    vectors = embed(session_of(chat), [str(n) for n in range(40)], "test")
    assert vectors[:39] == [[0, -1]] * 39
    assert vectors[39] == pytest.approx([0.6, 0.8], abs=0.01)


def test_vectors_without_an_index_keep_the_servers_order(chat):
    data = [{"embedding": [1, 0]}, {"embedding": [0, 1]}]
    chat.respond = lambda *_: (200, {"data": data})
    assert embed(session_of(chat), ["a", "b"], "test") == [[1, 0], [0, 1]]


@pytest.mark.parametrize("vector", [[], [0, 0], None, "text", [1, "x"], [1, float("nan")], [1, 2, 3]])
def test_a_bad_vector_is_an_error(chat, vector):
    chat.vector = lambda text: [1, 2] if text == "a" else vector
    with pytest.raises(ModelError, match="embedding model"):
        embed(session_of(chat), ["a", "b"], "test")
