"""The package that every lockfile parser returns, and helpers that normalise its source URLs."""

import re
from typing import NamedTuple

from prgate.domain.facts import normal_source

# A hash of one named thing, such as a wheel. The name "" stands for a list that does not say which is which.
Hash = tuple[str, str]

_MAX_VALUE = 1000
_SCP = re.compile(r"(?:ssh://)?[\w.-]{1,64}@([\w.-]{1,255}):(?![0-9]+/)/?")
_SHORTHAND = re.compile(r"(github|gitlab|bitbucket):")
_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_SNAPSHOTS = (
    (r"https://codeload\.github\.com/([^/]+/[^/]+)/(?:legacy\.)?(?:tar\.gz|zip)/([\w.-]+)", "github.com"),
    (r"https://api\.github\.com/repos/([^/]+/[^/]+)/(?:zip|tar)ball/([\w.-]+)", "github.com"),
    (r"https://gitlab\.com/api/v4/projects/([^/]+)/repository/archive\.zip\?sha=(\w+)", "gitlab.com"),
    (r"https://bitbucket\.org/([^/]+/[^/]+)/get/(\w+)\.zip", "bitbucket.org"),
)


class Package(NamedTuple):
    """No `sources` means a part of the repository itself. A git package's `version` ends in its commit."""

    name: str
    version: str
    sources: tuple[str, ...] = ()
    hashes: tuple[Hash, ...] = ()
    remark: str = ""


def bounded(value: str) -> str:
    """One value can be repeated for every package, so a huge one would take quadratic time and memory."""
    if len(value) > _MAX_VALUE:
        raise ValueError("a name, version or URL is too long")
    return value


def default_registry(ecosystem: str) -> str:
    """The source of a package for which the file names none."""
    return f"default:{ecosystem}"


def git_repository(url: str) -> str:
    """One spelling for a repository, whatever the commit and whether it is reached by ssh or https."""
    url = re.split(r"[#?]", bounded(url).removeprefix("git+"), maxsplit=1)[0]
    if short := _SHORTHAND.match(url):
        url = f"https://{_FORGES[short[1]]}/{url[short.end() :]}"
    elif scp := _SCP.match(url):
        url = f"https://{scp[1]}/{url[scp.end() :]}"
    return normal_source(re.sub(r"^ssh://", "https://", url))


def snapshot_of(url: str) -> tuple[str, str] | None:
    """The repository and commit, if the URL is a forge's archive of one commit."""
    for pattern, host in _SNAPSHOTS:
        if found := re.fullmatch(pattern, url):
            return normal_source(f"https://{host}/{found[1].replace('%2F', '/')}"), found[2]
    return None


def archive(url: str) -> str:
    return normal_source(bounded(url).partition("#")[0])
