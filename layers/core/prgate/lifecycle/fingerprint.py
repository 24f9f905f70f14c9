"""Identifies what a verdict was judged from, to tell when its evidence is out of date."""

import hashlib
import json

from prgate.domain.change import Subject
from prgate.github import Repo
from prgate.github.change import compared_with
from prgate.github.checks import check_name
from prgate.github.commits import compare
from prgate.github.pulls import Pull
from prgate.lifecycle.items import CheckPlace


def judged_fields(pull: Pull) -> list[object]:
    """The fields of a pull request that its evidence depends on."""
    return [pull.is_open, pull.head.sha, pull.base.ref, pull.base_branch, pull.title, pull.body or ""]


def fingerprint(pull: Pull, config_digest: str | None) -> str:
    """A hash of those fields and the config. It is stored, so changing it outdates every stored verdict."""
    return hashlib.sha256(json.dumps([*judged_fields(pull), config_digest]).encode()).hexdigest()


def merge_base_of(repo: Repo, pull: Pull, tip: str) -> str:
    """Evidence also depends on this. It changes with no push, as when the base branch drops a commit."""
    return compare(repo, compared_with(repo, pull, tip), pull.head.sha).merge_base


def place_of(pull: Pull) -> CheckPlace:
    name = check_name(pull.base_branch, pull.default_branch)
    return CheckPlace(sha=pull.head.sha, base_ref=pull.base_branch, check=name)


def subject_of(repo: str, pull: Pull) -> Subject:
    return Subject(repo=repo, number=pull.number, base_ref=pull.base_branch, head_sha=pull.head.sha)
