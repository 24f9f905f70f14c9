"""Proofs: code that shows, with no model, that a file's change is harmless. When in doubt there is none.

A proof is a module with two functions. `applies(file)` is a quick test of the path and the hunks, which
saves reading most files. `prove(files, change)` gets both versions of those, and yields the proven paths.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from prgate.domain.approval import Proof, ProofKind
from prgate.domain.change import Change, FileChange
from prgate.domain.config import Config
from prgate.domain.globs import matches
from prgate.domain.tree import EXECUTABLE, REGULAR
from prgate.languages.automation import autorun_kind, sensitive_kind
from prgate.proofs import added_tests, dependency_patch, docs, formatting, translations
from prgate.proofs.versions import FileVersions, read_versions

__all__ = ["find_proofs"]


class _Prover(NamedTuple):
    applies: Callable[[FileChange], bool]
    prove: Callable[[Sequence[FileVersions], Change], Iterable[str]]


_PROVERS: dict[ProofKind, _Prover] = {
    "docs": _Prover(docs.applies, docs.prove),
    "formatting": _Prover(formatting.applies, formatting.prove),
    "translations": _Prover(translations.applies, translations.prove),
    "added-tests": _Prover(added_tests.applies, added_tests.prove),
    "dependency-patch": _Prover(dependency_patch.applies, dependency_patch.prove),
}


def find_proofs(change: Change, config: Config) -> tuple[Proof, ...]:
    """Every proof that holds, whether or not the config switches it on. A file is in at most one."""
    files = [file for file in change.files if _is_ordinary(file, config)]
    provers = dict(_PROVERS)
    if not config.approve.accepts_bot(change.author):
        provers.pop("dependency-patch", None)
    candidates = {kind: list(filter(prover.applies, files)) for kind, prover in provers.items()}
    versions = read_versions(change, (file for group in candidates.values() for file in group))
    proofs = []
    for kind, prover in provers.items():
        read = [versions[file.path] for file in candidates[kind] if file.path in versions]
        if paths := sorted(prover.prove(read, change)) if read else []:
            proofs.append(Proof(kind=kind, paths=tuple(paths)))
            versions = {path: versions[path] for path in versions.keys() - paths}
    return tuple(proofs)


def _is_ordinary(file: FileChange, config: Config) -> bool:
    """Whether it is a readable file that keeps its mode, and no link, submodule or piece of automation."""
    modes = {entry.mode for entry in (file.before, file.after) if entry}
    return (
        not file.unread
        and (modes == {REGULAR} or (modes == {EXECUTABLE} and file.status == "modified"))
        and not any(sensitive_kind(n) or autorun_kind(n) or matches(config.exclude, n) for n in file.names)
    )
