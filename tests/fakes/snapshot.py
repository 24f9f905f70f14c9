"""A change between two sets of files in memory, for tables of cases too long to commit one by one."""

from hashlib import sha1

from prgate.domain.change import Change, FileChange, Subject
from prgate.domain.diff import diff_hunks, is_binary
from prgate.domain.tree import REGULAR, Entry
from prgate.facts import find_facts


class Snapshot:
    """A `Tree` that notes each batch, and leaves out the `unreadable` as if they were too large."""

    def __init__(self, files, unreadable=()):
        present = {path: data for path, data in files.items() if data is not None}
        self.files = {
            path: data.encode() if isinstance(data, str) else data for path, data in present.items()
        }
        self.unreadable = unreadable
        self.batches = []
        self._entries = {
            path: Entry(REGULAR, sha1(data).hexdigest(), len(data)) for path, data in self.files.items()
        }

    def entries(self):
        return self._entries

    def read(self, paths):
        self.batches.append(sorted(paths))
        return {p: self.files[p] for p in self.batches[-1] if p in self.files and p not in self.unreadable}


def change_of(before, after, *, unreadable=(), title="", description=""):
    """`after` holds what differs from `before`, with None for a deleted file."""
    base, head = Snapshot(before, unreadable), Snapshot(before | after, unreadable)
    files = []
    for path in after:
        old, new = base.files.get(path, b""), head.files.get(path, b"")
        binary = is_binary(new or old)
        hunks = () if binary else diff_hunks(old, new)
        files.append(
            FileChange(path, path, base.entries().get(path), head.entries().get(path), hunks, binary)
        )
    return Change(Subject(repo="o/r"), title, description, tuple(files), base, head, base)


def details_of(kind, before, after):
    """The details of the facts of one kind."""
    return [fact.detail for fact in find_facts(change_of(before, after)) if fact.kind == kind]
