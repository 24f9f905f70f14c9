"""Picks the change that a user means in their own clone: which base, and which head."""

from dataclasses import replace
from typing import Literal

from prgate.domain.change import Change
from prgate.domain.errors import InputError
from prgate.git.clone import Clone
from prgate.git.uncommitted import UncommittedClone, is_dirty

Uncommitted = Literal["staged", "worktree"]
LEFT_OUT = "uncommitted work was left out: add --worktree to judge it too, or --staged for the staged part"


def local_change(
    clone: Clone,
    base: str | None = None,
    head: str | None = None,
    title: str | None = None,
    body: str | None = None,
    uncommitted: Uncommitted | None = None,
) -> Change:
    """`head` against `base`. The defaults are HEAD and the main branch. `uncommitted` adds to HEAD."""
    if uncommitted:
        return _with_uncommitted(clone, base, title, body, uncommitted)
    head, notes = head or "HEAD", []
    branch, head_sha = clone.branch_of(head), clone.resolve(head)
    if not base:
        base = clone.default_branch()
        if base is None:
            raise InputError(f"{clone.path} has no main or master branch: name the base with --base")
        # A branch that is merged or has no commits keeps this base, so that its change is empty.
        is_topic = branch and branch.removeprefix("origin/") != base.removeprefix("origin/")
        if not is_topic and clone.merge_base(base, clone.resolve(base), head, head_sha) == head_sha:
            notes.append(f"{branch or head} has nothing that {base} lacks, so only its last commit is judged")
            base = f"{head}~1"
            if not clone.git.line("log", "-1", "--format=%P", head_sha) and is_dirty(clone):
                raise InputError(f"{branch or head} has no earlier commit to compare with, and {LEFT_OUT}")
    if (head == "HEAD" or (branch and branch == clone.branch_of("HEAD"))) and is_dirty(clone):
        notes.append(LEFT_OUT)
    change = clone.change(base, head, title, body)
    return replace(change, subject=change.subject.model_copy(update={"head_ref": branch}), notes=tuple(notes))


def _with_uncommitted(
    clone: Clone, base: str | None, title: str | None, body: str | None, kind: Uncommitted
) -> Change:
    snapshot = UncommittedClone(clone, staged_only=kind == "staged")
    base = base or clone.default_branch() or snapshot.parent
    change = snapshot.change(base, snapshot.head, title, body)
    work = "staged" if kind == "staged" else "uncommitted"
    head_ref = f"{clone.branch_of('HEAD') or 'HEAD'} with {work} work"
    return replace(
        change,
        subject=change.subject.model_copy(update={"head_ref": head_ref}),
        title=change.title or work.capitalize() + " work",
    )
