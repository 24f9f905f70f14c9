"""The stack's secret as the first release wrote it. The sample is never written again."""

import json
from pathlib import Path

from prgate.aws.secrets import Secrets


def test_a_secret_opens_whole():
    text = Path(__file__).with_name("secret-1.json").read_text()
    secrets = Secrets.parse(text)
    assert json.loads(secrets.dump()) == json.loads(text)
    assert secrets.has_app
    assert secrets.webhook_secrets == ("sample webhook_secret",)
    assert secrets.environment()["OPENROUTER_API_KEY"] == "sample openrouter_api_key"
