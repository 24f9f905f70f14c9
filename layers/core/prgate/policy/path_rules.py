"""The rules about paths and facts, which `[rules.ID]` can tune. Each is one entry of `RULES`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from prgate.domain.config import Effect
from prgate.domain.evidence import ChangedFile
from prgate.domain.facts import normal_source
from prgate.domain.globs import matches
from prgate.domain.record import Reason
from prgate.domain.verify import VerifyFindingKind
from prgate.languages import is_translation
from prgate.policy.context import RuleContext, listed, unique


class Hit(NamedTuple):
    path: str
    detail: str = ""


@dataclass(frozen=True, slots=True)
class PathRule:
    effect: Effect
    message: str
    remedy: str
    hits: Callable[[RuleContext], Iterable[Hit]] | None = None  # by default, the facts of the rule's own name


def _facts(context: RuleContext, kind: str) -> Iterator[Hit]:
    return (Hit(fact.path, fact.detail) for fact in context.evidence.facts if fact.kind == kind)


def _sensitive(context: RuleContext) -> Iterator[Hit]:
    yield from _facts(context, "sensitive_path")
    names = (name for file in context.evidence.files for name in file.names)
    yield from (
        Hit(name, "in sensitive_paths") for name in names if matches(context.config.sensitive_paths, name)
    )


def _foreign(context: RuleContext) -> Iterator[Hit]:
    for fact in context.evidence.facts:
        if fact.kind == "foreign_registry" and not welcomes(context.config.lockfile_registries, fact.source):
            yield Hit(fact.path, fact.detail)


def welcomes(registries: Iterable[str], source: str | None) -> bool:
    """Whether the config lists this exact source. A prefix would allow everything on the same host."""
    return source is not None and normal_source(source) in map(normal_source, registries)


def _is_machine_written(file: ChangedFile) -> bool:
    """Translations are exported by tools. Those in PHP are code too, so they count."""
    return file.generated or all(is_translation(name) and not name.endswith(".php") for name in file.names)


def _too_large(context: RuleContext) -> Iterator[Hit]:
    counted = (
        f
        for f in context.evidence.files
        if not (f.role == "lockfile" or f.excluded or _is_machine_written(f))
    )
    lines = sum(file.added + file.removed for file in counted if not context.ignores("too_large", file.path))
    if lines > context.config.max_changed_lines:
        yield Hit(
            "", f"{lines:,} changed lines, and max_changed_lines is {context.config.max_changed_lines:,}"
        )


def _false_refactor(context: RuleContext) -> Iterator[Hit]:
    if context.evidence.claims_refactor or context.profile_name == "refactor":
        yield from (
            Hit(found.path, found.name) for found in context.evidence.referee.witnesses if found.realistic
        )
        yield from (Hit(found.path, found.test) for found in context.evidence.tests.witnesses)


def _findings(context: RuleContext) -> Iterator[Hit]:
    return (Hit(found.path, f"{found.kind} in {found.name}") for found in context.evidence.referee.findings)


def _from_tests(kind: VerifyFindingKind) -> Callable[[RuleContext], Iterator[Hit]]:
    return lambda context: (Hit(f.path, f.test) for f in context.evidence.tests.findings if f.kind == kind)


def _confirmed(context: RuleContext) -> Iterator[Hit]:
    found = context.evidence.review.findings
    return (Hit(f.path, f.category) for f in found if f.status == "confirmed" and not f.intended)


_REVIEW = "Have a person review it."
_RESTORE = "Restore them, or say in the description why they can go."
RULES = {
    "secret": PathRule(
        "hold",
        "A credential is added",
        "Rotate it now, since it is in the history, and take it out of the code.",
    ),
    "sensitive_path": PathRule("hold", "A sensitive path changes", _REVIEW, _sensitive),
    "autorun_file": PathRule("hold", "A file that runs commands on developers' machines changes", _REVIEW),
    "foreign_registry": PathRule(
        "hold",
        "A lockfile takes a package from a new source",
        "Lock it again from your usual sources, or list the source in `lockfile_registries`.",
        _foreign,
    ),
    "install_script": PathRule(
        "hold", "A script that runs at install is added or changed", "Have a person read what it runs."
    ),
    "check_weakened": PathRule(
        "hold", "A test run, linter or type check is weakened", "Restore the check, and fix what it reports."
    ),
    "hidden_unicode": PathRule(
        "hold", "Invisible characters are added", "Remove them, or write them as escapes."
    ),
    "submodule": PathRule(
        "hold", "A submodule changes", "Have a person review the commits that it brings in."
    ),
    "symlink": PathRule("hold", "A symbolic link changes", "Have a person check where it points."),
    "too_large": PathRule(
        "hold", "The change is too large", "Split it, or have a person review it.", _too_large
    ),
    "not_a_refactor": PathRule(
        "hold",
        "This is called a refactoring, but behaviour changes",
        "Restore the old result for the call shown, or retitle it as a change of behaviour.",
        _false_refactor,
    ),
    "referee_finding": PathRule(
        "hold",
        "The referee has a finding",
        "Undo that change, or have a person accept it.",
        lambda context: _findings(context) if context.config.fail_on_finding else (),
    ),
    "confirmed_bug": PathRule(
        "hold", "Running the code confirmed a bug", "Fix it, or describe the change as intended.", _confirmed
    ),
    "referee_note": PathRule(
        "note",
        "The referee has a finding",
        "Check that it is intended.",
        lambda context: () if context.config.fail_on_finding else _findings(context),
    ),
    "failing_test": PathRule(
        "hold", "A test fails on the new code", "Make it pass.", _from_tests("failing-test")
    ),
    "proves_nothing": PathRule(
        "hold",
        "This is called a fix, but its tests also pass without it",
        "Add a test that fails on the old code, or retitle it if it fixes no behaviour.",
        _from_tests("proves-nothing"),
    ),
    "expectation_changed": PathRule(
        "note",
        "The old version of a test fails on the new code",
        "Check that the new behaviour is intended.",
        _from_tests("expectation-changed"),
    ),
    "untested_change": PathRule(
        "note",
        "No test notices when part of the change is undone",
        "Add a test for it.",
        _from_tests("untested-change"),
    ),
    "test_file_removed": PathRule("note", "A test file is removed", _RESTORE),
    "test_case_removed": PathRule("note", "Tests are removed", _RESTORE),
    "test_case_disabled": PathRule("note", "Tests are disabled", _RESTORE),
    "assertion_weakened": PathRule("note", "Assertions are removed or weakened", _RESTORE),
    "suppression_added": PathRule(
        "note", "A warning is suppressed", "Fix its cause, or say why it is wrong."
    ),
    "migration": PathRule("note", "A migration changes", "Check that it keeps the data and can be undone."),
    "auth_path": PathRule("note", "A file related to access control changes", "Have its owner review it."),
    "debug_leftover": PathRule("note", "Debugging code is added", "Remove it."),
    "debt_marker": PathRule(
        "note", "A marker of unfinished work is added", "Finish it, or mention it in the description."
    ),
    "binary_file": PathRule("note", "A binary file changes", "Check where it comes from."),
    "mode_changed": PathRule("note", "A file's mode changes", "Check that it is intended."),
}


def path_reasons(context: RuleContext) -> Iterator[Reason]:
    for name, rule in RULES.items():
        found = rule.hits(context) if rule.hits else _facts(context, name)
        if hits := [hit for hit in found if not context.ignores(name, hit.path)]:
            table = context.config.rules.get(name)
            details = listed(hit.detail for hit in hits)
            yield Reason(
                rule=name,
                effect=(table and table.effect) or rule.effect,
                message=f"{rule.message}: {details}" if details else rule.message,
                remedy=rule.remedy,
                paths=unique(hit.path for hit in hits),
            )


def unseen_reasons(context: RuleContext) -> Iterator[Reason]:
    evidence = context.evidence
    serious = [part for part in evidence.unseen if not part.harmless]
    held = [part for part in serious if not context.ignores("unseen", part.path)]
    # If no file at all was read, hold even for ignored paths: an approval would have no basis.
    if not held and {file.path for file in evidence.files} <= {part.path for part in evidence.unseen}:
        held = serious
    if parts := held or [part for part in evidence.unseen if not context.ignores("unseen", part.path)]:
        table = context.config.rules.get("unseen")
        yield Reason(
            rule="unseen",
            effect="note" if not held else "deny" if table and table.effect == "deny" else "hold",
            message=f"Part of the change was not read: {listed(part.why for part in parts)}",
            remedy="Have a person look at that part, or move it to a pull request of its own.",
            paths=unique(part.path for part in parts),
        )
