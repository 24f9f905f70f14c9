"""Changes from GitHub, and verdicts back to it. Each module holds plain functions over a `Repo`."""

from prgate.github.app import App
from prgate.github.change import read_change
from prgate.github.client import GitHub, Repo
from prgate.github.errors import ApiError
from prgate.github.hosts import PullRef, parse_pull_ref
from prgate.github.tree import GitHubTree

__all__ = ["ApiError", "App", "GitHub", "GitHubTree", "PullRef", "Repo", "parse_pull_ref", "read_change"]
