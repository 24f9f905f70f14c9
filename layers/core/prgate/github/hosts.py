"""Where GitHub lives (github.com, GHE.com or a server of one's own), and how pull requests are named."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from prgate.domain.errors import InputError
from prgate.domain.loopback import is_loopback

PUBLIC_API = "https://api.github.com"

_REPO = r"(?P<repo>[A-Za-z0-9][\w-]{0,99}/(?!\.\.?(?:[/#]|$))[\w.-]{1,100})"
_NUMBER = r"(?P<number>[1-9][0-9]{0,9})"
_SHORT = re.compile(rf"{_REPO}#{_NUMBER}", re.ASCII)
_URL = re.compile(rf"https?://(?P<host>[\w.:-]+)/{_REPO}/pull/{_NUMBER}(?:[/?#].*)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class PullRef:
    repo: str
    number: int
    host: str | None = None  # known only from a URL

    def __str__(self) -> str:
        return f"{self.repo}#{self.number}"


def parse_pull_ref(text: str) -> PullRef | None:
    """Reads a pull request's URL or `owner/repo#N`. Anything else gives None."""
    found = _SHORT.fullmatch(text.strip()) or _URL.fullmatch(text.strip())
    if not found:
        return None
    host = found.groupdict().get("host")
    return PullRef(found["repo"], int(found["number"]), host and host.lower().removeprefix("www."))


def is_repo_name(text: str) -> bool:
    return re.fullmatch(_REPO, text, re.ASCII) is not None


def checked_api_url(url: str) -> str:
    url = url.strip().rstrip("/")
    found = re.fullmatch(r"https?://(?:[\w.-]+|\[::1\])(?::([0-9]{1,5}))?(?:/[\w./-]*)?", url, re.ASCII)
    if not found or int(found[1] or 0) > 65535:
        raise InputError(f"GitHub's API URL must look like {PUBLIC_API} or https://HOST/api/v3")
    if url.startswith("http:") and not is_loopback(url):
        raise InputError("GitHub's API URL must start with https://, since a token is sent to it")
    return url


def graphql_url(api_url: str) -> str:
    return (api_url.removesuffix("/v3") if api_url.endswith("/api/v3") else api_url) + "/graphql"


def web_url(api_url: str) -> str:
    """The site that people open, such as https://github.com."""
    parts = urlsplit(api_url)
    return f"{parts.scheme}://{parts.netloc if parts.path else parts.netloc.removeprefix('api.')}"


def api_url_of(host: str) -> str:
    """The API of the site at `host`, such as github.example.com."""
    hosted = host == "github.com" or host.endswith(".ghe.com")
    return f"https://api.{host}" if hosted else f"https://{host}/api/v3"
