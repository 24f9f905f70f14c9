"""The files that differ between two commits, with their hunks."""

import re
from collections.abc import Iterator
from dataclasses import replace

from prgate.domain import change as limits
from prgate.domain.change import FileChange, Files, Hunk, past_limits
from prgate.domain.diff import decode, diff_hunks, is_binary, parse_hunks
from prgate.domain.tree import MAX_FILE_BYTES, Entry
from prgate.git.command import Git, GitError
from prgate.git.tree import blob_sizes, read_blobs

_DIFF = ("diff-tree", "-r", "-M", "-l1000", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_PATCH = ("-p", "-U3", "--text", "--full-index", "--diff-algorithm=myers", "--indent-heuristic")
_MAX_KEPT_BYTES = 8 << 20
# No line of a hunk starts with a letter or with @, so these cannot match inside one.
_SECTION = re.compile(rb"^diff --git ", re.MULTILINE)
_INDEX = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)


def changed_files(git: Git, base: str, head: str, read: dict[str, bytes]) -> Files:
    """Adds the contents that it reads to `read`, by blob, if they are small enough to keep."""
    listed = list(_listing(git(*_DIFF, "--raw", "-z", "--no-abbrev", base, head)))
    if why := past_limits(files=len(listed)):
        return Files((), why)
    if len({file.path for file, _ in listed}) < len(listed):  # a byte that is not UTF-8, and its escape
        return Files((), "two of its files have names that read the same")
    sizes = blob_sizes(git, (blob for file, _ in listed for blob in _blobs(file)))
    edited = {blob for file, _ in listed if file.edited for blob in _blobs(file)}
    wanted = {blob for blob in edited & sizes.keys() if sizes[blob] <= MAX_FILE_BYTES}
    if why := past_limits(content=sum(sizes[blob] for blob in wanted)):
        return Files((), why)
    contents = read_blobs(git, wanted)
    if sum(map(len, contents.values())) <= _MAX_KEPT_BYTES:
        read |= contents
    text = {blob for blob, data in contents.items() if not is_binary(data)}

    others = [name for file, names in listed if not text.issuperset(_blobs(file)) for name in names]
    scope = [b":(top)", *(b":(top,literal,exclude)" + name for name in others)]
    patch = git(*_DIFF, *_PATCH, base, head, "--", *scope, limit=limits.MAX_DIFF_BYTES + 1)
    # A binary that became text is in no patch, and all of it counts as added.
    pairs = (_blobs(file) for file, _ in listed if len(file.blobs) == 2)
    parts = [
        patch,
        *(contents[new] for old, new in pairs if new in text and old in contents and old not in text),
    ]
    if why := past_limits(diff=sum(map(len, parts)), lines=sum(part.count(b"\n") for part in parts)):
        return Files((), why)
    hunks = dict(_hunks_by_blobs(patch))
    return Files(tuple(_filled(file, sizes, contents, hunks) for file, _ in listed))


def _listing(raw: bytes) -> Iterator[tuple[FileChange, list[bytes]]]:
    fields = iter(raw.split(b"\0")[:-1])
    for field in fields:
        old_mode, new_mode, old_blob, new_blob, status = field[1:].decode().split()
        names = [next(fields) for _ in range(2 if status[0] == "R" else 1)]
        before = Entry(old_mode, old_blob) if int(old_mode) else None
        after = Entry(new_mode, new_blob) if int(new_mode) else None
        yield FileChange(decode(names[-1]), decode(names[0]), before, after), names


def _blobs(file: FileChange) -> list[str]:
    return [entry.blob for entry in file.blobs]


def _hunks_by_blobs(patch: bytes) -> Iterator[tuple[tuple[str, str], tuple[Hunk, ...]]]:
    """Keyed by content and not by name, so that no quoted name has to be parsed."""
    for section in _SECTION.split(patch)[1:]:
        header, found, body = section.partition(b"\n@@ ")
        if found and (index := _INDEX.search(header)):
            old, new = (blob.decode() if blob.strip(b"0") else "" for blob in index.groups())
            try:
                yield (old, new), parse_hunks(decode(b"@@ " + body))
            except ValueError as error:
                raise GitError(f"git wrote a diff that cannot be read: {error}") from error


def _filled(
    file: FileChange,
    sizes: dict[str, int],
    contents: dict[str, bytes],
    hunks: dict[tuple[str, str], tuple[Hunk, ...]],
) -> FileChange:
    before, after = (e and replace(e, size=sizes.get(e.blob, 0)) for e in (file.before, file.after))
    file = replace(file, before=before, after=after)
    if not file.edited:
        return file
    if any(blob not in sizes for blob in _blobs(file)):
        return replace(file, unread="this clone lacks its content")
    if any(blob not in contents for blob in _blobs(file)):
        return replace(file, unread=f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    old_blob, new_blob = (entry.blob if entry else "" for entry in (before, after))
    old, new = contents.get(old_blob, b""), contents.get(new_blob, b"")
    if is_binary(new if after else old):
        return replace(file, binary=True)
    # git gives no single patch for a file that was a binary, or that changed its type.
    found = hunks.get((old_blob, new_blob)) or diff_hunks(b"" if is_binary(old) else old, new)
    return replace(file, hunks=found)
