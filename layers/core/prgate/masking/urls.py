"""Credentials in URLs: the password before the host, and a secret in the query."""

import re
from collections.abc import Iterator

from prgate.masking.spans import SecretSpan
from prgate.masking.tokens import is_placeholder

# No quote, bracket, space, pipe or semicolon: with those, an interpolation or a command could pass for one.
_CHARACTERS = r"\w.~%!$&*+,=^#?\-"
_SLASHES = r":\\?/\\?/"  # JSON may escape them
# A generated password is often pasted with its slashes as they are. A port and path are no password.
_BASE64 = r"(?![0-9]{1,5}/)(?=[^@A-Z]{0,40}[A-Z])(?=[^@0-9]{0,40}[0-9])[A-Za-z0-9+/]{16,128}+={0,2}"
_USERINFO = re.compile(
    rf"{_SLASHES}(?P<user>[{_CHARACTERS}@{{}}<>]{{0,256}}+):"
    rf"(?P<password>[{_CHARACTERS}:@]{{1,512}}|{_BASE64})@(?=[\w\[${{%<])"
)
# A token as the user name. Shorter ones are real names, or public like the key of a Sentry DSN.
_TOKEN_ALONE = re.compile(rf"{_SLASHES}(?=[A-Za-z]{{0,64}}[0-9])([A-Za-z0-9]{{40,256}}+):?@(?=[\w\[${{%<])")
# In a shell, an unquoted & ends the URL and starts a command.
_COMMAND = re.compile(r"&[a-z.~][a-z.~-]++&|\$IFS")
_QUERY = re.compile(
    r"[?&](?:(?:access|private|auth)_token|api_?[kK]ey|client_secret|password|sig|X-Amz-Signature)="
    r"(?=[A-Za-z%._~+-]{0,64}[0-9])([A-Za-z0-9%._~-]{12,}+)(?![(\[])"
)
_PORT = re.compile(r"[0-9]{1,5}[?#,&]")
_VARIABLE = re.compile(r"\$[A-Za-z_]\w*|\$[0-9]|%[a-z]|%\w+%|[*.#x]+|__\w+__", re.I)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[^\W_]")
_PLACEHOLDER_WORDS = re.compile(
    r"(?:my|your|the|some|a|db|database|api|app|access|auth|personal|user|proxy|redis|super|top|here|key"
    r"|pass(?:word|wd|phrase)?|pwd?|secret|token|pat|test(?:ing)?|dummy|fake|sample|change|me|name"
    r"|foo|bar|baz|root|admin|guest|postgres|mysql|dev|local|p|b|y){1,5}(?:12345?6?)?",
    re.I,
)
_TOKEN_IS_THE_USER = ("x-oauth-basic", "x-oauth-token")


def find_url_credentials(text: str) -> Iterator[SecretSpan]:
    if "@" in text:
        for match in _TOKEN_ALONE.finditer(text):
            if not is_placeholder(match[1]):
                yield SecretSpan(*match.span(1), "url-token")
        for match in _USERINFO.finditer(text):
            part = "user" if match["password"] in _TOKEN_IS_THE_USER else "password"
            if match["user"] != match["password"] and not _is_placeholder_password(match[part]):
                yield SecretSpan(*match.span(part), "url-password")
    for match in _QUERY.finditer(text):
        if not is_placeholder(match[1]):
            yield SecretSpan(*match.span(1), "url-token")


def _is_placeholder_password(password: str) -> bool:
    return bool(
        not password
        or "{" in password
        or _COMMAND.search(password)
        or _PORT.match(password)
        or _VARIABLE.fullmatch(password)
        or is_placeholder(password)
        or _PLACEHOLDER_WORDS.fullmatch("".join(_WORD.findall(password)))
    )
