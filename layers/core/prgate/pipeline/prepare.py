"""The first stage: the facts, and the masked text that the later stages may see."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.diff import diff_hunks, is_binary
from prgate.domain.evidence import ChangedFile
from prgate.domain.facts import Fact, Unseen
from prgate.domain.globs import matches
from prgate.domain.masked import MaskedChange
from prgate.domain.packages import PackageMove
from prgate.domain.tree import EXECUTABLE
from prgate.facts import find_facts, find_unseen, summarise_files
from prgate.facts.lockfiles.moves import find_package_moves
from prgate.facts.manifests import manifests_with_other_changes
from prgate.facts.notebooks import OUTPUT
from prgate.languages import is_import, is_notebook, role_of
from prgate.languages.generated import generated_paths
from prgate.masking import mask_change
from prgate.policy.path_rules import welcomes
from prgate.rubric.chunks import MAX_CHUNKS, split
from prgate.rubric.state import MAX_DESCRIPTION_BYTES, Brief, brief_of

# How much is read of files that are renamed out of an excluded path. The diff's limits do not count renames.
_MAX_UNEXCLUDED_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Prepared:
    files: tuple[ChangedFile, ...]
    facts: tuple[Fact, ...]
    unseen: tuple[Unseen, ...]
    visible: Change  # without the excluded files
    masked: MaskedChange
    brief: Brief
    packages: tuple[PackageMove, ...]


def prepare(change: Change, config: Config | None) -> Prepared:
    """Without a config it is unknown what is excluded, so everything is treated as if it were."""
    hidden = _hidden(change, config)
    visible = _visible(change, hidden)
    masked = mask_change(visible)
    summaries = summarise_files(visible)
    packages = find_package_moves(visible)
    chunks, left_over = split(masked.files, summaries)

    # The facts cover excluded files too, but must not quote them.
    unquotable = {name for file in change.files if hidden.intersection(file.names) for name in file.names}
    facts = tuple(_unquoted(f, config) if f.path in unquotable else f for f in find_facts(change))
    # A file that is renamed out of an excluded path is checked as if all of its lines were added.
    unexcluded = {file.path: file for file in visible.files if file.path in unquotable}
    if unexcluded:
        as_added = find_facts(replace(change, files=tuple(unexcluded.values())))
        places = {(fact.kind, fact.path, fact.line) for fact in as_added}
        facts = (*(fact for fact in facts if (fact.kind, fact.path, fact.line) not in places), *as_added)
    files = tuple(
        _changed(
            replace(file, hunks=unexcluded.get(file.path, file).hunks), bool(config) and file.path in hidden
        )
        for file in change.files
    )
    files = _annotated(files, change, summaries, config or Config())

    unseen = [Unseen(path="", why=change.incomplete)] if change.incomplete else []
    unseen += find_unseen(visible if config else change)
    unseen += (
        Unseen(path=path, why="the outputs of a notebook's cells", harmless=True)
        for path, text in summaries.items()
        if is_notebook(path) and OUTPUT in text
    )
    unseen += (Unseen(path=file.path, why="it is excluded by the config") for file in files if file.excluded)
    unseen += (
        Unseen(path=path, why=f"it does not fit in the limit of {MAX_CHUNKS} chunks") for path in left_over
    )
    if len(masked.description.encode(errors="replace")) > MAX_DESCRIPTION_BYTES:
        unseen.append(
            Unseen(path="", why=f"the description is past the limit of {MAX_DESCRIPTION_BYTES:,} bytes")
        )
    return Prepared(
        files, facts, tuple(unseen), visible, masked, brief_of(masked, files, facts, chunks), packages
    )


def shown(change: Change, config: Config | None) -> MaskedChange:
    """As much of a change as may be shown to a model or a reader."""
    return mask_change(_visible(change, _hidden(change, config)))


def _hidden(change: Change, config: Config | None) -> set[str]:
    names = (name for file in change.files for name in file.names)
    return {name for name in names if config is None or matches(config.exclude, name)}


def _visible(change: Change, hidden: set[str]) -> Change:
    """A file that is renamed out of an excluded path counts as added, and its old content stays hidden."""
    files = [file for file in change.files if file.path not in hidden]
    sizes = sorted((f.after.size, f.path) for f in files if f.after and f.old_path in hidden)
    totals = accumulate(size for size, _ in sizes)
    unexcluded = [
        path for (_, path), total in zip(sizes, totals, strict=True) if total <= _MAX_UNEXCLUDED_BYTES
    ]
    contents = change.head.read(unexcluded) if unexcluded else {}
    kept = tuple(_as_added(f, contents.get(f.path)) if f.old_path in hidden else f for f in files)
    return replace(change, files=kept)


def _as_added(file: FileChange, data: bytes | None) -> FileChange:
    added = FileChange(file.path, file.path, None, file.after)
    if data is None:
        return replace(added, unread="it left an excluded path, and is too large to read or is missing")
    return replace(added, binary=True) if is_binary(data) else replace(added, hunks=diff_hunks(b"", data))


def _unquoted(fact: Fact, config: Config | None) -> Fact:
    listed = config is not None and welcomes(config.lockfile_registries, fact.source)
    return Fact(kind=fact.kind, path=fact.path, line=fact.line, source=fact.source if listed else None)


def _annotated(
    files: Sequence[ChangedFile], change: Change, summaries: Mapping[str, str], config: Config
) -> tuple[ChangedFile, ...]:
    """Adds what takes more than a file's path and hunks to know."""
    other_changes = manifests_with_other_changes(change)
    # Reading the attributes costs a request. They matter to `too_large`, and to what a reviewer can skip.
    too_large = sum(f.added + f.removed for f in files if f.role != "lockfile") > config.max_changed_lines
    names = [name for file in files for name in file.names]
    generated = generated_paths(change.tip, names) if too_large or len(files) > 1 else set()
    annotated = []
    for file in files:
        update: dict[str, object] = {
            "generated": generated.issuperset(file.names),
            "settings_changed": file.path in other_changes,
        }
        if is_notebook(file.path) and file.path in summaries:
            signs = Counter(line[:1] for line in summaries[file.path].split("\n"))
            update |= {"added": signs["+"], "removed": signs["-"]}
        annotated.append(file.model_copy(update=update))
    return tuple(annotated)


def _changed(file: FileChange, excluded: bool) -> ChangedFile:
    signs = Counter(line[0] for hunk in file.hunks for line in hunk.lines)
    roles = {role_of(name) for name in file.names}
    # An executable called HISTORY or NEWS is a program.
    if "." not in file.path.rpartition("/")[2] and any(entry.mode == EXECUTABLE for entry in file.blobs):
        roles = {"code" if role == "docs" else role for role in roles}
    return ChangedFile(
        path=file.path,
        old_path=file.old_path if file.status == "renamed" else None,
        status=file.status,
        added=signs["+"],
        removed=signs["-"],
        role=roles.pop() if len(roles) == 1 else "code",
        line=_largest_edit(file),
        excluded=excluded,
    )


def _largest_edit(file: FileChange) -> int | None:
    """The line at which a reviewer should start. Imports count only if nothing else changes."""

    def is_edit(line: str) -> bool:
        return line[0] != " " and bool(line[1:].strip()) and not is_import(line[1:])

    hunk = max(file.hunks, key=lambda hunk: sum(map(is_edit, hunk.lines)), default=None)
    if hunk is None:
        return None
    changed = [(new, sign + text) for sign, _, new, text in hunk.numbered() if sign != " "]
    return next((new for new, line in changed if is_edit(line)), changed[0][0] if changed else None)
