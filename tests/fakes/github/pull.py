"""A pull request, and what people do to it. Each act raises the webhook that GitHub would."""

from dataclasses import dataclass, field
from types import SimpleNamespace

from tests.fakes.github import shapes


@dataclass(eq=False, repr=False)
class FakePull:
    repo: object
    number: int
    id: int
    title: str
    body: str | None
    author: str
    base: str
    base_sha: str  # lags behind the branch until the next push, as GitHub's does
    branch: str
    head: str
    created_at: float
    fork: bool = False
    draft: bool = False
    fork_deleted: bool = False
    stack_base: str | None = None
    association: str = "CONTRIBUTOR"  # even for members, whose membership may be private
    state: str = "open"
    updated_at: float | None = None
    closed_at: float | None = None
    merged_at: float | None = None
    merged_by: str | None = None
    merge_commit: str | None = None
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    review_comments: list = field(default_factory=list)
    events: list = field(default_factory=list)
    edits: list = field(default_factory=list)

    @property
    def hub(self):
        return self.repo.hub

    @property
    def url(self):
        return f"{self.hub.url}/{self.repo.name}/pull/{self.number}"

    @property
    def ref(self):
        return f"{self.repo.name}#{self.number}"

    @property
    def merge_base(self):
        return self.hub.objects.merge_base(self.base_sha, self.head)

    def files(self):
        base = self.merge_base
        return self.repo.listed_files(base, self.head) if base else []

    def push(self, files=None, by=None, message="Change"):
        return self.move_to(self.repo.commit(self.head, files, message, by or self.author), by)

    def move_to(self, sha, by=None):
        before, self.head, self.base_sha = self.head, sha, self.repo.branches[self.base]
        if not self.fork:
            self.repo.branches[self.branch] = sha
        if self.hub.objects.merge_base(before, sha) != before:
            self._note("head_ref_force_pushed", by or self.author, commit_id=sha)
            for review in self.reviews:  # undocumented, and seen in the wild
                review.commit_id = sha if review.commit_id == before else review.commit_id
        self.emit("synchronize", by, before=before, after=sha)
        return sha

    def rebase(self, by=None):
        """Force-pushes the same change as a new commit on the base's tip."""
        changes = self.hub.objects.changes(self.merge_base, self.head)
        message = f"Change, once {self.head[:7]}"
        return self.move_to(self.repo.commit(self.base, changes, message, by or self.author), by)

    def edit(self, by=None, **text):
        """Takes `title`, `body` or both."""
        changes = {key: {"from": getattr(self, key) or ""} for key in text}
        if "title" in text:
            self._note("renamed", by or self.author, rename={"from": self.title, "to": text["title"]})
        if "body" in text:  # the first edit also lists the text that it replaced
            self.edits = self.edits or [(self.created_at, self.body)]
            self.edits.append((self.hub.now(), text["body"]))
        vars(self).update(text)
        self.emit("edited", by, changes=changes)

    def retarget(self, base, by=None):
        changes = {"base": {"ref": {"from": self.base}, "sha": {"from": self.base_sha}}}
        self.base, self.base_sha = base, self.repo.branches[base]
        self._note("base_ref_changed", by or self.author)
        self.emit("edited", by, changes=changes)

    def set_draft(self, draft, by=None):
        self.draft = draft
        self.emit("converted_to_draft" if draft else "ready_for_review", by)

    def close(self, by=None):
        self.state, self.closed_at = "closed", self.hub.now()
        self._note("closed", by or self.author)
        self.emit("closed", by)

    def reopen(self, by=None):
        self.state, self.closed_at = "open", None
        self._note("reopened", by or self.author)
        self.emit("reopened", by)

    def merge(self, by="maintainer", squash=False):
        self.base_sha = self.repo.branches[self.base]
        self.merge_commit = self.merged_onto(self.base_sha, by, squash)
        self.merged_at, self.merged_by = self.hub.now(), by
        self._note("merged", by, commit_id=self.merge_commit)
        self.close(by)
        return self.repo.move(self.base, self.merge_commit, by)

    def merged_onto(self, sha, by="maintainer", squash=False):
        """Whole files win: there is no line-by-line merge."""
        objects = self.hub.objects
        changes = objects.changes(objects.merge_base(sha, self.head), self.head)
        merge = f"Merge pull request #{self.number} from {self.author}/{self.branch}\n\n{self.title}"
        message, parents = (f"{self.title} (#{self.number})", [sha]) if squash else (merge, [sha, self.head])
        return objects.new_commit(parents, changes, message, by, self.hub.now())

    def review(self, user, state="APPROVED", body="", commit_id=None):
        review = SimpleNamespace(id=self.hub.next_id(), user=user, state=state, body=body)
        review.commit_id, review.submitted_at = commit_id or self.head, self.hub.now()
        self.reviews.append(review)
        self._emit_review("submitted", review, user)
        return review

    def dismiss(self, review, by="maintainer"):
        review.state = "DISMISSED"
        self._emit_review("dismissed", review, by)

    def comment(self, user, body):
        comment = SimpleNamespace(id=self.hub.next_id(), user=user, body=body, updated_at=None)
        comment.created_at, comment.url = self.hub.now(), f"{self.url}#issuecomment-{comment.id}"
        self.comments.append(comment)
        self._emit_comment("created", comment, user)
        return comment

    def edit_comment(self, comment, body, by=None):
        changes = {"body": {"from": comment.body}}
        comment.body, comment.updated_at = body, self.hub.now()
        self._emit_comment("edited", comment, by or comment.user, changes=changes)

    def label(self, name, by="maintainer"):
        self.repo.labels.add(name)
        if name not in self.labels:
            self.labels.append(name)
            self._note("labeled", by, label=name)

    def unlabel(self, name, by="maintainer"):
        self.labels.remove(name)
        self._note("unlabeled", by, label=name)

    def emit(self, action, by=None, **more):
        self.updated_at = self.hub.now()
        payload = {"action": action, "number": self.number, "pull_request": shapes.pull(self, whole=True)}
        return self.repo.emit("pull_request", by or self.author, payload | more)

    def _emit_review(self, action, review, by):
        self.updated_at = self.hub.now()
        shape = shapes.review(review) | {"state": review.state.lower()}
        payload = {"action": action, "review": shape, "pull_request": shapes.pull(self)}
        self.repo.emit("pull_request_review", by or "ghost", payload)

    def _emit_comment(self, action, comment, by, **more):
        self.updated_at = self.hub.now()
        payload = {"action": action, "comment": shapes.comment(comment), "issue": shapes.issue(self)}
        self.repo.emit("issue_comment", by or "ghost", payload | more)

    def _note(self, event, actor, commit_id=None, label=None, rename=None):
        details = {"event": event, "actor": actor, "commit_id": commit_id, "label": label, "rename": rename}
        self.events.append(SimpleNamespace(id=self.hub.next_id(), at=self.hub.now(), **details))
