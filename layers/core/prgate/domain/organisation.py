"""An organisation's config, which is the default for all of its repositories."""

from dataclasses import dataclass, field, replace

from pydantic import Field

from prgate.domain.config import Config

ORG_REPOSITORY = ".github"
ORG_CONFIG_PATH = "prgate-org.toml"


class OrgConfig(Config):
    locked: tuple[str, ...] = Field(
        (), description='Keys and tables that no repository can change, such as "mode" or "rules.secret".'
    )


@dataclass(frozen=True, slots=True)
class OrgFile:
    """The outcome of looking for the organisation's file. With neither data nor a problem, there is none."""

    name: str = ORG_CONFIG_PATH
    digest: str = ""  # changes whenever the data or the problem does; empty if there is no file
    data: bytes | None = field(default=None, repr=False)
    problem: str = ""  # why it cannot be used. It continues a sentence that starts with the name
    private: bool = False  # so an error that quotes it must not be published
    hidden: bool = False  # its repository is absent or out of the token's reach: GitHub answers both alike
    required: bool = False

    def failed(self, digest: str, problem: str) -> "OrgFile":
        return replace(self, digest=digest, data=None, problem=problem)

    def as_required(self, setting: str) -> "OrgFile":
        """The same, except that its absence is a problem. `setting` names what requires it."""
        required = replace(self, required=True)
        absent = "is absent, or its repository is out of prgate's reach" if self.hidden else "is absent"
        return required if self.digest else required.failed("missing", f"{absent}, and {setting} requires it")
