"""Checks that the questions, profiles and rules in a config exist, and that its thresholds are in range."""

import re
from collections.abc import Iterator

from prgate.config import ConfigProblem, nearest
from prgate.domain.config import Config, QuestionConfig
from prgate.domain.organisation import ORG_CONFIG_PATH, OrgConfig
from prgate.policy import answer_rules, basis, path_rules, pull_request_rules, risk, stage_rules, tests_rules
from prgate.policy.profiles import BUILT_IN as OUR_PROFILES
from prgate.policy.profiles import parts_of, profiles_in_force
from prgate.rubric import BUILT_IN, REVERSED, questions_in_force
from prgate.rubric.catalogue import is_own_question

TUNABLE_RULES = (*path_rules.RULES, "unseen")
FIXED_RULES = (
    *stage_rules.RULES,
    "standing_deny",
    "reviewer_error",
    *answer_rules.RULES,
    *tests_rules.RULES,
    *basis.RULES,
    *risk.RULES,
    *pull_request_rules.RULES,
)
MAX_OWN_QUESTIONS = 30
_ID = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_WORDING = ("type", "sees", "bad", "instructions", "criteria")


def config_problems(config: Config) -> Iterator[ConfigProblem]:
    if len(config.questions.keys() - BUILT_IN.keys()) > MAX_OWN_QUESTIONS:
        yield ConfigProblem(("questions",), f"has more than the limit of {MAX_OWN_QUESTIONS} own questions")
    found = [problem for name, table in config.questions.items() for problem in _question(name, table)]
    yield from found
    yield from _rules(config)
    yield from tests_rules.suite_problems(config.tests)
    if not found:  # the rest is built on the questions
        yield from _thresholds(config)
        yield from _profiles(config)


def _question(name: str, table: QuestionConfig) -> Iterator[ConfigProblem]:
    at = ("questions", name)
    given = [key for key in _WORDING if getattr(table, key) is not None]
    if not is_own_question(name, table):
        if given:
            yield ConfigProblem(
                (*at, given[0]), "cannot be changed: switch this question off and add your own"
            )
    elif not (table.instructions or "").strip():
        yield ConfigProblem(
            at, f"is not a built-in question, and a new one needs instructions{nearest(name, BUILT_IN)}"
        )
    elif not _ID.fullmatch(name) or name.endswith(REVERSED) or name in (*TUNABLE_RULES, *FIXED_RULES):
        yield ConfigProblem(
            at, f"needs an id of a-z, 0-9, _ and - that no rule has and that does not end in {REVERSED}"
        )
    elif table.type == "score":
        if not (isinstance(table.criteria, tuple) and 2 <= len(table.criteria) <= 10):
            yield ConfigProblem((*at, "criteria"), "must list 2 to 10 levels, from the lowest")
    elif not (isinstance(table.criteria, dict) and set(table.criteria) == {"true", "false"}):
        yield ConfigProblem(
            (*at, "criteria"), 'must say what each answer means: { true = "...", false = "..." }'
        )


def _thresholds(config: Config) -> Iterator[ConfigProblem]:
    for name, question in questions_in_force(config).items():
        if not (table := config.questions.get(name)):
            continue
        if question.type == "choice" and table != QuestionConfig():
            yield ConfigProblem(("questions", name), "is only shown, and never decides")
            continue
        for key in ("hold_at", "deny_at"):
            if (value := getattr(question, key)) is not None and not question.accepts(value):
                yield ConfigProblem(
                    ("questions", name, key), f"must be from 0 to {question.top}, or false for never"
                )


def _rules(config: Config) -> Iterator[ConfigProblem]:
    for name, table in config.rules.items():
        if name in BUILT_IN or name in config.questions:
            yield ConfigProblem(("rules", name), f"is a question: tune it under [questions.{name}]")
        elif name in FIXED_RULES:
            yield ConfigProblem(("rules", name), "cannot be tuned: only rules about paths and facts can")
        elif name not in TUNABLE_RULES:
            yield ConfigProblem(("rules", name), f"is not a rule{nearest(name, TUNABLE_RULES)}")
        elif name == "unseen" and table.effect == "note":
            yield ConfigProblem(("rules", name, "effect"), "cannot be a note: list the paths in ignore_paths")


def _profiles(config: Config) -> Iterator[ConfigProblem]:
    questions, profiles = questions_in_force(config), profiles_in_force(config)
    if config.profile is not None and config.profile not in profiles:
        yield ConfigProblem(
            ("profile",), f"names no profile: {config.profile}{nearest(config.profile, profiles)}"
        )
    weighable = [name for name, q in questions.items() if q.type != "choice" and q.sees != "witnesses"]
    for name, table in config.profiles.items():
        at = ("profiles", name)
        if not _ID.fullmatch(name):
            yield ConfigProblem(at, "needs a name of a-z, 0-9, _ and -")
        if table.weights is None and name not in OUR_PROFILES:
            yield ConfigProblem(at, "is a new profile, so it needs weights")
        for key in (table.weights or {}).keys() - set(weighable):
            yield ConfigProblem(
                (*at, "weights", key),
                f"is not an enabled question with a numeric answer{nearest(key, weighable)}",
            )
        if table.weights is not None and abs((total := sum(table.weights.values())) - 1) > 1e-6:
            yield ConfigProblem((*at, "weights"), f"must sum to 1, not {total:g}")
    picked = ("balanced", "docs", "dependencies", *config.profiles)
    for name in (name for name in ([config.profile] if config.profile else picked) if name in profiles):
        profile = profiles[name]
        if profile.deny_at >= profile.approve_at:
            key = "deny_at" if config.deny_at is not None else "approve_at"
            where = ("profiles", name) if name in config.profiles else (key,)
            yield ConfigProblem(
                where, f"leaves {name} with deny_at {profile.deny_at:g} not below its approve_at"
            )
            return
        if not any(parts_of(profile, questions)):
            yield ConfigProblem(("questions",), f"switches off every question that the {name} profile scores")
            return
    if (fit := config.calibration) and fit.deny_at >= fit.approve_at:
        yield ConfigProblem(("calibration", "deny_at"), "must be below approve_at")


def config_schema(*, org: bool = False) -> dict[str, object]:
    schema = (OrgConfig if org else Config).model_json_schema()
    schema["properties"]["rules"]["propertyNames"] = {"enum": sorted(TUNABLE_RULES)}
    title = ORG_CONFIG_PATH if org else "prgate.toml"
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": title}
