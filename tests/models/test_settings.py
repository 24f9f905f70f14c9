import pytest

from prgate.domain.errors import InputError
from prgate.models import Models
from prgate.models.known_models import UNKNOWN, facts_of, is_alias
from prgate.models.settings import PROVIDERS

OTHERS_KEYS = {
    "OPENAI_API_KEY": "o",
    "ANTHROPIC_API_KEY": "a",
    "AWS_ACCESS_KEY_ID": "id",
    "AWS_REGION": "eu-west-1",
}


def test_keys_that_merely_lie_in_the_environment_choose_nothing():
    assert Models.from_env(OTHERS_KEYS) == Models()
    with pytest.raises(InputError, match="PRGATE_PROVIDER"):
        Models.from_env(OTHERS_KEYS | {"PRGATE_CHAT_MODEL": "gpt-6-luna"})


@pytest.mark.parametrize(
    ("provider", "url", "base", "key"),
    [
        ("anthropic", "", "https://api.anthropic.com", "a"),
        (" OpenAI\n", "", "https://api.openai.com/v1", "o"),
        ("typesafe", "", "https://api.typesafe.ai", "t"),
        ("bedrock", "", "https://bedrock-runtime.eu-west-1.amazonaws.com", ""),
        ("anthropic", "https://api.anthropic.com/v1/", "https://api.anthropic.com", "a"),
        ("openai", "http://localhost:4000", "http://localhost:4000/v1", "o"),
        ("openai", "https://team.openai.azure.com", "https://team.openai.azure.com/openai/v1", ""),
        ("openai", "https://team.openai.azure.us/", "https://team.openai.azure.us/openai/v1", ""),
        ("anthropic", "https://example.com", "https://example.com", ""),
        ("system-one", "https://example.com", "https://example.com", ""),
    ],
)
def test_a_named_provider_gets_its_own_key_and_no_other_host_does(provider, url, base, key):
    env = OTHERS_KEYS | {"TYPESAFE_API_KEY": "t", "PRGATE_PROVIDER": provider, "PRGATE_MODEL_URL": url}
    endpoint = Models.from_env(env).decision
    assert (endpoint.base_url, endpoint.key) == (base, key)
    assert Models.from_env(env | {"PRGATE_MODEL_KEY": "mine"}).decision.key == "mine"


def test_bedrock_signs_for_the_region_in_its_url():
    url = "https://bedrock-runtime-fips.us-west-2.amazonaws.com"
    env = {"PRGATE_PROVIDER": "bedrock", "PRGATE_MODEL_URL": url, "AWS_REGION": "eu-west-1"}
    assert Models.from_env(env).decision.backend.region == "us-west-2"


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"PRGATE_PROVIDER": "claude"}, "must be one of bedrock, anthropic"),
        ({"PRGATE_PROVIDER": "anthropic", "OPENAI_API_KEY": "o"}, "ANTHROPIC_API_KEY"),
        ({"PRGATE_PROVIDER": "azure"}, "use openai and set PRGATE_MODEL_URL"),
        ({"PRGATE_MODEL_URL": "https://example.com/openai/deployments/a?api-version=1"}, "only the host"),
        ({"PRGATE_PROVIDER": "system-one"}, "PRGATE_MODEL_URL"),
        ({"PRGATE_PROVIDER": "bedrock", "AWS_REGION": "example.com/"}, "AWS_REGION"),
        ({"PRGATE_PROVIDER": "bedrock", "PRGATE_MODEL_WINDOW": "8k"}, "PRGATE_MODEL_WINDOW"),
        ({"PRGATE_PROVIDER": "bedrock", "PRGATE_MODEL_OUTPUT_PRICE": "-1"}, "PRGATE_MODEL_OUTPUT_PRICE"),
        ({"PRGATE_PROVIDER": "bedrock", "PRGATE_EMBEDDING_MODEL": "e"}, "PRGATE_CHAT_URL"),
    ],
)
def test_a_setting_that_cannot_be_right_is_named(env, named):
    with pytest.raises(InputError, match=named):
        Models.from_env(env)


def test_every_default_chat_model_has_a_price_and_is_pinned():
    for name in ("bedrock", "anthropic", "openai"):
        assert facts_of(PROVIDERS[name].model) != UNKNOWN
        assert not is_alias(PROVIDERS[name].model)


@pytest.mark.parametrize(
    ("env", "prices"),
    [
        ({"PRGATE_MODEL": "eu.anthropic.claude-haiku-4-5-20251001-v1:0"}, (1.1, 5.5)),
        ({"PRGATE_MODEL": "gpt-6-luna-pro"}, (5, 25)),
        ({"PRGATE_MODEL_PRICE": "3"}, (3, 15)),
        ({"PRGATE_MODEL": "local", "PRGATE_MODEL_PRICE": "0"}, (0, 0)),
    ],
)
def test_prices_come_from_the_variables_then_the_list_then_a_high_guess(env, prices):
    endpoint = Models.from_env({"PRGATE_PROVIDER": "bedrock"} | env).decision
    assert (endpoint.price, endpoint.output_price) == pytest.approx(prices)


def test_a_reviewer_with_no_price_is_not_free():
    [endpoint] = Models.from_env({"PRGATE_CHAT_URL": "https://example.com", "PRGATE_CHAT_MODEL": "m"}).chat
    assert endpoint.cost(1000, 0) > 0 < endpoint.cost(0, 1000)


def test_moving_aliases_are_told_from_pinned_ids():
    moving = ["jev-latest", "qwen3:latest", "claude-haiku-4-5", "gpt-4o", "gpt-5.4-mini", "openrouter/auto"]
    pinned = [
        "jev-1.13.0",
        "claude-haiku-4-5-20251001",
        "gpt-5.4-mini-2026-03-17",
        "us.amazon.nova-2-lite-v1:0",
    ]
    assert list(filter(is_alias, moving + pinned)) == moving
