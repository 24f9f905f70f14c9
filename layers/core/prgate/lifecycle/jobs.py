"""What travels on the queue. The webhook function imports this, so it uses the standard library alone."""

import json
from dataclasses import asdict, dataclass, fields
from typing import Literal, Self

FORMAT = 1

Kind = Literal[
    # About one pull request. Each is a prompt to read its present state, and some bring a fact along.
    "pull",  # `by` pushed `sha` to `branch`, if the event said so
    "retarget",  # its base branch changed `at`
    "rejudge",  # gather the evidence again, if `by` may ask for that
    "review",  # review `id` of `by` approved `sha` into `branch`, if it has a `sha`
    "override",  # comment `id` of `by` signs off `sha` for the reason in `text`
    "checks",  # another check on its head ended
    "pushed",  # who pushed its head has become known
    "merge_group",  # it is the last of the group `sha` into `branch`, whose own branch is `text`
    "group_member",  # it is further ahead in that group
    # About several. Each only finds its pull requests and enqueues one of the above for them.
    "commit_checked",  # by the App `id`
    "commit_rerun",
    "push",
    "repository",
]


@dataclass(frozen=True, slots=True)
class Job:
    kind: Kind
    repo: str
    installation: int | None = None
    number: int | None = None
    sha: str = ""
    branch: str = ""
    base: str = ""  # the base branch as the event saw it: only a guess, to read ahead by
    by: str = ""
    id: int = 0
    text: str = ""
    at: str = ""  # by GitHub's clock
    before: str = ""  # of a push that may have changed the config, or of a merge group
    failed: bool = False  # of a check that ended
    delivery: str = ""
    deaths: int = 0  # how often the sweeper has found it dead or unfinished

    @property
    def group(self) -> str:
        """The FIFO group. One per pull request gives its comment and its items a single writer."""
        return f"{self.repo.lower()}#{self.number or self.sha}"

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT} | {key: value for key, value in asdict(self).items() if value})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Raises `ValueError` for anything but a job in this format."""
        data = json.loads(text)
        if not isinstance(data, dict) or data.get("format") != FORMAT or not {"kind", "repo"} <= set(data):
            raise ValueError(f"not a job in format {FORMAT}")
        return cls(**{field.name: data[field.name] for field in fields(cls) if field.name in data})
