"""Reads an owner's config for a job, and has open pull requests judged again when it changes.

Every job reads the file afresh, so no verdict rests on a cached copy. The table only remembers which version
was seen last. A change is noticed by a push to `.github`, by any job of that owner, or by the sweeper.
"""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

from prgate.aws.allow_list import AllowList
from prgate.aws.github_access import GitHubAccess
from prgate.aws.items import OwnerState
from prgate.aws.queue import Queue
from prgate.aws.retry import LONGEST_LAG_SECONDS
from prgate.aws.store import Store
from prgate.domain.errors import GitHubError
from prgate.domain.organisation import OrgFile
from prgate.github import App, GitHub
from prgate.github.org_file import UNREADABLE, no_org_file, read_org_file
from prgate.lifecycle.jobs import OrgChanged, OrgConfigApplies

log = logging.getLogger("prgate")


@dataclass(frozen=True, slots=True)
class Organisations:
    access: GitHubAccess
    store: Store
    queue: Queue
    allowed: AllowList
    required: bool  # whether an owner with no file is held

    def read(self, github: GitHub, owner: str) -> OrgFile:
        """Raises `GitHubError` in an outage."""
        file = read_org_file(github, owner)
        if file.hidden and self.store.owner(owner).had_file:
            # Taking `.github` away from the App, or a brief 404, must not lift the organisation's locks.
            return file.failed(
                "hidden",
                "was in force, and its repository is now gone or out of prgate's reach. Give prgate access "
                "to it again. To do without the file, delete it from a repository that prgate can read",
            )
        return file.as_required("the stack's RequireOrgConfig") if self.required else file

    def follow(self, job: OrgChanged, now: float, *, last_attempt: bool) -> None:
        """Reads the file. If it has changed, enqueues a job for each of the owner's repositories."""
        github, owner = self.access.connect(), job.owner
        if isinstance(github, App) and not job.installation:
            return  # from when the stack had a plain token. The owner's next job names the installation
        state = self.store.owner(owner)
        if job.pushed:  # a read may lag behind the push, so the sweeper looks again
            state = self._save(job, state, recheck_until=now + LONGEST_LAG_SECONDS)
        try:
            file = self.read(
                github.installed(job.installation or 0) if isinstance(github, App) else github, owner
            )
        except GitHubError as error:
            if not job.pushed:  # nothing says that it has changed, and the sweeper looks again
                log.warning("the config of %s was not read, since %s", owner, error)
                return
            if not last_attempt:
                raise
            file = no_org_file(owner).failed(UNREADABLE, str(error))
        if file.digest != state.digest:
            had_file = file.data is not None or (state.had_file and file.digest not in ("", "missing"))
            changes = {"digest": file.digest, "replaced": state.digest, "had_file": had_file}
            state = self._save(job, state, **changes, recheck_until=now + LONGEST_LAG_SECONDS, owed=True)
        elif state.digest:
            state = self._save(job, state)
        if state.owed:
            for each in self._repositories(github, job):
                self.queue.send(replace(each, delivery=f"org {now}"))
            self._save(job, state, owed=False)

    def _save(self, job: OrgChanged, state: OwnerState, **changes: object) -> OwnerState:
        changed = state.model_copy(update={"installation": job.installation, **changes})
        if changed != state:
            self.store.put_owner(job.owner, changed)
        return changed

    def _repositories(self, github: GitHub, job: OrgChanged) -> Iterator[OrgConfigApplies]:
        if isinstance(github, App):
            found = {each.full_name: each.id for each in github.repositories(job.installation or 0)}
        else:  # a token does not say where it has webhooks
            found = dict.fromkeys(self.access.secrets.webhook_repositories.lower().split(), 0)
            found |= self.store.repositories_of(job.owner)
        for name, repo_id in found.items():
            if name.lower().partition("/")[0] == job.owner and self.allowed.allows(name):
                yield OrgConfigApplies(repo=name, repo_id=repo_id, installation=job.installation)
