"""Reads uncommitted work as a commit, without writing anything into the repository."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from prgate.domain.errors import InputError
from prgate.git.clone import Clone
from prgate.git.command import Git, GitError

# A fixed author and date give the same work the same commit id.
_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {"NAME": "prgate", "EMAIL": "prgate@example.com", "DATE": "@0 +0000"}.items()
}


class _ScratchVariables(dict[str, str]):
    """Points git at a temporary folder, which is deleted once no tree of the change uses these variables."""

    def __init__(self, objects: Path) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="prgate-")
        scratch = Path(self.folder.name)
        (scratch / "objects/info").mkdir(parents=True)
        (scratch / "objects/info/alternates").write_bytes(bytes(objects) + b"\n")
        super().__init__(
            _IDENTITY, GIT_OBJECT_DIRECTORY=str(scratch / "objects"), GIT_INDEX_FILE=str(scratch / "index")
        )


class UncommittedClone(Clone):
    """The repository plus one temporary commit, `head`, which holds the index or the whole work tree."""

    def __init__(self, clone: Clone, *, staged_only: bool) -> None:
        if not _has_work_tree(clone):
            raise InputError(f"{clone.path} has no work tree, so it has no uncommitted work")
        variables = _ScratchVariables(_git_path(clone.git, "objects"))
        with suppress(FileNotFoundError):  # a new repository has no index yet
            # git compares the index's own time with its files', so the copy keeps that time.
            shutil.copy2(_index_of(clone), variables["GIT_INDEX_FILE"])
        super().__init__(clone.path, variables)
        # Without these settings, git and Git LFS would write under .git.
        settings = ("-c", "core.splitIndex=false", "-c", f"lfs.storage={variables.folder.name}/lfs")
        if not staged_only:
            self.git(*settings, "-c", "core.safecrlf=false", "add", "--all", ":/")
        elif self.git("ls-files", "--unmerged", ":/"):
            raise InputError("the index has unresolved conflicts: resolve them, and `git add` the files")
        # A merge in progress has a second parent. Without it, the merged commits would count as new work.
        parents = [sha for name in ("HEAD", "MERGE_HEAD") if (sha := self._commit_or_none(name))]
        parents = parents or [self._commit(self.git.line("mktree"), [])]
        self.parent = parents[0]
        self.head = self._commit(self.git.line(*settings, "write-tree"), parents)

    def _commit_or_none(self, name: str) -> str | None:
        with suppress(InputError):
            return self.resolve(name)
        return None

    def _commit(self, tree: str, parents: list[str]) -> str:
        return self.git.line("commit-tree", "--no-gpg-sign", tree, *(w for p in parents for w in ("-p", p)))


def is_dirty(clone: Clone) -> bool:
    """Whether the work tree has staged, unstaged or new files. No filter program is started to find out."""
    if not _has_work_tree(clone):
        return False
    keys = clone.git.line("config", "--list", "--name-only", "-z").split("\0")
    off = [word for key in keys if key.startswith("filter.") for word in ("-c", f"{key}=")]
    status = (
        "status",
        "--porcelain",
        "--no-renames",
        "--untracked-files=normal",
        "--ignore-submodules=dirty",
    )
    return bool(clone.git("--no-optional-locks", *off, *status, limit=1))


def _has_work_tree(clone: Clone) -> bool:
    return clone.git.line("rev-parse", "--is-inside-work-tree") == "true"


def _git_path(git: Git, name: str) -> Path:
    return (git.path / git.line("rev-parse", "--git-path", name)).resolve()


def _index_of(clone: Clone) -> Path:
    """`git commit -a` and `git commit PATH` give their hooks a temporary index with the commit."""
    own = _git_path(clone.git, "index")
    if given := os.environ.get("GIT_INDEX_FILE"):
        with suppress(GitError):
            if _git_path(Git(Path.cwd()), "index") == own:
                return Path(given)
    return own
