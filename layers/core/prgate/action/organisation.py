"""Finds the organisation's config for a job: in the file that an input names, or else on GitHub."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from prgate.action.inputs import Inputs
from prgate.domain.errors import InputError
from prgate.domain.organisation import ORG_CONFIG_PATH, ORG_REPOSITORY, OrgFile
from prgate.git import Clone
from prgate.github import GitHub, Repo
from prgate.github.org_file import UNREADABLE, read_org_file
from prgate.pipeline.config_source import local_org_file


def org_file_for(repo: Repo, inputs: Inputs) -> OrgFile:
    """Raises `GitHubError` in an outage."""
    owner = repo.name.partition("/")[0]
    if inputs.org_config:
        # It may have been fetched from a private repository.
        return replace(_from_disk(inputs.org_config, repo.name), private=True)
    if inputs.org_config_token:
        # A job remembers nothing, so only this keeps a token that has lost its access from lifting the locks.
        file = read_org_file(GitHub(repo.github.api_url, inputs.org_config_token, beside=repo.github), owner)
        file = file.as_required("the input org-config-token") if file.hidden else file
    else:
        file = read_org_file(repo.github, owner)
    return file.as_required("the input require-org-config") if inputs.require_org_config else file


def _from_disk(path: Path, judged: str) -> OrgFile:
    unusable = OrgFile(f"{ORG_CONFIG_PATH} (the input org-config)")
    if _is_in_checkout(path, judged):
        return unusable.failed(
            "own", "is in a checkout of this repository, where a pull request can change it"
        )
    try:
        return replace(local_org_file(path), name=unusable.name)
    except OSError as error:
        return unusable.failed(UNREADABLE, f"cannot be read: {error.strerror}")


def _is_in_checkout(path: Path, judged: str) -> bool:
    """Whether it is in a checkout of the judged repository or of a fork. `.github` is exempt."""
    name = judged.lower().partition("/")[2]
    with suppress(InputError, OSError):
        return name != ORG_REPOSITORY and Clone(path.parent).name.lower().rpartition("/")[2] == name
    return False
