"""Runs git so that no setting, attribute or variable can hide a change or start another program."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from prgate.domain.diff import decode
from prgate.domain.errors import InputError

_SETTINGS = (
    "core.fsmonitor=false",
    f"core.attributesFile={os.devnull}",
    f"core.hooksPath={os.devnull}",
    "core.useReplaceRefs=false",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
)
# The only GIT_ variables that are passed on: where git and its config are, and how to reach a remote.
_KEPT = ("GIT_CONFIG", "GIT_EXEC_PATH", "GIT_CEILING", "GIT_SSH", "GIT_SSL", "GIT_ASKPASS")


class GitError(InputError):
    pass


@dataclass(frozen=True, slots=True)
class Git:
    """The git command for one repository."""

    path: Path
    variables: Mapping[str, str] = field(default_factory=dict)

    def line(self, *args: str) -> str:
        return decode(self(*args)).removesuffix("\n")

    def __call__(self, *args: str | bytes, stdin: bytes = b"", limit: int = -1) -> bytes:
        """git's output. With a `limit`, git is stopped once it has written that many bytes."""
        env = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key.startswith(_KEPT)}
        env |= {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_ATTR_NOSYSTEM": "1", "GIT_GRAFT_FILE": ""}
        env |= self.variables
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        command = ["git", "--no-pager", "--no-replace-objects", *settings, "-C", str(self.path), *args]
        # Temporary files in place of pipes, which could fill up and deadlock.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(stdin)
            given.seek(0)
            try:
                process = subprocess.Popen(
                    command, env=env, stdin=given, stdout=subprocess.PIPE, stderr=errors
                )
            except OSError as error:
                raise InputError(f"git cannot be run: {error.strerror}") from error
            with process:
                assert process.stdout
                output = process.stdout.read(limit)
                if len(output) == limit:
                    process.kill()
                    return output
            if process.returncode:
                errors.seek(0)
                said = decode(errors.read(2000)).strip().partition("\n")[0].removeprefix("fatal: ")
                raise GitError(f"git: {said or 'it failed without a message'}")
        return output
