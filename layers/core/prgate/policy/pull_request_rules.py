"""The rules about the pull request itself: its fork, its other checks, and the config that it leaves."""

from collections.abc import Iterator

from prgate.domain.config import CONFIG_PATH
from prgate.domain.organisation import ORG_CONFIG_PATH
from prgate.domain.record import Reason
from prgate.policy.context import RuleContext, listed

RULES = ("untrusted_fork", "required_check_failed", "breaks_config")


def pull_request_reasons(context: RuleContext) -> Iterator[Reason]:
    evidence, config = context.evidence, context.config
    if evidence.untrusted_fork and not config.trust_forks:
        yield Reason(
            rule="untrusted_fork",
            effect="hold",
            message="It comes from a fork, by an author without write access",
            remedy="Have someone with write access review it.",
        )
    required = [c.name for c in evidence.failed_checks if c.required or c.name in config.ci_required]
    readable = evidence.readable_checks
    unread = [] if readable is None else sorted({*required, *config.ci_required}.difference(readable))
    if unread:
        yield Reason(
            rule="required_check_failed",
            effect="hold",
            message=f"A required check cannot be read with this token: {listed(unread)}",
            remedy="Wait for it if it is a commit status. A check run takes a GitHub App or a classic token.",
        )
    if failed := [name for name in required if name not in unread]:
        yield Reason(
            rule="required_check_failed",
            effect="hold",
            message=f"A required check has failed: {listed(failed)}",
            remedy="Make it pass.",
        )
    if evidence.head_config_error:
        is_org = any(ORG_CONFIG_PATH in file.names for file in evidence.files)
        yield Reason(
            rule="breaks_config",
            effect="hold",
            message=f"Once this is merged, the config will not load: {evidence.head_config_error}",
            remedy="Fix it first, or every pull request will be held. `prgate config validate` checks it.",
            paths=(ORG_CONFIG_PATH if is_org else CONFIG_PATH,),
        )
