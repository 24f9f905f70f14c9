"""Finds a Bedrock model that an account can use in its region."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from prgate.models import Models
from prgate.models.backends.bedrock import BedrockBackend

if TYPE_CHECKING:
    from boto3 import Session

# The best first. Nova and gpt-oss need no first-use form and no subscription.
_WITH_PROFILES = ("anthropic.claude-haiku-5-5", "amazon.nova-2-lite-v1:0")
_IN_REGION = ("openai.gpt-oss-120b-1:0",)
_GEOGRAPHIES = {"us-gov-": "us-gov", "us-": "us", "eu-": "eu", "ap-": "apac"}
_PROFILE_PREFIX = re.compile(r"\A(global|us|us-gov|eu|apac|jp|au|ca)\.")


def candidate_models(region: str) -> list[str]:
    """Each model's profile for the region's geography comes before its global one."""
    geography = next((name for start, name in _GEOGRAPHIES.items() if region.startswith(start)), None)
    scopes = [geography, "global"] if geography else ["global"]
    return [*(f"{scope}.{model}" for model in _WITH_PROFILES for scope in scopes), *_IN_REGION]


def where_it_runs(model: str, region: str) -> str:
    if not (scope := _PROFILE_PREFIX.match(model)):
        return f"Diffs stay in AWS, in {region}."
    regions = "any commercial region" if scope[1] == "global" else f"any region of the {scope[1]} geography"
    return f"Diffs stay in AWS, and may be processed in {regions}."


def operator_models(settings: Mapping[str, str], session: "Session") -> Models:
    """The decision model of these settings. Bedrock is called with the operator's credentials."""
    endpoint = Models.from_env({**settings, "AWS_REGION": session.region_name}).decision
    if endpoint and isinstance(endpoint.backend, BedrockBackend):
        endpoint = replace(endpoint, backend=BedrockBackend(endpoint.backend.region, session))
    return Models(endpoint)


def subscription_problem(session: "Session", model: str) -> str | None:
    """Calls can succeed for 15 minutes before a subscription fails, so a working call is not enough.

    https://docs.aws.amazon.com/bedrock/latest/userguide/model-access.html
    """
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    if "anthropic." not in model:
        return None
    client = session.client("bedrock", config=Config(retries={"total_max_attempts": 1}))
    try:
        found = client.get_foundation_model_availability(modelId=_PROFILE_PREFIX.sub("", model))
    except (BotoCoreError, ClientError):
        return "its subscription could not be checked, which takes bedrock:GetFoundationModelAvailability"
    if (status := found.get("agreementAvailability", {}).get("status")) != "AVAILABLE":
        return f"its Marketplace subscription is {status}, so calls may stop working within 15 minutes"
    if found.get("authorizationStatus") != "AUTHORIZED":
        return "the account is not authorised to use it: send Anthropic's first-use form in Bedrock's console"
    return None
