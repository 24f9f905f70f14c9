"""The workflows that `prgate init --action` writes."""

import re
from importlib.resources import files

from prgate.domain.errors import InputError
from prgate.render.links import origin

PLACEHOLDER = "OWNER/prgate@" + "0" * 40
_NAMES = ("prgate.yml", "prgate-review.yml")
# The events of each workflow, which an Actions policy must allow.
TRIGGERS = {
    ".github/workflows/prgate.yml": (
        "pull_request_target",
        "workflow_run",
        "issue_comment",
        "merge_group",
        "push",
    ),
    ".github/workflows/prgate-review.yml": ("pull_request_review",),
}
JUDGE_WORKFLOW = next(iter(TRIGGERS))
ALLOW_EVENTS = (
    f"Under Settings, Actions, Policies, add an active policy for the workflow {JUDGE_WORKFLOW} "
    f"that allows the events {', '.join(TRIGGERS[JUDGE_WORKFLOW])}."
)
_PINNED = re.compile(r"[\w.-]+/[\w.-]+@[0-9a-f]{40}", re.ASCII)


def workflows(uses: str | None = None) -> dict[str, str]:
    """Their texts by relative path. `uses` is the Action, as OWNER/REPO@SHA: by default, this very copy."""
    if uses and not _PINNED.fullmatch(uses):
        raise InputError("name the Action as OWNER/REPO@SHA, with the whole SHA: a tag can be moved")
    uses = uses or origin() or PLACEHOLDER
    folder = files(__package__) / "templates"
    return {
        f".github/workflows/{name}": (folder / name).read_text("utf-8").replace(PLACEHOLDER, uses)
        for name in _NAMES
    }


def next_steps(uses: str | None = None) -> list[str]:
    steps = [
        "Add the repository variable PRGATE_PROVIDER, such as anthropic, and the secret PRGATE_MODEL_KEY.",
        "Merge these files into the default branch, from which GitHub runs the judge.",
        f"If the repository is public, GitHub blocks pull_request_target by default. {ALLOW_EVENTS}",
        "Check the set-up with `prgate doctor --local --repo OWNER/REPO`.",
    ]
    if not (uses or origin()):
        steps.insert(0, f"In {_NAMES[0]}, replace {PLACEHOLDER} with prgate's repository and a commit of it.")
    return steps
