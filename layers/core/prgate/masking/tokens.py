"""Finds API tokens by their issuers' prefixes."""

import json
import re
from base64 import b64encode, urlsafe_b64decode
from collections.abc import Iterator
from typing import NamedTuple

from prgate.masking.spans import SecretSpan


class TokenFormat(NamedTuple):
    """A token is one of `prefixes` and then `body`. Only the group `secret` is masked, if there is one."""

    kind: str
    prefixes: tuple[str, ...]
    body: str


_ALNUM = "[A-Za-z0-9]"
_URLSAFE = "[A-Za-z0-9_-]"
_BASE64 = "[A-Za-z0-9+/]"
_END = f"(?!{_ALNUM})"
_ASSIGNED = r"""["'\]]{0,2}[ \t]{0,40}(?:=>|:=|[=:, ])[ \t]{0,40}["']?"""
# As Kubernetes and many CI settings hold a key: its whole PEM file in base64.
_ENCODED_KEYS = tuple(
    b64encode(f"-----BEGIN {kind}PRIVATE KEY-----".encode()[:24]).decode()
    for kind in ("", "RSA ", "EC ", "DSA ", "OPENSSH ", "ENCRYPTED ")
)

# A body must not fail after an unbounded repeat, or a line of prefixes would take quadratic time.
FORMATS = (
    TokenFormat("github-token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), f"{_ALNUM}{{30,}}"),
    TokenFormat("github-token", ("github_pat_",), f"{_ALNUM}{{22}}_?{_ALNUM}{{30,}}"),
    TokenFormat("gitlab-token", ("glpat-", "gldt-", "glrt-", "glptt-", "gloas-"), f"{_URLSAFE}{{20,}}"),
    TokenFormat("aws-access-key", ("AKIA", "ASIA"), f"[A-Z0-9]{{16}}(?!{_BASE64})"),
    TokenFormat(
        "aws-secret-key",
        ("secret_access_key", "SECRET_ACCESS_KEY", "ecretAccessKey", "aws_secret_key", "AWS_SECRET_KEY"),
        f"{_ASSIGNED}(?P<secret>{_BASE64}{{40}})(?!{_BASE64})",
    ),
    TokenFormat("azure-key", ("AccountKey=", "SharedAccessKey="), f"(?P<secret>{_BASE64}{{43,86}}==?)"),
    TokenFormat("google-api-key", ("AIza",), f"{_URLSAFE}{{35}}(?!{_URLSAFE})"),
    TokenFormat("google-oauth-secret", ("GOCSPX-",), f"{_URLSAFE}{{28}}"),
    TokenFormat("google-oauth-token", ("ya29.",), f"{_URLSAFE}{{40,}}"),
    TokenFormat(
        "slack-token",
        ("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"),
        f"[0-9]{{1,16}}-(?:{_ALNUM}{{1,16}}-){{0,3}}{_ALNUM}{{10,}}",
    ),
    TokenFormat(
        "slack-webhook",
        ("hooks.slack.com/services/",),
        f"T[A-Z0-9]{{6,14}}/B[A-Z0-9]{{6,14}}/(?P<secret>{_ALNUM}{{20,}})",
    ),
    TokenFormat("discord-webhook", ("/api/webhooks/",), f"[0-9]{{17,20}}/(?P<secret>{_URLSAFE}{{60,}})"),
    TokenFormat("stripe-key", ("sk_live_", "rk_live_", "sk_test_", "rk_test_", "whsec_"), f"{_ALNUM}{{20,}}"),
    TokenFormat("anthropic-key", ("sk-ant-",), f"[a-z]{{3,5}}[0-9]{{2}}-{_URLSAFE}{{32,}}"),
    TokenFormat("openrouter-key", ("sk-or-v1-",), f"{_ALNUM}{{32,}}"),
    TokenFormat("openai-key", ("sk-proj-", "sk-svcacct-", "sk-admin-"), f"{_URLSAFE}{{32,}}"),
    TokenFormat("openai-key", ("sk-",), f"{_ALNUM}{{32,}}"),
    TokenFormat("groq-key", ("gsk_",), f"{_ALNUM}{{48,}}"),
    TokenFormat("xai-key", ("xai-",), f"{_ALNUM}{{80,}}"),
    TokenFormat("perplexity-key", ("pplx-",), f"{_ALNUM}{{48,}}"),
    TokenFormat("huggingface-token", ("hf_",), f"{_ALNUM}{{34,40}}{_END}"),
    TokenFormat("npm-token", ("npm_",), f"{_ALNUM}{{36,}}"),
    TokenFormat("npm-token", (":_authToken=",), "(?P<secret>[0-9a-f]{8}-[0-9a-f-]{27})"),
    TokenFormat("pypi-token", ("pypi-AgE",), f"{_URLSAFE}{{50,}}"),
    TokenFormat("rubygems-token", ("rubygems_",), "[0-9a-f]{48,}"),
    TokenFormat("docker-token", ("dckr_pat_", "dckr_oat_"), f"{_URLSAFE}{{27,}}"),
    TokenFormat("sendgrid-key", ("SG.",), rf"{_URLSAFE}{{22}}\.{_URLSAFE}{{43}}"),
    TokenFormat("shopify-token", ("shpat_", "shpca_", "shppa_", "shpss_"), "[0-9a-fA-F]{32,}"),
    TokenFormat("digitalocean-token", ("dop_v1_", "doo_v1_", "dor_v1_"), "[0-9a-f]{64,}"),
    TokenFormat("vault-token", ("hvs.", "hvb."), f"{_URLSAFE}{{90,}}"),
    TokenFormat("grafana-token", ("glsa_",), f"{_ALNUM}{{32}}_[0-9a-fA-F]{{8}}"),
    TokenFormat("linear-key", ("lin_api_",), f"{_ALNUM}{{40,}}"),
    TokenFormat("postman-key", ("PMAK-",), "[0-9a-f]{24}-[0-9a-f]{34}"),
    TokenFormat("atlassian-token", ("ATATT3",), "[A-Za-z0-9_=-]{100,}"),
    TokenFormat("databricks-token", ("dapi",), f"[0-9a-f]{{32}}{_END}"),
    TokenFormat("square-token", ("sq0atp-", "sq0csp-"), f"{_URLSAFE}{{22,}}"),
    TokenFormat("supabase-token", ("sbp_",), "[0-9a-f]{40,}"),
    TokenFormat("supabase-token", ("sb_secret_",), f"{_URLSAFE}{{30,}}"),
    TokenFormat("terraform-token", (".atlasv1.",), f"(?P<secret>{_ALNUM}{{60,}})"),
    TokenFormat(
        "telegram-token", (":AA",), f"(?<=[0-9]{{8}}:AA)(?P<secret>{_URLSAFE}{{32,33}})(?!{_URLSAFE})"
    ),
    TokenFormat("private-key", _ENCODED_KEYS, f"{_BASE64}{{64,}}={{0,2}}"),
    TokenFormat("age-key", ("AGE-SECRET-KEY-1",), "[A-Z0-9]{58}"),
    # A header stops where another could start, so that no run is scanned twice.
    TokenFormat(
        "jwt", ("eyJ",), rf"(?:{_ALNUM}|[_-](?!eyJ)){{10,}}+\.eyJ{_URLSAFE}{{4,}}+\.{_URLSAFE}{{20,}}"
    ),
)

# Any other prefix must start a word, or "task-" and base64 would be full of tokens.
_UNMISTAKABLE = ("ghp_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk-ant-", "sk-or-v1-")
_PLACEHOLDER = re.compile(
    r"example|placeholder|redacted|changeme|replace[_-]?me|your[_-]|your(?:api|token|key|secret)", re.I
)
_FILLER = re.compile(r"[xX0_-]")


def find_tokens(text: str) -> Iterator[SecretSpan]:
    for kind, prefixes, body in FORMATS:
        for prefix in prefixes:
            if prefix not in text:
                continue
            for match in re.finditer(_pattern(prefix, body), text):
                part = "secret" if "secret" in match.re.groupindex else 0
                if not is_placeholder(match["secret" if part else "body"]):
                    is_public = kind == "jwt" and _is_anonymous(match[0])
                    yield SecretSpan(*match.span(part), kind, "no" if is_public else "yes")


def _is_anonymous(jwt: str) -> bool:
    """Supabase and PostgREST give every browser a token whose role is `anon`."""
    try:
        claims = json.loads(urlsafe_b64decode(jwt.split(".")[1] + "=="))
    except (ValueError, RecursionError):
        return False
    return isinstance(claims, dict) and claims.get("role") == "anon"


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value)) or len(_FILLER.sub("", value)) * 3 < len(value)


def _pattern(prefix: str, body: str) -> str:
    # The prefix comes before the look-behinds, so that the engine can search for it as a literal.
    # The match runs to the end of the word, so that no tail is left to look like a second token.
    literal = re.escape(prefix)
    if "?P<secret>" in body:
        return literal + body
    starts_a_word = rf"(?<!{_ALNUM}{literal})|(?<=\\[nrt]{literal})|(?<=%[0-9A-F]{{2}}{literal})"
    if prefix in _UNMISTAKABLE:
        starts_a_word = ""
    return f"{literal}(?:{starts_a_word})(?P<body>{body}{_ALNUM}*+)"
