"""Finds the hosts that a text links to or names, as a browser would read them."""

import html
import re
import unicodedata
from urllib.parse import unquote

_ATTRIBUTE = re.compile(r"""(?:href|src|srcset|action|poster)\s{0,9}=\s{0,9}("[^"]*+"|'[^']*+')""")
_AUTHORITY = re.compile(
    # Browsers accept any number of slashes or backslashes after http:, and // alone keeps the page's scheme.
    r"(?:\b(?:https?|ftps?|wss?):[/\\]*+|(?<=[a-z]:)//"
    r"|(?:(?<=[(<\"'=])|(?<=[:(] )|(?<=^))[/\\]{2,}+)([^\s/?#]++)",
    re.M,
)
_HOST = re.compile(r"[\w.-]*+")
_CONTINUES_HOST = re.compile(r"[^<\]]*?(?:@|\.\w)")
_NAME = re.compile(r"(?<![\w.-])[\w-]++(?:\.[\w-]++)++")
# A name without a scheme counts as a host under these domains. Others, such as .py and .sh, are mostly files.
_TOP_LEVEL = frozenset(
    [
        "com",
        "net",
        "org",
        "io",
        "dev",
        "app",
        "ai",
        "co",
        "xyz",
        "info",
        "biz",
        "me",
        "gg",
        "ly",
        "ru",
        "cn",
        "tk",
        "top",
        "site",
        "online",
        "cloud",
        "example",
    ]
)
# Nobody can publish on these: https://www.rfc-editor.org/rfc/rfc2606#section-3
_RESERVED = frozenset({"localhost", "127.0.0.1", "0.0.0.0", "example.com", "example.net", "example.org"})


def hosts_in(text: str) -> set[str]:
    """The hosts of links, pictures and mail addresses. One that is unclear is returned as it is written."""
    text = decoded(text)
    # A browser drops the line breaks and tabs inside an address.
    text = _ATTRIBUTE.sub(lambda found: re.sub(r"[\t\n]", "", found[0]), text)
    hosts = set()
    for authority in _AUTHORITY.findall(text):
        host = _HOST.findall(authority)[0]
        unclear = not host or _CONTINUES_HOST.match(authority, len(host))
        hosts.add(authority if unclear else host.rstrip("._"))
    for found in _NAME.finditer(text):
        name = found[0].strip("_")
        is_mail = text[found.start() - 1 : found.start()] == "@" and name[-1:].isalpha()
        domain = name.rpartition(".")[2]
        # Two letters before a slash are a country's domain, as in get.example.sh/install.
        has_path = len(domain) == 2 and domain.isalpha() and text.startswith("/", found.end())
        if is_mail or has_path or name.startswith("www.") or domain in _TOP_LEVEL:
            hosts.add(name)
    return {host.removeprefix("www.") for host in hosts} - _RESERVED


def decoded(text: str) -> str:
    """In lower case, with the escapes of Markdown, HTML and URLs undone."""
    text = unquote(html.unescape(re.sub(r"\\(?=[:/.@_-])", "", text)))
    return unicodedata.normalize("NFKC", text).replace("\u3002", ".").lower()
