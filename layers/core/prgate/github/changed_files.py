"""The files of a change. The two trees say what changed; GitHub's list only offers renames and patches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from prgate.domain import change as limits
from prgate.domain.change import FileChange, Files, Hunk, past_limits
from prgate.domain.diff import diff_hunks, is_binary, parse_hunks
from prgate.domain.errors import GitHubError
from prgate.domain.tree import MAX_FILE_BYTES, SUBMODULE, SYMLINK, Entry
from prgate.github.client import side_by_side
from prgate.github.commits import ListedFile
from prgate.github.tree import GitHubTree

MAX_REBUILT_FILES = 1000  # each can cost two of the hour's 5,000 requests
BATCH_BYTES = 16 << 20


def differing(base: Mapping[str, Entry], head: Mapping[str, Entry]) -> set[str]:
    return {path for path, entry in head.items() if base.get(path) != entry} | (base.keys() - head.keys())


def changed_files(base: GitHubTree, head: GitHubTree, listed: Sequence[ListedFile]) -> Files:
    files = _paired(base.entries(), head.entries(), listed)
    sizes = {e.blob: e.size for file in files if file.edited for e in file.blobs}
    if why := past_limits(files=len(files), content=sum(n for n in sizes.values() if n <= MAX_FILE_BYTES)):
        return Files((), why)

    done: list[FileChange] = []
    size = lines = 0
    for file in _with_hunks(base, head, files, listed):
        done.append(file)
        size += sum(sum(map(len, hunk.lines)) + len(hunk.lines) for hunk in file.hunks)
        lines += sum(len(hunk.lines) for hunk in file.hunks)
        if why := past_limits(diff=size, lines=lines):
            return Files((), why)
    return Files(tuple(sorted(done, key=lambda file: file.path)))


def _with_hunks(
    base: GitHubTree, head: GitHubTree, files: list[FileChange], listed: Iterable[ListedFile]
) -> Iterator[FileChange]:
    """Contents are read a batch at a time, so that a diff past a limit is left before it fills the memory."""
    offers = {entry.filename: entry for entry in listed}
    batch: list[FileChange] = []
    count = size = 0
    for file in files:
        if filled := _from_list(file, offers.get(file.path)):
            yield filled
        elif (count := count + 1) > MAX_REBUILT_FILES:
            yield replace(file, unread=f"GitHub sent no patch, and only {MAX_REBUILT_FILES:,} such are read")
        else:
            batch.append(file)
            size += sum(entry.size for entry in file.blobs)
        if size > BATCH_BYTES:
            yield from _from_contents(base, head, batch)
            batch, size = [], 0
    yield from _from_contents(base, head, batch)


def _paired(
    base: Mapping[str, Entry], head: Mapping[str, Entry], listed: Iterable[ListedFile]
) -> list[FileChange]:
    paths = differing(base, head)
    gone = {path for path in paths if path not in head}
    new = {path for path in paths if path not in base}
    renames = {}
    for entry in listed:
        if entry.status == "renamed" and entry.filename in new and entry.previous_filename in gone:
            renames[entry.filename] = entry.previous_filename
            gone.remove(entry.previous_filename)
            new.remove(entry.filename)
    # What the list left out can still be matched by its contents.
    by_blob = {(base[path].blob, base[path].mode): path for path in sorted(gone, reverse=True)}
    for path in sorted(new):
        if old_path := by_blob.pop((head[path].blob, head[path].mode), None):
            renames[path] = old_path
    return [
        FileChange(path, old_path := renames.get(path, path), base.get(old_path), head.get(path))
        for path in sorted(paths.difference(renames.values()))
    ]


def _from_list(file: FileChange, offer: ListedFile | None) -> FileChange | None:
    """The finished file, if that takes no contents."""
    if not file.edited:
        return file
    if not file.blobs:  # a submodule, in git's words
        old, new = (f"Subproject commit {e.blob}\n".encode() if e else b"" for e in (file.before, file.after))
        return replace(file, hunks=diff_hunks(old, new))
    if any(entry.size > MAX_FILE_BYTES for entry in file.blobs):
        return replace(file, unread=f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    hunks = offer and _checked_hunks(file, offer)
    return replace(file, hunks=hunks) if hunks else None


def _checked_hunks(file: FileChange, offer: ListedFile) -> tuple[Hunk, ...] | None:
    """GitHub's patch, if it is about these very blobs and accounts for their sizes to the byte."""
    patch, sides = offer.patch, [entry for entry in (file.before, file.after) if entry]
    kinds = {entry.mode if entry.mode in (SYMLINK, SUBMODULE) else "file" for entry in sides}
    same_names = (offer.previous_filename or offer.filename) == file.old_path
    if not patch or offer.sha != sides[-1].blob or not same_names or kinds not in ({"file"}, {SYMLINK}):
        return None
    if "\0" in patch or "\ufffd" in patch:  # a binary shown as text, or bytes that were lost on the way
        return None
    try:
        hunks = parse_hunks(patch)
        growth = _growth(patch)
    except ValueError:
        return None
    signs = [line[0] for hunk in hunks for line in hunk.lines]
    counted = (signs.count("+"), signs.count("-")) == (offer.additions, offer.deletions)
    before, after = (entry.size if entry else 0 for entry in (file.before, file.after))
    return hunks if counted and growth == after - before else None


def _growth(patch: str) -> int:
    growth = sign = 0
    for row in patch.encode().split(b"\n"):
        if row.startswith(b"\\"):  # the line before has no line end
            growth -= sign
        else:
            sign = row.startswith(b"+") - row.startswith(b"-")
            growth += sign * len(row)  # the sign stands in for the line end
    return growth


def _from_contents(base: GitHubTree, head: GitHubTree, files: list[FileChange]) -> Iterator[FileChange]:
    wanted = [
        (base, [f.before for f in files if f.before and f.before.mode != SUBMODULE]),
        (head, [f.after for f in files if f.after and f.after.mode != SUBMODULE]),
    ]
    try:
        read = side_by_side(lambda side: side[0].read_blobs(side[1]), [side for side in wanted if side[1]])
    except GitHubError as error:
        if error.transient:
            raise
        why = f"GitHub sent no patch, and its contents could not be read ({error})"
        return (replace(file, unread=why) for file in files)
    contents = {blob: data for blobs in read for blob, data in blobs.items()}
    return (_rebuilt(file, contents) for file in files)


def _rebuilt(file: FileChange, contents: Mapping[str, bytes]) -> FileChange:
    old, new = (contents.get(entry.blob, b"") if entry else b"" for entry in (file.before, file.after))
    if is_binary(new if file.after else old):
        return replace(file, binary=True)
    old = b"" if is_binary(old) else old
    if max(old.count(b"\n"), new.count(b"\n")) > limits.MAX_DIFF_LINES:
        return replace(file, unread=f"GitHub sent no patch, and it has over {limits.MAX_DIFF_LINES:,} lines")
    return replace(file, hunks=diff_hunks(old, new))
