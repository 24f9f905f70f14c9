"""What a provider's error response means, and whether to retry, split or stop.

No error quotes the response, which can echo the diff.
"""

import re

from prgate.domain.errors import ModelError, TooLongError

_NO_CREDIT = "the provider's account is out of credit"
_RATE_LIMIT = "the provider is limiting our rate"
_BAD_KEY = "the provider refused the key"
_NO_MODEL = "the provider has no such model or URL"
_TOO_LONG = "the provider found the request too long"
_NO_MEMORY = "the server has too little memory for this model and window"
_DAILY_QUOTA = "the account's daily token quota for this model is used up, or is zero: ask for a higher one"
_FIRST_USE_FORM = "this AWS account has not sent Anthropic's first-use form: fill it in, in Bedrock's console"
_NO_SUBSCRIPTION = (
    "this AWS account has no Marketplace subscription to the model: call it once with the permission "
    "aws-marketplace:Subscribe, as `prgate setup` does, and wait two minutes"
)
# Providers use one status for several causes, so the body is searched first. The first match counts.
_BY_BODY = (
    ((400, 429), rb"insufficient_quota|credit balance is too low|billing_hard_limit", _NO_CREDIT),
    ((400, 429), rb"api usage limits|spend_limit", "the account has reached the spending limit set for it"),
    ((400, 403), rb"unsupported.countr", "the provider does not serve this model in our country or region"),
    (
        (403,),
        rb"public access is disabled|virtual network",
        "the provider's network rules refuse our address",
    ),
    ((500,), rb"more system memory", _NO_MEMORY),
    ((413,), rb"rate_limit_exceeded", _RATE_LIMIT),  # Groq's limit of tokens a minute
    ((429,), rb"tokens per day", _DAILY_QUOTA),
    (
        (400,),
        rb"max_tokens_exceeded|context_length_exceeded|exceed_context_size|maximum context length"
        rb"|(prompt|input) is too long|too many input tokens|exceeds? (the )?context (limit|window)",
        _TOO_LONG,
    ),
    (
        (400,),
        rb"content.filter|content management policy|invalid_prompt",
        "the provider's content filter refused this diff",
    ),
    (
        (400,),
        rb"(unsupported|unrecognized|not supported).{0,80}max_(completion_)?tokens",
        "the model refuses the name of the token limit: max_completion_tokens goes with "
        "PRGATE_PROVIDER=openai, and max_tokens with PRGATE_CHAT_URL",
    ),
    (
        (400,),
        rb"max_?(completion_)?tokens|maximum tokens",
        "the model refuses our token limit, max_tokens: set PRGATE_MODEL_WINDOW, or choose another model",
    ),
    (
        (400,),
        rb"response_format|json_schema|output_config|tool_?choice|tool use",
        "the model does not support replies that follow a JSON schema: choose another model",
    ),
    ((400, 403, 404), rb"use.case (details|form)", _FIRST_USE_FORM),
    ((403,), rb"invalid_payment_instrument", "this AWS account has no valid payment method for the model"),
    ((403,), rb"marketplace", _NO_SUBSCRIPTION),
    ((403,), rb"service control policy", "a service control policy denies this model, or one of its regions"),
    ((403,), rb"not authorized to perform", "IAM does not allow bedrock:InvokeModel on this model"),
    ((403,), rb"have access to (the )?model", "this account has no access to the model"),
    ((403,), rb"security token|signature", "AWS refused the credentials, which may have expired"),
    (
        (400,),
        rb"on-demand throughput",
        "Bedrock serves this model only through an inference profile: put global. or us. before its id",
    ),
    ((400,), rb"operation not allowed", "AWS has not enabled Bedrock for this account: ask AWS Support"),
    ((400,), rb"model identifier is invalid|model_not_found|(unknown|invalid|not a valid) model", _NO_MODEL),
)
_BY_STATUS = {
    400: "the provider refused the request: check the model's id and the provider's URL",
    401: _BAD_KEY,
    402: _NO_CREDIT,
    403: _BAD_KEY,
    404: _NO_MODEL,
    413: _TOO_LONG,
    422: "the provider refused the request's shape",
    429: _RATE_LIMIT,
}


def error_for(status: int, body: bytes, *, is_json: bool, retry_after: float | None) -> ModelError:
    start = body[:4000].lower()
    found = (cause for statuses, sign, cause in _BY_BODY if status in statuses and re.search(sign, start))
    outage = status in (408, 424) or status >= 500  # Bedrock's 424 is an error inside the model
    usual = _BY_STATUS.get(status, "the provider is unavailable" if outage else "the provider gave no answer")
    cause = next(found, usual)
    if status == 403 and not is_json:
        cause = "the provider's firewall refused this diff for its content"
    message = f"{cause} (HTTP {status})"
    if cause == _TOO_LONG:
        return TooLongError(message)
    if (outage and cause != _NO_MEMORY) or cause in (_RATE_LIMIT, _DAILY_QUOTA):
        return ModelError(message, transient=True, retry_after=retry_after)
    return ModelError(message)
