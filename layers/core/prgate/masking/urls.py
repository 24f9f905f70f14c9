"""Finds credentials in URLs and in database connection strings."""

import re
from collections.abc import Iterator

from prgate.masking.assignments import looks_random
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
    r"(?=[A-Za-z%._~+-]{0,64}[0-9])([A-Za-z0-9%._~-]{12,}+(?:[!*+^@]++[A-Za-z0-9%._~-]++)*)(?![(\[])"
)
# Go's MySQL driver has no scheme: user:password@tcp(host).
_GO_DSN = re.compile(r"@(?:(?:tcp[46]?|unix|cloudsql)\(|\([\w.:-]{1,200}\)/)")
_GO_PASSWORD = re.compile(rf"(?P<user>[\w.%-]*+):(?P<password>[{_CHARACTERS}@/]++)\Z")
# Oracle's JDBC URL has user/password@host, and curl takes user:password as an option.
_USER_AND_PASSWORD = re.compile(
    r"""(?:jdbc:oracle:\w++:\w++/|curl [^\n]{0,200}?(?<= )(?:-u|--user) ["']?[\w.@-]++:)"""
    r"(?P<password>[\w.~%!$*+,=^#?-]{1,256}+)(?![({])"
)
# ADO.NET, ODBC and JDBC separate their settings with semicolons or &, and libpq with spaces.
_SETTING = re.compile(
    r"(?:[Pp]assword|PASSWORD|[Pp]wd|PWD)(?:=|(?<=Password) = )"
    rf"""(?:\{{(?=[^}}\s]*[^\w}}.])|'"""
    rf"""|\\?")?(?P<password>(?:(?!&\w+=)[{_CHARACTERS}@/:]){{1,256}}+)(?![(\[{{])"""
)
_OTHER_SETTING = re.compile(
    r"(?i:(?:server|data source|database|initial catalog|user ?id|uid|username|host|dsn) ?=[^;\n]{0,200};"
    r"|; ?(?:server|data source|database|initial catalog|user ?id|uid|username|host) ?=)"
    r"""|(?:^|["';])(?:Password|Pwd|PWD)=[^\s;]{1,256};"""
    r"|jdbc:|\b(?:host|hostaddr|dbname|user|sslmode|port)=[^\s,()]{1,200} +(?:host|dbname|user|sslmode"
    r"|port|password)="
    r"|\bpassword=[^\s,()]{1,200} +(?:host|dbname|user|sslmode|port)=|(?:sql|postgres"
    r"|mongodb)://\S{0,300}[?&]password="
)
_ATTRIBUTE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+,?|\w+,|\+.*")
_PORT = re.compile(r"[0-9]{1,5}[?#,&]")
_VARIABLE = re.compile(r"\$[A-Za-z_]\w*|\$[0-9]|%[a-z]|%\w+%|[*.#x]+|__\w+__", re.I)
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+)[0-9]{0,6}+[_.!-]?)++[0-9]{0,6}!?")
_LOOK_ALIKES = str.maketrans("03@$", "oeas")  # as in P@ssw0rd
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
                yield _password(match, part, "url-password")
        for host in _GO_DSN.finditer(text):
            start = max(host.start() - 200, text.rfind(" ", max(host.start() - 200, 0), host.start()) + 1, 0)
            dsn = _GO_PASSWORD.search(text, start, host.start())
            if dsn and not _is_placeholder_password(dsn["password"]):
                yield _password(dsn, "password", "url-password")
    for match in _USER_AND_PASSWORD.finditer(text) if "curl " in text or "jdbc:oracle" in text else ():
        if not _is_placeholder_password(match["password"]):
            yield _password(match, "password", "password")
    for match in _QUERY.finditer(text):
        if not is_placeholder(match[1]):
            yield SecretSpan(*match.span(1), "url-token")


def find_connection_passwords(text: str) -> Iterator[SecretSpan]:
    """A `password=` counts if its line has another setting of a connection, such as the host."""
    for match in _SETTING.finditer(text):
        value = match["password"]
        if _is_placeholder_password(value) or _is_code(match):
            continue
        before = text[max(match.start() - 300, 0) : match.start()].rpartition("\n")[2]
        after = text[match.start() : match.end() + 300].partition("\n")[0]
        if _OTHER_SETTING.search(before + after):
            yield _password(match, "password", "password")


def _is_code(setting: re.Match[str]) -> bool:
    """`password=config.pw` is code, but `;Password=Winter.Sun24;` is a password with a dot in it."""
    text, value = setting.string, setting["password"]
    between_semicolons = text.endswith(";", 0, setting.start()) and text.startswith(";", setting.end())
    return bool(_ATTRIBUTE.fullmatch(value)) and not (between_semicolons and any(map(str.isdigit, value)))


def _password(match: re.Match[str], part: str, kind: str) -> SecretSpan:
    spellings = (match[part], match[part].translate(_LOOK_ALIKES))
    is_words = any(map(_WORDS.fullmatch, spellings)) and not looks_random(match[part])
    return SecretSpan(*match.span(part), kind, "likely" if is_words else "yes")


def _is_placeholder_password(password: str) -> bool:
    return bool(
        not password
        or "{" in password
        or _COMMAND.search(password)
        or _PORT.match(password)
        or _VARIABLE.fullmatch(password)
        or is_placeholder(password)
        or _PLACEHOLDER_WORDS.fullmatch(re.sub(r"[_.-]", "", password))
    )
