"""Which repositories may use the stack. The webhook function imports this: standard library only."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class AllowList:
    """A repository may use the stack if it or its owner is listed, or if nothing is."""

    owners: frozenset[str] = frozenset()
    repositories: frozenset[str] = frozenset()

    @classmethod
    def of(cls, owners: str, repositories: str) -> Self:
        """Each is a list of names, separated by commas."""
        return cls(*(frozenset(names.lower().replace(",", " ").split()) for names in (owners, repositories)))

    @classmethod
    def from_env(cls, environ: Mapping[str, str]) -> Self:
        return cls.of(
            environ.get("PRGATE_ALLOWED_OWNERS", ""), environ.get("PRGATE_ALLOWED_REPOSITORIES", "")
        )

    def allows(self, repo: str) -> bool:
        if not self.owners and not self.repositories:
            return True
        return repo.lower() in self.repositories or repo.lower().partition("/")[0] in self.owners

    def allows_any_of(self, owner: str) -> bool:
        """Whether some repository of this owner may use the stack. Its config then counts, listed or not."""
        prefix = f"{owner.lower()}/"
        return self.allows(prefix) or any(name.startswith(prefix) for name in self.repositories)
