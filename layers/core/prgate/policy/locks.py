"""What an organisation's `locked` keeps a repository from setting.

A lock covers its own key or table. It also guards every other key that could take away its effect, such as
`[calibration]` for `approve_at`. A repository may set a guarded key only to a value that is no looser.
"""

from collections.abc import Callable, Iterator
from operator import ge, le
from typing import Any

from prgate.config import ConfigProblem, nearest
from prgate.config.loading import Key
from prgate.config.merging import NAMED_TABLES, all_keys, value_at
from prgate.domain.approval import ApproveConfig
from prgate.domain.config import Config
from prgate.domain.organisation import OrgConfig
from prgate.policy.config_checks import TUNABLE_RULES, config_problems
from prgate.policy.path_rules import RULES
from prgate.policy.profiles import parts_of, profiles_in_force
from prgate.policy.risk import ANSWERS
from prgate.rubric import BUILT_IN, questions_in_force, questions_version

# For each guarded key or table: whether the repository's value is harmless beside the organisation's.
Guards = dict[Key, Callable[[Any, Any], bool]]

_NOT_ABOUT_THE_VERDICT = ("comment", "labels", "show_scores", "judge_drafts")
_SCORE_KEYS = ("approve_at", "deny_at", "borderline_margin", "profile", "profiles", "calibration")
_WORDING = ("type", "sees", "bad", "instructions", "criteria")
_SHAPE_OF_A_QUESTION = ("enabled", "gate", *_WORDING)
_READERS_OF_TESTS = ("undisclosed_behaviour", "test_deletion_unjustified")  # are shown changed expectations
# These need only a file's name and mode.
_PATH_RULES = ("sensitive_path", "submodule", "symlink", "migration", "auth_path", "mode_changed")
_REFEREE_RULES = ("not_a_refactor", "referee_finding", "referee_note")
_TESTS_RULES = ("failing_test", "proves_nothing", "expectation_changed", "untested_change")


class Locks:
    def __init__(self, org: OrgConfig) -> None:
        self._org = org
        self._guards = [(name, guards) for name in org.locked for guards in _guards_of(_key_of(name), org)]

    def covering(self, key: Key) -> str | None:
        """The entry of `locked` that names this key, or a table that holds it."""
        return next((name for name in self._org.locked if _is_within(key, _key_of(name))), None)

    def refusing(self, key: Key, value: Any) -> str | None:
        """The entry of `locked` that keeps a repository from setting this key to this value."""
        if key == ("sensitive_paths",):
            return None  # they add up, so a repository can only protect more
        if lock := self.covering(key):
            return lock
        if key[0] == "questions" and key[1] not in BUILT_IN and key[1] not in self._org.questions:
            key = (
                "questions",
                "*",
                "instructions",
            )  # a repository's own question is taken whole or not at all
        for lock, guards in self._guards:
            found = [guarded for guarded in guards if _is_within(key, guarded)]
            if found and not guards[max(found, key=len)](value, value_at(self._org, key)):
                return lock
        return None


def org_config_problems(org: OrgConfig) -> Iterator[ConfigProblem]:
    """An entry of `locked` that names nothing is an error, since it would silently protect nothing."""
    problems = list(config_problems(org))
    yield from problems
    if not problems and org.locked:
        known = lockable_names(org)
        for name in org.locked:
            if name not in known:
                yield ConfigProblem(("locked",), f"names no key: {name[:100]!r}{nearest(name, known)}")


def lockable_names(org: Config) -> list[str]:
    """Every key and table, by its dotted name."""
    entries = {"rules": TUNABLE_RULES, "questions": BUILT_IN, "profiles": profiles_in_force(org)}
    keys = list(all_keys(org))
    keys += (
        (table, entry, name)
        for table, kind in NAMED_TABLES.items()
        for entry in entries[table]
        for name in kind.model_fields
    )
    return sorted({".".join(key[:length]) for key in keys for length in range(1, len(key) + 1)})


def _key_of(name: str) -> Key:
    return tuple(name.split("."))


def _is_within(key: Key, table: Key) -> bool:
    return len(key) >= len(table) and all(part in ("*", name) for part, name in zip(table, key, strict=False))


def _guards_of(lock: Key, org: Config) -> Iterator[Guards]:
    """A lock on a table guards all that a lock on any of its keys would."""
    if lock[0] not in _NOT_ABOUT_THE_VERDICT:
        yield {("self_override",): _off}  # it lets an admin pass their own work
    match lock:
        case ("rules", *rest):
            for name in rest[:1] or TUNABLE_RULES:
                yield from _of_rule(name, org)
        case ("questions", *rest):
            for name in rest[:1] or questions_in_force(org):
                yield from _of_question(name, org)
        case ("approve", *rest):
            for name in rest or ApproveConfig.model_fields:
                yield from _of_approval(name, org)
        case (name, *_) if name in _SCORE_KEYS:
            yield from _of_score(org)
            if name == "calibration":
                yield {("allow_uncalibrated",): _off}
        case ("sensitive_paths",):
            yield from _of_rule("sensitive_path", org)
        case ("max_changed_lines",):
            yield from _of_rule("too_large", org)
        case ("lockfile_registries",):
            yield from _of_rule("foreign_registry", org)
        case ("fail_on_finding",) | ("referee", *_):
            yield from (guards for name in _REFEREE_RULES for guards in _of_rule(name, org))
            readers = (name for name, q in questions_in_force(org).items() if q.sees == "witnesses")
            yield from (_question_itself(name, org) for name in readers)
        case ("reviewer", *_):
            yield from _of_rule("confirmed_bug", org)
        case ("tests", *_):
            yield from (guards for name in _TESTS_RULES for guards in _of_rule(name, org))
            yield from _of_rule("not_a_refactor", org)
            yield from (_question_itself(name, org) for name in _READERS_OF_TESTS)
        case ("allow_uncalibrated",):
            yield from _of_waivers(org)
        case ("risk",):
            yield from (_PROOFS, *_of_risk())


def _of_rule(name: str, org: Config) -> Iterator[Guards]:
    yield _rule_itself(name)
    if name not in (*_PATH_RULES, *_TESTS_RULES):
        yield _all_is_read()
    if name == "foreign_registry":
        yield {("lockfile_registries",): _subset}
    if name == "too_large":  # a proof waives it
        yield {("max_changed_lines",): le}
        yield _PROOFS
    if name in (*_REFEREE_RULES, "confirmed_bug"):
        yield _REFEREE
    if name in ("referee_finding", "referee_note"):  # `fail_on_finding` chooses between these two
        yield from (_rule_itself("referee_finding"), _rule_itself("referee_note"))
        yield {("fail_on_finding",): _never if "referee_note" in org.rules else _on}
    if name == "not_a_refactor" and "refactor" in (org.profile, *org.profiles):  # that profile sets it off
        yield {("profile",): _never, ("profiles",): _never}
    if name == "confirmed_bug":
        yield {("reviewer",): _never, ("reviewer", "enabled"): _on, ("reviewer", "max_chunks"): ge}
    if name in (*_TESTS_RULES, "not_a_refactor") and org.tests.suites:
        yield _TESTS


def _rule_itself(name: str) -> Guards:
    order, default = ("note", "hold", "deny"), RULES[name].effect if name in RULES else "hold"
    return {
        ("rules", name, "effect"): lambda own, org: order.index(own) >= order.index(org or default),
        ("rules", name, "ignore_paths"): _off,
    }


def _all_is_read() -> Guards:
    """A file that is excluded, binary or too large escapes what reads its content, so it must hold."""
    return _rule_itself("unseen")


def _of_question(name: str, org: Config) -> Iterator[Guards]:
    yield from (_question_itself(name, org), _all_is_read())
    if (question := questions_in_force(org).get(name)) is None:
        return
    version = questions_version(org)
    yield {
        # An old calibration brings back the old wording of the questions.
        ("calibration",): lambda own, _: questions_version(Config(calibration=own)) >= version,
        ("approve", "low_risk"): lambda own, _: own != "always",  # which approves with no answer
    }
    if question.sees == "witnesses":
        yield _REFEREE
    if name in _READERS_OF_TESTS and org.tests.suites:
        yield _TESTS
    if question.gate or (question.hold_at is None and question.deny_at is None):
        yield from _of_score(org)  # it acts through the score


def _question_itself(name: str, org: Config) -> Guards:
    question = questions_in_force(org).get(name)

    def as_strict_as(limit: float | None) -> Callable[[Any, Any], bool]:
        return lambda own, _: (
            limit is None or (own is not False and bool(question and question.reaches(limit, own)))
        )

    return {
        ("questions", name): _never,
        ("questions", name, "hold_at"): as_strict_as(question.hold_at if question else None),
        ("questions", name, "deny_at"): as_strict_as(question.deny_at if question else None),
    }


def _of_score(org: Config) -> Iterator[Guards]:
    """The score's settings overrule one another, so a lock on one of them locks them all."""
    yield {(name,): _never for name in _SCORE_KEYS} | {("borderline_margin",): ge}
    questions = questions_in_force(org)
    parts = (part for profile in profiles_in_force(org).values() for part in parts_of(profile, questions))
    # Any change to what is asked would put the organisation's calibration out of date.
    scored = {"*"} if org.calibration else {name for part in parts for name in part}
    yield {("questions", name, key): _never for name in scored for key in _SHAPE_OF_A_QUESTION}
    yield from (_all_is_read(), *_of_waivers(org))


def _of_waivers(org: Config) -> Iterator[Guards]:
    """A proof or a low risk approves whatever the score is."""
    order = ("never", "with-model", "always")
    yield _PROOFS | {("approve", "low_risk"): lambda own, org: order.index(own) <= order.index(org)}
    if org.approve.low_risk != "never":
        yield from _of_risk()


def _of_approval(name: str, org: Config) -> Iterator[Guards]:
    if name == "proofs":
        yield _PROOFS
    if name == "low_risk" and org.risk:
        yield from _of_risk()


def _of_risk() -> Iterator[Guards]:
    """The fit, and its inputs: a question that is reworded could always give the answer of lowest risk."""
    yield {("risk",): _never} | {("questions", name, key): _never for name in ANSWERS for key in _WORDING}
    yield from (_REFEREE, _all_is_read())


def _never(own: Any, org: Any) -> bool:
    return False


def _on(own: Any, org: Any) -> bool:
    return bool(own or not org)


def _off(own: Any, org: Any) -> bool:
    return not own


def _subset(own: tuple[str, ...], org: tuple[str, ...]) -> bool:
    return set(own) <= set(org)


_PROOFS: Guards = {("approve", "proofs"): _subset, ("approve", "bots"): _subset}
_TESTS: Guards = {("tests", "suites"): _never, ("tests", "required"): _on, ("tests", "budget_seconds"): ge}
_REFEREE: Guards = {("referee",): _on, ("referee", "budget_seconds"): ge}
