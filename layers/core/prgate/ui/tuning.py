"""Applies the page's settings to a config file.

A setting is named as its control is: `profile`, `approve_at`, `deny_at`, or `QUESTION.hold_at` and
`QUESTION.deny_at`. Its value is the text in that control.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from prgate.domain.errors import ConfigError, InputError
from prgate.domain.evidence import Evidence
from prgate.policy import is_calibrated, pick_profile, profiles_in_force
from prgate.rubric import questions_in_force
from prgate.ui.config_file import ConfigFile
from prgate.ui.toml_edit import KeyPath, Scalar, with_value

BANDS = ("approve_at", "deny_at")
_LABELS = {"profile": "Profile", "approve_at": "Approve from", "deny_at": "Deny at"}
_THRESHOLD = re.compile(r"(.+)\.(hold|deny)_at")
_NUMBER = re.compile(r"-?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)")  # some phones' keypads have only a comma


@dataclass(slots=True)
class Tuned:
    file: ConfigFile  # with the valid settings written into it
    problems: dict[str, str] = field(default_factory=dict)  # why each of the other settings is left out


def settings_in(fields: Mapping[str, str]) -> dict[str, str]:
    return {
        name: text.strip() for name, text in fields.items() if name in _LABELS or _THRESHOLD.fullmatch(name)
    }


def label_of(name: str) -> str:
    return _LABELS.get(name) or _THRESHOLD.sub(r"\1: \2 at", name)


def tune(evidence: Evidence, file: ConfigFile, settings: Mapping[str, str]) -> Tuned:
    """Applies every setting that is valid. Of two that conflict, the later one is left out."""
    tuned = Tuned(file)
    if "profile" in settings:  # first, since it decides which table holds the bands
        profile = settings["profile"] or None
        if profile and profile not in profiles_in_force(file.config):
            tuned.problems["profile"] = f"This config has no profile called {profile}."
        elif problem := _apply(tuned, {("profile",): profile}):
            tuned.problems["profile"] = problem

    edits: dict[str, tuple[KeyPath, Scalar]] = {}
    for name, text in settings.items():
        try:
            if name in BANDS and text:
                edits[name] = _band(evidence, tuned.file, name, text)
            elif name not in _LABELS:
                edits[name] = _threshold(evidence, file, name, text)
        except InputError as error:
            tuned.problems[name] = str(error)

    # The two bands can be valid together although neither is valid alone, so try them all at once first.
    if _apply(tuned, dict(edits.values())):
        for name, edit in edits.items():
            if problem := _apply(tuned, dict([edit])):
                tuned.problems[name] = problem
    return tuned


def _apply(tuned: Tuned, edits: dict[KeyPath, Scalar]) -> str | None:
    """Makes the edits, or else returns why they would break the config or have no effect."""
    text = tuned.file.text
    try:
        for path, value in edits.items():
            text = with_value(text, path, value)
        file = tuned.file.with_text(text)
    except ConfigError as error:
        if "approve_at" in str(error):
            return "“Deny at” must be below “Approve from”."
        return f"The config would be invalid: {str(error).partition(': ')[2]}."
    except InputError as error:
        return f"{error}."
    for ignored in file.loaded.ignored:
        if any(path[: len(ignored.key)] == ignored.key for path in edits):
            return f"A repository cannot set this, since {ignored.why}."
    if edits.get(("profile",), "") is None and file.config.profile:
        return "The organisation's config names a profile, and a repository can only name another."
    tuned.file = file
    return None


def _band(evidence: Evidence, file: ConfigFile, name: str, text: str) -> tuple[KeyPath, Scalar]:
    """A band goes in the table that takes precedence, so that it has an effect."""
    config = file.config
    if is_calibrated(evidence, config) and file.loaded.origins.get(("calibration",)) == "repository":
        return ("calibration", name), _number(text, -1 if name == "deny_at" else 0, 1)
    profile = pick_profile(evidence.files, config)
    return ("profiles", profile, name) if profile in config.profiles else (name,), _number(text, 0, 1)


def _threshold(evidence: Evidence, file: ConfigFile, name: str, text: str) -> tuple[KeyPath, Scalar]:
    asked, _, key = name.rpartition(".")
    question = questions_in_force(file.config, evidence.questions_version).get(asked)
    if question is None or question.type == "choice":
        raise InputError(f"This config has no question {asked} with a threshold.")
    return ("questions", asked, key), _number(text, 0, question.top) if text else False


def _number(text: str, low: int, high: int) -> float:
    if _NUMBER.fullmatch(text) and low <= (value := float(text.replace(",", "."))) <= high:
        return value
    raise InputError(f"Type a number from {low} to {high}.")
