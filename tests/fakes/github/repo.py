"""A repository: its branches, people, pull requests and checks."""

from copy import copy
from dataclasses import dataclass, field
from types import SimpleNamespace

from tests.fakes.github import shapes
from tests.fakes.github.pull import FakePull

LAGGING = ("pulls", "branches", "reviews", "checks")
NO_COMMIT = "0" * 40


@dataclass(eq=False)
class Run:
    id: int
    app: object = field(repr=False)
    sha: str
    name: str
    started_at: float
    status: str = "queued"
    conclusion: str | None = None
    completed_at: float | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list = field(default_factory=list)


class FakeRepo:
    def __init__(self, hub, name, private, default_branch):
        self.hub = hub
        self.name = name
        self.id = shapes.id_of(name)
        self.private = private
        self.default_branch = default_branch
        self.branches = {}
        # Anyone else is a stranger. Roles are admin, maintain, write, triage and read.
        self.collaborators = {"maintainer": "admin", "author": "write", "reviewer": "write"}
        self.pulls = {}
        self.issues = {}
        self.check_runs = []
        self.statuses = []
        self.rules = {}  # by branch, as the API lists them
        self.protection = {}  # by branch, the classic required checks
        self.hooks = []
        self.workflow_runs = []
        self.artifacts = []
        self.labels = set()
        self.actions_policies = []
        self._lag = None

    def lag(self, seconds, *parts):
        """For that long, reads of these `LAGGING` parts show them as they are now. Webhooks do not lag."""
        past = copy(self)
        past.branches, past.statuses = dict(self.branches), list(self.statuses)
        past.check_runs = list(map(copy, self.check_runs))
        past.pulls = {number: copy(pull) for number, pull in self.pulls.items()}
        for pull in past.pulls.values():
            pull.repo, pull.reviews = past, list(map(copy, pull.reviews))
        self._lag = (past, self.hub.now() + seconds, parts or LAGGING)

    def as_read(self, part):
        past, until, parts = self._lag or (None, 0, ())
        return past if part in parts and self.hub.now() < until else self

    def runs_as_read(self, sha):
        return [run for run in self._checks_as_read("check_runs", "name") if run.sha == sha]

    def statuses_as_read(self, sha):
        """The newest of each context."""
        return list(
            {s.context: s for s in self._checks_as_read("statuses", "context") if s.sha == sha}.values()
        )

    def _checks_as_read(self, kind, name):
        """prgate always sees its own writes."""
        own = [each for each in getattr(self, kind) if getattr(each, name).startswith("prgate")]
        past = getattr(self.as_read("checks"), kind)
        others = [each for each in past if not getattr(each, name).startswith("prgate")]
        return sorted(own + others, key=lambda each: each.id)

    def rename(self, name):
        """Another owner makes it a transfer, after which the App has another installation there."""
        hub, (owner, short) = self.hub, self.name.split("/")
        hub.renamed[self.name] = hub.repos[name] = hub.repos.pop(self.name)
        hub.renamed.pop(name, None)
        self.name = name
        if name.startswith(f"{owner}/"):
            return self._emit_change("renamed", {"repository": {"name": {"from": short}}})
        hub.app.installation_id += 1
        hub.tokens = {text: token for text, token in hub.tokens.items() if token.app is not hub.app}
        return self._emit_change("transferred", {"owner": {"from": {"user": shapes.user(owner)}}})

    def set_default_branch(self, name):
        before, self.default_branch = self.default_branch, name
        self._emit_change("edited", {"default_branch": {"from": before}})

    def _emit_change(self, action, changes):
        if "repository" in self.hub.app.events:
            self.emit("repository", "maintainer", {"action": action, "changes": changes})

    def expire_checks(self):
        """As when the retention period of Actions' logs has passed."""
        self.check_runs.clear()
        self.statuses.clear()

    def allow_events(self, *events, workflow="~ALL", enforcement="active"):
        """Adds an Actions policy."""
        number = self.hub.next_id()
        policy = {"id": number, "name": f"policy-{number}", "target": "actions", "enforcement": enforcement}
        policy |= {"source_type": "Repository", "source": self.name}
        policy["conditions"] = {"workflow_path": {"include": [workflow], "exclude": []}}
        policy["rules"] = [{"type": "restrict_action_events", "parameters": {"allowed_events": list(events)}}]
        self.actions_policies.append(policy)

    def commit(self, parent, files=None, message="Change", by="maintainer"):
        """A commit on a branch's tip or on a SHA, which moves no branch."""
        parents = [self.branches.get(parent, parent)] if parent else []
        return self.hub.objects.new_commit(parents, files or {}, message, by, self.hub.now())

    def push(self, files=None, branch=None, by="maintainer", message="Change"):
        """A branch that is new starts from the default one."""
        branch = branch or self.default_branch
        parent = self.branches.get(branch) or self.branches[self.default_branch]
        return self.move(branch, self.commit(parent, files, message, by), by)

    def move(self, branch, sha, by="maintainer"):
        objects, before = self.hub.objects, self.branches.get(branch)
        self.branches[branch] = sha
        commits = [self._pushed(each) for each in objects.history(sha, before)[:20][::-1]] if before else []
        payload = {
            "ref": f"refs/heads/{branch}",
            "before": before or NO_COMMIT,
            "after": sha,
            "base_ref": None,
        }
        payload |= {"created": not before, "deleted": False, "compare": shapes.LINK, "pusher": {"name": by}}
        payload["forced"] = bool(before) and objects.merge_base(before, sha) != before
        self.emit("push", by, payload | {"commits": commits, "head_commit": self._pushed(sha)})
        return sha

    def open_pull(self, files=None, title="Change", body="", *, author=None, base=None, head=None, **more):
        """Commits `files` on the base's tip, unless `head` is a branch or a SHA.

        `more` sets other fields, such as fork, draft and stack_base. A fork is by "stranger" by default.
        """
        number, base = self._next_number(), base or self.default_branch
        author = author or ("stranger" if more.get("fork") else "author")
        branch = more.pop("branch", head if head in self.branches else f"topic-{number}")
        sha = self.branches.get(head, head) or self.commit(base, files, title, author)
        base_sha = more.pop("base_sha", self.branches[base])
        where = (base, base_sha, branch, sha)
        pull = FakePull(self, number, self.hub.next_id(), title, body, author, *where, self.hub.now(), **more)
        self.pulls[number] = pull
        if not pull.fork:
            self.branches[branch] = sha
        pull.emit("opened")
        return pull

    def open_issue(self, title):
        """Gives its number. "Fixes #N" in a description links it."""
        number = self._next_number()
        self.issues[number] = title
        return number

    def require(self, *names, branch=None, app_id=None, classic=False):
        branch = branch or self.default_branch
        if classic:
            self.protection.setdefault(branch, []).extend({"context": n, "app_id": app_id} for n in names)
            return
        checks = [{"context": name} | ({"integration_id": app_id} if app_id else {}) for name in names]
        parameters = {"required_status_checks": checks, "strict_required_status_checks_policy": False}
        self.rules.setdefault(branch, []).append({"type": "required_status_checks", "parameters": parameters})

    def ci(self, sha, name, conclusion="success", app=None):
        """Another App's check run, still running if the conclusion is None."""
        run = self.new_run(app or self.hub.actions_app, sha, name)
        run.status = "in_progress"
        if conclusion:
            self.complete(run, conclusion)
        return run

    def new_run(self, app, sha, name):
        self.check_runs.append(Run(self.hub.next_id(), app, sha, name, self.hub.now()))
        return self.check_runs[-1]

    def complete(self, run, conclusion):
        run.status, run.conclusion, run.completed_at = "completed", conclusion, self.hub.now()
        self.emit("check_run", run.app.login, {"action": "completed", "check_run": shapes.check_run(run)})

    def rerequest(self, run, by="maintainer"):
        return self.emit("check_run", by, {"action": "rerequested", "check_run": shapes.check_run(run)})

    def check(self, sha, name="prgate"):
        """The newest run of that name, which is the one that counts."""
        return next((run for run in self.check_runs[::-1] if (run.sha, run.name) == (sha, name)), None)

    def set_status(self, sha, context, state, description=None, target_url=None, by="maintainer"):
        said = {"sha": sha, "context": context, "state": state, "description": description}
        said |= {"id": self.hub.next_id(), "target_url": target_url}
        self.statuses.append(SimpleNamespace(at=self.hub.now(), creator=by, **said))
        more = {"name": self.name, "commit": shapes.commit(self.hub.objects.commit(sha)), "branches": []}
        self.emit("status", by, said | more | shapes.times(self.hub.now()))
        return self.statuses[-1]

    def status(self, sha, context="prgate"):
        return next((s for s in self.statuses[::-1] if (s.sha, s.context) == (sha, context)), None)

    def enqueue(self, *pulls, squash=False):
        """One merge group for each pull request, each on top of the one before. Gives the last."""
        base = pulls[0].base
        sha = self.branches[base]
        for pull in pulls:
            branch = f"gh-readonly-queue/{base}/pr-{pull.number}-{sha}"
            group = {"base_sha": sha, "base_ref": f"refs/heads/{base}", "head_ref": f"refs/heads/{branch}"}
            sha = group["head_sha"] = self.branches[branch] = pull.merged_onto(sha, squash=squash)
            head = {"head_commit": shapes.simple_commit(self.hub.objects.commit(sha))}
            self.emit(
                "merge_group", "maintainer", {"action": "checks_requested", "merge_group": group | head}
            )
        return SimpleNamespace(**group)

    def clone(self, path):
        """A bare clone at `path` with the branches, and refs/pull/N/head."""
        git = self.hub.objects.git
        git("init", "--quiet", "--bare", "--template=", f"--initial-branch={self.default_branch}", path)
        (path / "objects/info/alternates").write_text(f"{self.hub.objects.path / 'objects'}\n")
        refs = {f"refs/heads/{name}": sha for name, sha in self.branches.items()}
        refs |= {f"refs/pull/{number}/head": pull.head for number, pull in self.pulls.items()}
        (path / "packed-refs").write_text("".join(f"{sha} {ref}\n" for ref, sha in sorted(refs.items())))
        return path

    def listed_files(self, base, head):
        limits = self.hub.limits
        return shapes.files(self.hub.objects.diff(base, head), limits.file_patch, limits.total_patch)

    def emit(self, name, sender, payload):
        if self.hub.app.installed_on and not self.hub.app.reaches(self.name):
            return None  # an App hears only of the repositories that it is installed on
        return self.hub.emit(
            name, payload | {"repository": shapes.repository(self), "sender": shapes.user(sender)}
        )

    def _next_number(self):
        return len(self.pulls) + len(self.issues) + 1

    def _pushed(self, sha):
        objects = self.hub.objects
        commit = objects.commit(sha)
        old, new = objects.files(commit.parents[0]) if commit.parents else {}, objects.files(sha)
        return shapes.simple_commit(commit) | {
            "added": sorted(new.keys() - old.keys()),
            "removed": sorted(old.keys() - new.keys()),
            "modified": sorted(path for path in new if old.get(path, new[path]) != new[path]),
        }
