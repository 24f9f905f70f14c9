"""A local repository, bare or not, as a source of changes."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from prgate.domain.change import Change, FileChange, Subject
from prgate.domain.diff import decode
from prgate.domain.errors import InputError
from prgate.git.command import Git, GitError
from prgate.git.files import changed_files
from prgate.git.tree import GitTree
from prgate.languages import package_format

_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_MAX_MESSAGES = 50


def work_tree_root(folder: Path) -> Path:
    """The root of the work tree that contains `folder`, or `folder` itself outside a repository."""
    with suppress(GitError):
        return folder / Git(folder).line("rev-parse", "--show-cdup")
    return folder


def _lists_packages(file: FileChange) -> bool:
    """Only a change to such a file needs its author, which takes one more run of git."""
    return package_format(file.path) is not None


class Clone:
    def __init__(self, path: Path | str, variables: Mapping[str, str] | None = None) -> None:
        self.path = Path(path)
        self.git = Git(self.path, variables or {})
        if not self.path.is_dir():
            raise InputError(f"{path} is not a folder")
        try:
            self._git_dir = Path(self.git.line("rev-parse", "--absolute-git-dir"))
        except GitError as error:
            if "not a git repository" in str(error):
                raise InputError(f"{path} is not a git repository") from error
            raise

    @cached_property
    def name(self) -> str:
        """`owner/repo` by the remote named origin, else the folder's name."""
        url = self._remotes.get("remote.origin.url", "").removesuffix("/").removesuffix(".git")
        if hosted := re.fullmatch(r"(?:\w+://[^/]+/|[^/:]+:)(?:.*/)?([\w.-]+/[\w.-]+)", url):
            return hosted[1]
        return (self._git_dir.parent if self._git_dir.name == ".git" else self._git_dir).name

    def resolve(self, revision: str) -> str:
        try:
            return self.git.line("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError as error:
            hint = self._shallow_hint() or "check its spelling, or fetch it"
            raise InputError(f"the revision {revision!r} is not in {self.path}: {hint}") from error

    def tree(self, sha: str) -> GitTree:
        return GitTree(self.git, sha, partial=any(key.endswith(".promisor") for key in self._remotes))

    def default_branch(self) -> str | None:
        for name in _USUAL_BASES:
            with suppress(GitError):
                return self.git.line("rev-parse", "--verify", "--abbrev-ref", name)
        return None

    def branch_of(self, revision: str) -> str:
        """The local or remote branch that a revision names, or "" for a commit, a tag or a detached HEAD."""
        with suppress(GitError):
            ref = self.git.line("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision)
            if branch := re.fullmatch(r"refs/(?:heads|remotes)/(.+)", ref):
                return branch[1]
        return ""

    def change(self, base: str, head: str, title: str | None = None, body: str | None = None) -> Change:
        tip_sha, head_sha = self.resolve(base), self.resolve(head)
        return self.change_between(
            tip_sha, self.merge_base(base, tip_sha, head, head_sha), head_sha, base, title, body
        )

    def change_between(
        self, tip_sha: str, base_sha: str, head_sha: str, base: str, title: str | None, body: str | None
    ) -> Change:
        """For a caller that knows the commits: the base branch's tip, the merge base and the head."""
        if title is None or body is None:
            first, rest = self._messages(base_sha, head_sha)
            title, body = first if title is None else title, rest if body is None else body
        read: dict[str, bytes] = {}
        files, incomplete = changed_files(self.git, base_sha, head_sha, read)
        trees = {sha: self.tree(sha) for sha in (base_sha, head_sha, tip_sha)}
        for file in files:
            for sha, path, entry in (
                (base_sha, file.old_path, file.before),
                (head_sha, file.path, file.after),
            ):
                if entry and entry.blob in read:
                    trees[sha].known[path] = read[entry.blob]
        return Change(
            subject=Subject(repo=self.name, base_ref=base, base_sha=base_sha, head_sha=head_sha),
            author=self._sole_author(base_sha, head_sha) if any(map(_lists_packages, files)) else None,
            title=title,
            description=body,
            files=files,
            base=trees[base_sha],
            head=trees[head_sha],
            tip=trees[tip_sha],
            incomplete=incomplete,
            base_date=lambda: datetime.fromisoformat(self.git.line("log", "-1", "--format=%cI", base_sha)),
        )

    @cached_property
    def _remotes(self) -> dict[str, str]:
        rows = (row.partition("\n") for row in decode(self.git("config", "--list", "-z")).split("\0"))
        return {key: value for key, _, value in rows if key.startswith("remote.")}

    def _shallow_hint(self) -> str | None:
        shallow = self.git.line("rev-parse", "--is-shallow-repository") == "true"
        return "the clone is shallow, so run `git fetch --unshallow`" if shallow else None

    def merge_base(self, base: str, base_sha: str, head: str, head_sha: str) -> str:
        try:
            return self.git.line("merge-base", base_sha, head_sha)
        except GitError as error:
            hint = self._shallow_hint() or "their histories are unrelated"
            raise InputError(f"{base} and {head} have no merge base: {hint}") from error

    def _sole_author(self, base: str, head: str) -> str | None:
        log = self.git.line("rev-list", "--no-merges", "--format=%an", head, f"^{base}")
        authors = set(log.split("\n")[1::2])  # each name follows a line with its commit
        return authors.pop() if len(authors) == 1 else None

    def _messages(self, base: str, head: str) -> tuple[str, str]:
        """The oldest commit's subject, and all the rest of the messages."""
        count = f"--max-count={_MAX_MESSAGES}"
        # A merge's message says little, unless there is no other.
        for merges in ("--no-merges", "--merges"):
            log = self.git("rev-list", count, merges, "--reverse", "--format=%B%x00", head, f"^{base}")
            if messages := [m.lstrip().partition("\n")[2].strip() for m in decode(log).split("\0")[:-1]]:
                title, _, rest = "\n\n".join(messages).partition("\n")
                return title, rest.strip()
        return "", ""
