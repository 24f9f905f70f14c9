"""Where this copy of prgate came from, and so where its docs are. With no known origin, nothing is linked."""

import json
import os
import re
from functools import cache
from pathlib import Path


def rule_url(rule: str) -> str | None:
    docs = os.environ.get("PRGATE_DOCS_URL")  # read on each call, since --env-file can set it
    if not docs and (source := origin()):
        repo, _, commit = source.partition("@")
        docs = f"https://github.com/{repo}/blob/{commit}/docs"
    return f"{docs.rstrip('/')}/rules.md#{rule}" if docs else None


@cache
def origin() -> str | None:
    """OWNER/REPO@SHA of this copy. A release records it, and so does pip in an install from GitHub."""
    from importlib import metadata

    stamp = Path(__file__).parents[1] / "origin.txt"
    if stamp.is_file():
        return stamp.read_text("utf-8").strip()
    try:
        source = json.loads(metadata.distribution("prgate").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    repo = re.search(r"[/@]github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?$", source.get("url", ""))
    commit = source.get("vcs_info", {}).get("commit_id")
    return f"{repo[1]}@{commit}" if repo and commit else None
