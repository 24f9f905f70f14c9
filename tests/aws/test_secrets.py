import boto3
import pytest

from prgate.aws.secrets import MAX_AGE_SECONDS, MIN_AGE_SECONDS, Secrets, SecretStore
from prgate.domain.errors import InputError
from tests.fakes.aws import Clock


def test_unset_and_unknown_keys_are_left_out():
    stored = '{"format": "1", "webhook_secret": "w", "github_token": "t", "model_key": "m", "unknown": "x"}'
    secrets = Secrets.parse(stored)
    assert secrets == Secrets(webhook_secret="w", github_token="t", model_key="m")
    assert secrets.environment() == {"PRGATE_MODEL_KEY": "m"}
    assert Secrets.parse(secrets.dump()) == secrets


def test_no_value_shows_when_secrets_are_printed():
    assert "hidden" not in f"{Secrets(webhook_secret='hidden')!r} {Secrets(model_key='hidden')}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"model_key": "hidden', "not JSON"),
        ('["hidden"]', "not a JSON object"),
        ('{"format": "2"}', "format"),
        ('{"model_key": ["hidden"]}', "`model_key`"),
        ('{"previous_webhook_secret_until": "hidden"}', "whole number"),
    ],
)
def test_a_spoilt_secret_is_refused_without_being_quoted(text, cause):
    with pytest.raises(InputError, match=cause) as raised:
        Secrets.parse(text)
    assert "hidden" not in str(raised.value)


def test_a_change_is_seen_within_a_minute_or_at_a_refresh_but_refreshes_are_rationed(moto_aws):
    client, clock = boto3.client("secretsmanager"), Clock()
    arn = client.create_secret(Name="prgate")["ARN"]
    reader, writer = SecretStore(client, arn, clock), SecretStore(client, arn)
    assert reader.get() == Secrets()

    writer.put(Secrets(model_key="first"))
    assert reader.refresh() == Secrets()
    clock.now += MIN_AGE_SECONDS
    assert reader.get() == Secrets()
    assert reader.refresh().model_key == "first"

    writer.put(Secrets(model_key="second"))
    clock.now += MAX_AGE_SECONDS
    assert reader.get().model_key == "second"
