"""List prices, context windows and aliases of the models that prgate knows by name."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ModelFacts:
    price: float  # dollars per million input tokens
    output_price: float
    window: int | None  # tokens


# A chat model with no known price is charged like a top model, so that a budget still limits it.
UNKNOWN = ModelFacts(5.0, 25.0, None)
# By the maker's id, which each provider wraps in a prefix and a suffix of its own. December 2026.
_KNOWN = {
    "claude-haiku-5-5": ModelFacts(0.10, 0.50, 200_000),
    "claude-haiku-4-5": ModelFacts(1.0, 5.0, 200_000),
    "gpt-6-luna": ModelFacts(0.10, 0.50, 128_000),
    "gpt-oss-120b": ModelFacts(0.15, 0.60, 128_000),
    "gpt-oss-20b": ModelFacts(0.07, 0.30, 128_000),
    "nova-2-lite": ModelFacts(0.30, 2.50, 300_000),
}
_GEOGRAPHY = re.compile(r"(us|us-gov|eu|apac|jp|au|ca)\.")  # Bedrock charges a tenth more for these profiles
_ALIAS = re.compile(
    r".*latest|~.*|openrouter/(auto|free)|model-router|.*prompt-router/.*"
    # Older models have dated ids, and the undated id points at the newest. Newer ones have no dated id.
    r"|claude-(haiku|sonnet|opus)-4-[0-5]"
    r"|(gpt-3\.5|gpt-4o?|gpt-4\.1|gpt-5|gpt-5\.[1-5]|o\d)(-(turbo|mini|nano|pro|codex))*"
)


def facts_of(model: str) -> ModelFacts:
    for name, facts in _KNOWN.items():
        if re.search(rf"(^|[./]){re.escape(name)}(-v?\d[\w:-]*)?$", model):
            markup = 1.1 if _GEOGRAPHY.match(model) else 1
            return ModelFacts(facts.price * markup, facts.output_price * markup, facts.window)
    return UNKNOWN


def is_alias(model: str) -> bool:
    """Whether the provider can point this id at another model without notice."""
    return bool(_ALIAS.fullmatch(model))
