"""The package that every lockfile parser returns, and helpers that normalise its source URLs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from prgate.domain.facts import normal_source
from prgate.facts.lockfiles.documents import Value, bounded

# A hash of one named thing, such as a wheel. The name "" stands for a list that does not say which is which.
Hash = tuple[str, str]

FILE = "(file)"
_MAX_KEY = 10_000
_ENDS = (" ", "-", ".t", ".zip")  # what follows the version in a file's name
_SCP = re.compile(r"(?:ssh://)?[\w.-]{1,64}@([\w.-]{1,255}):(?![0-9]+/)/?")
_SHORTHAND = re.compile(r"(github|gitlab|bitbucket):")
_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_SNAPSHOTS = (
    (r"https://codeload\.github\.com/([^/]+/[^/]+)/(?:legacy\.)?(?:tar\.gz|zip)/([\w.-]+)", "github.com"),
    (r"https://api\.github\.com/repos/([^/]+/[^/]+)/(?:zip|tar)ball/([\w.-]+)", "github.com"),
    (r"https://gitlab\.com/api/v4/projects/([^/]+)/repository/archive\.zip\?sha=(\w+)", "gitlab.com"),
    (r"https://bitbucket\.org/([^/]+/[^/]+)/get/(\w+)\.zip", "bitbucket.org"),
)


# The fields that say which package an entry is and where to get it, in any of the formats.
_IDENTITY = re.compile(
    r"(?:(?:description|state|source|dist|sdist|wheels|files|archive|resolution|vcs|hashes)\.){0,2}"
    r"(?:name|identity|package|version|resolved|resolution|tarball|url|file|registry|index|source|location"
    r"|repositoryURL|integrity|checksum|hash|hashes|sha256|shasum|contentHash|reference|revision)"
)
_FILE_STATISTICS = re.compile(r"(?:sdist|wheels|archive)\.(?:size|upload[_-]time)")


@dataclass(frozen=True, slots=True)
class Package:
    """No `sources` means a part of the repository itself. A git package's `version` ends in its commit."""

    name: str
    version: str
    sources: tuple[str, ...] = ()
    hashes: tuple[Hash, ...] = ()
    remark: str = ""
    install_script: bool = False
    entry: Value | None = field(default=None, compare=False)  # all that the lockfile says of it

    def details(self) -> set[tuple[str, str]]:
        """Each field of the entry that the other attributes do not account for, such as `bin`.

        Raises `ValueError` if the entry is nested too deeply or has an enormous key.
        """
        digests = {digest for _, digest in self.hashes}
        details = set()
        for keys, value in self.entry.leaves() if self.entry else ():
            if sum(map(len, keys)) > _MAX_KEY:
                raise ValueError("a key is too long")
            key = ".".join(keys)
            repeated = _IDENTITY.fullmatch(key) and self._accounts_for(value, digests)
            if not (repeated or _FILE_STATISTICS.fullmatch(key)):
                details.add((key, value))
        return details

    def _accounts_for(self, value: str, digests: set[str]) -> bool:
        if value.removeprefix("==") in (self.name, self.version):
            return True
        if value.partition("/")[2] in digests or digests.issuperset(value.split()):
            return True
        if not self.sources or " " in value:
            return False
        if normal_source(re.sub(r"^(?:registry|sparse)\+", "", value)) in self.sources:
            return True
        # The URL or name of a file of this very release. One of another version is worth showing.
        release = self.version.rpartition("#")[2]
        last = value.rpartition("/")[2]
        if (plain := last.partition("#"))[2] in digests:
            last = plain[0]
        return bool(release) and (
            last in digests or any(f"{edge}{release}{end}" in f"{last} " for edge in "-:#@" for end in _ENDS)
        )


def file_fields(document: Value, *package_keys: str) -> Iterator[Package]:
    """What a lockfile says outside its list of packages, as a pseudo-package so that a summary shows it."""
    if rest := document.without(*package_keys):
        yield Package(FILE, "", entry=rest)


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
    return normal_source(re.sub(r"^ssh://([^/]*?)(?::22)?(?=/)", r"https://\1", url))


def snapshot_of(url: str) -> tuple[str, str] | None:
    """The repository and commit, if the URL is a forge's archive of one commit."""
    for pattern, host in _SNAPSHOTS:
        if found := re.fullmatch(pattern, url):
            return normal_source(f"https://{host}/{found[1].replace('%2F', '/')}"), found[2]
    return None


@lru_cache(maxsize=64)  # most packages of a lockfile share one registry
def archive(url: str) -> str:
    return normal_source(bounded(url).partition("#")[0])
