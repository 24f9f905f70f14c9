"""The grounds on which a change can be approved, and the `[approve]` table that switches them on."""

from typing import Literal

from pydantic import Field

from prgate.domain.frozen import ConfigTable, Frozen

Basis = Literal["proof", "risk", "model"]
ProofKind = Literal["docs", "formatting", "translations", "added-tests", "dependency-patch"]


class Proof(Frozen):
    """Files whose changes are shown to be harmless. It counts only if the config lists its kind."""

    kind: ProofKind
    paths: tuple[str, ...]


class ApproveConfig(ConfigTable):
    proofs: tuple[ProofKind, ...] = Field((), description="The proofs that approve a change with no model.")
    low_risk: Literal["never", "with-model", "always"] = Field(
        "never", description="Approve under the [risk] limit: once a model raised no red flag, or always."
    )
    bots: tuple[str, ...] = Field(
        ("dependabot[bot]", "renovate[bot]"), description="The authors that dependency-patch accepts."
    )
    review: bool = Field(False, description="In enforce mode, submit an approving review with an approve.")

    def accepts_bot(self, author: str | None) -> bool:
        return author is not None and author.lower() in map(str.lower, self.bots)
