"""What a job was given: the Action's inputs, and the event."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from prgate.domain.errors import InputError
from prgate.lifecycle.events import VERIFY_JOB
from prgate.models import Models

T = TypeVar("T")

_MODEL_INPUTS = {
    "provider": "PRGATE_PROVIDER",
    "model": "PRGATE_MODEL",
    "model-url": "PRGATE_MODEL_URL",
    "model-key": "PRGATE_MODEL_KEY",
    "typesafe-api-key": "TYPESAFE_API_KEY",
    "openrouter-api-key": "OPENROUTER_API_KEY",
}
_ALL_KEYS = ("TYPESAFE_API_KEY", "OPENROUTER_API_KEY", "PRGATE_MODEL_KEY", "PRGATE_CHAT_KEY")
_PROVIDER_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "AWS_SESSION_TOKEN")
_FAIL_ON = {
    "none": "none",
    "deny": "deny",
    "needs-human": "needs-human",
    "send_back": "deny",
    "human_review": "needs-human",
}
_COMMENT = {"true": None, "false": "never", "always": "always", "problems": "problems", "never": "never"}
# Every other event runs with the base repository's secrets and rights, whoever wrote the code.
_UNPRIVILEGED = ("pull_request", "workflow_dispatch")


@dataclass(frozen=True, slots=True)
class Inputs:
    repo: str
    event: str
    payload: dict[str, Any] = field(repr=False)
    token: str = field(repr=False)
    models: Models
    keyless: bool
    profile: str | None
    comment: str | None  # None leaves it to the config
    fail_on: str | None  # None leaves it to the mode
    fail_on_finding: bool
    number: int | None
    verify: bool  # run the project's tests, and judge nothing
    holds_key: bool  # of any provider, whether or not prgate is told to use it
    org_config: Path | None  # None reads it from GitHub
    org_config_token: str = field(repr=False)
    require_org_config: bool

    @classmethod
    def from_env(cls, env: Mapping[str, str]) -> Self:
        def given(name: str) -> str:
            return env.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()

        def chosen(name: str, choices: Mapping[str, T]) -> T | None:
            if (value := given(name).lower()) and value not in choices:
                raise InputError(f"the input {name} must be one of {', '.join(choices)}")
            return choices.get(value)

        number, org_config = given("pr-number"), given("org-config")
        if number and not (number.isascii() and number.isdecimal() and len(number) < 11 and int(number)):
            raise InputError("the input pr-number must be a pull request's number")
        keyed = {**env, **{variable: given(name) for name, variable in _MODEL_INPUTS.items() if given(name)}}
        models = Models.from_env(keyed)
        return cls(
            repo=env.get("GITHUB_REPOSITORY", ""),
            event=env.get("GITHUB_EVENT_NAME", ""),
            payload=_payload(env.get("GITHUB_EVENT_PATH", "")),
            token=given("github-token"),
            models=models,
            keyless=models == Models() and not any(keyed.get(name, "").strip() for name in _ALL_KEYS),
            profile=given("profile") or None,
            comment=chosen("comment", _COMMENT),
            fail_on=chosen("fail-on", _FAIL_ON),
            fail_on_finding=bool(chosen("fail-on-finding", {"true": True, "false": False})),
            number=int(number) if number else None,
            verify=bool(chosen("verify", {"true": True, "false": False})),
            holds_key=any(keyed.get(name, "").strip() for name in (*_ALL_KEYS, *_PROVIDER_KEYS)),
            org_config=Path(env.get("GITHUB_WORKSPACE", ""), org_config) if org_config else None,
            org_config_token=given("org-config-token"),
            require_org_config=bool(chosen("require-org-config", {"true": True, "false": False})),
        )

    @property
    def referees(self) -> bool:
        """Whether this job has no model and only runs the referee. It writes nothing but its summary."""
        return self.keyless and self.event in _UNPRIVILEGED

    @property
    def after_review(self) -> bool:
        """Whether this run was started by a review, or by the end of the workflow that a review starts."""
        run = self.payload["workflow_run"] if self.event == "workflow_run" else {}
        return "pull_request_review" in (self.event, run.get("event"))

    @property
    def after_verify(self) -> bool:
        """Whether this run was started by the end of the `prgate verify` workflow."""
        run = self.payload["workflow_run"] if self.event == "workflow_run" else {}
        return run.get("event") == "pull_request" and VERIFY_JOB in str(run.get("name"))


def _payload(path: str) -> dict[str, Any]:
    try:
        payload = json.loads(Path(path).read_bytes())
    except (OSError, ValueError):
        payload = None
    if not isinstance(payload, dict):
        raise InputError("GITHUB_EVENT_PATH names no event file: this runs only inside GitHub Actions")
    return payload
