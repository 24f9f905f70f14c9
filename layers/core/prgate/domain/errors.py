"""The errors that pass between layers. Each message is one line that names the cause and holds no secret."""

import logging
import traceback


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


def log_unexpected(error: Exception, where: str) -> str:
    """Logs the error's type and stack frames, and returns a cause that is safe to show.

    The error's own message is left out of both, since it could quote the pull request.
    """
    cause = f"unexpected {type(error).__name__}"
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("prgate").error("%s in %s\n%s", cause, where, frames)
    return cause
