"""The errors that cross a seam. Each message is one line that names the cause and holds no secret."""


class PrgateError(Exception):
    """`transient` errors are worth another try, after `retry_after` seconds if the other side said so."""

    rule = "internal_error"

    def __init__(self, message: str, *, transient: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.transient = transient
        self.retry_after = retry_after


class InputError(PrgateError):
    """Bad usage or unreadable input: the command line prints it and exits 2."""


class ConfigError(InputError):
    rule = "config_invalid"


class GitHubError(PrgateError):
    rule = "github_error"


class ModelError(PrgateError):
    rule = "model_error"


class TooLongError(ModelError):
    """The provider found the request too long: split it, don't repeat it."""


class BudgetError(PrgateError):
    rule = "budget"


class RefereeError(PrgateError):
    """The referee itself failed. A function that cannot run is no such error."""

    rule = "referee_error"
