"""Which events may start a repository's workflows.

https://docs.github.com/actions/concepts/about-actions-policies
"""

from fnmatch import fnmatchcase

from pydantic import AliasPath, Field

from prgate.domain.frozen import Frozen
from prgate.github.client import Repo


class _PolicyRule(Frozen):
    type: str
    events: tuple[str, ...] = Field((), validation_alias=AliasPath("parameters", "allowed_events"))


class _ActionsPolicy(Frozen):
    id: int
    name: str
    enforcement: str
    include: tuple[str, ...] = Field((), validation_alias=AliasPath("conditions", "workflow_path", "include"))
    exclude: tuple[str, ...] = Field((), validation_alias=AliasPath("conditions", "workflow_path", "exclude"))
    rules: tuple[_PolicyRule, ...] = ()

    def covers(self, workflow: str) -> bool:
        def matches(patterns: tuple[str, ...]) -> bool:
            return any(pattern == "~ALL" or fnmatchcase(workflow, pattern) for pattern in patterns)

        return (not self.include or matches(self.include)) and not matches(self.exclude)


def allowed_events(repo: Repo, workflow: str) -> dict[str, set[str]]:
    """By name, the events that each active policy allows this workflow file. Every policy must allow one."""
    listed = repo.pages("/actions/policies", _ActionsPolicy, {"has_parents": "true"}, key="policies")
    # The list leaves out the conditions and the rules.
    active = [
        repo.get(f"/actions/policies/{p.id}", _ActionsPolicy) for p in listed if p.enforcement == "active"
    ]
    return {
        policy.name: set(rule.events)
        for policy in active
        for rule in policy.rules
        if rule.type == "restrict_action_events" and policy.covers(workflow)
    }
