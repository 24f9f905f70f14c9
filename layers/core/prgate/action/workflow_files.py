"""The workflows that `prgate init --action` and `--verify` write."""

import re
from importlib.resources import files

from prgate.domain.errors import InputError
from prgate.render.links import origin

PLACEHOLDER = "OWNER/prgate@" + "0" * 40
_NAMES = ("prgate.yml", "prgate-review.yml")
VERIFY_WORKFLOW = "prgate-verify.yml"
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


def workflows(uses: str | None = None, names: tuple[str, ...] = _NAMES) -> dict[str, str]:
    """Their texts by relative path. `uses` is the Action, as OWNER/REPO@SHA: by default, this very copy."""
    if uses and not _PINNED.fullmatch(uses):
        raise InputError("name the Action as OWNER/REPO@SHA, with the whole SHA: a tag can be moved")
    uses = uses or origin() or PLACEHOLDER
    folder = files(__package__) / "templates"
    return {
        f".github/workflows/{name}": (folder / name).read_text("utf-8").replace(PLACEHOLDER, uses)
        for name in names
    }


def next_steps(uses: str | None = None) -> list[str]:
    steps = [
        "Add the repository variable PRGATE_PROVIDER, such as anthropic, and the secret PRGATE_MODEL_KEY.",
        "Merge these files into the default branch, from which GitHub runs the judge.",
        f"If the repository is public, GitHub blocks pull_request_target by default. {ALLOW_EVENTS}",
        "Check the set-up with `prgate doctor --local --repo OWNER/REPO`.",
    ]
    return _naming_the_action(uses, _NAMES[0]) + steps


def verify_steps(uses: str | None = None) -> list[str]:
    return [
        *_naming_the_action(uses, VERIFY_WORKFLOW),
        f"In {VERIFY_WORKFLOW}, add the set-up steps and the services that your tests need.",
        "Try the suites on a branch with `prgate verify --config .github/prgate.toml`, and merge both files.",
        "Let the gate read the job's report: the App, or the Action's judging job, needs `actions: read`.",
    ]


def _naming_the_action(uses: str | None, name: str) -> list[str]:
    step = f"In {name}, replace {PLACEHOLDER} with prgate's repository and a commit of it."
    return [] if uses or origin() else [step]
