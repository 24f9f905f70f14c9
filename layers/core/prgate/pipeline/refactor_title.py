"""Whether a title says that behaviour does not change."""

import re

_LABEL = re.compile(r"\W{0,3}(\w+)(?:\([^)]{0,60}\))?(!?)[:\]]")
_PRESERVING_LABELS = {"refactor", "refactoring", "refac", "style", "cleanup", "nfc", "lint", "tidy"}
_CHANGING_LABELS = {"fix", "bugfix", "hotfix", "feat", "feature", "revert", "security", "breaking"}
_PROMISE = re.compile(
    r"\b(?:no|without|non)[ -](?:any )?(?:functional|behaviou?r(?:al)?|logic(?:al)?) changes?\b"
    r"|\bno changes? (?:in|to|of) (?:behaviou?r|functionality)\b|\bbehaviou?r[ -]preserving\b|\bnfc\b"
)
_CLEAN_UP = re.compile(
    r"\b(?:refactor(?:s|ed|ing)?|clean(?:s|ed|ing)?[ -]?ups?|tid(?:y|ies|ied|ying)"
    r"|simplif(?:y|ies|ied|ying|ication)"
    r"|reformat(?:s|ted|ting)?|restructure[sd]?|reorgani[sz]e[sd]?|cosmetic"
    r"|(?:remove|drop|delete)[sd]? (?:\w+ ){0,2}"
    r"(?:unnecessary|unneeded|needless|redundant|unused|dead|useless))\b"
)
_CHANGE = re.compile(
    r"\b(?:fix(?:es|ed|ing)?|bug|add(?:s|ed)?|support|allow|implement|prevent|handle|breaking)\b"
)


def claims_refactor(title: str) -> bool:
    title = title[:500].lower()
    if _PROMISE.search(title):
        return True
    if label := _LABEL.match(title):
        if label[2] or label[1] in _CHANGING_LABELS:
            return False
        if label[1] in _PRESERVING_LABELS:
            return True
    return bool(_CLEAN_UP.search(title)) and not _CHANGE.search(title)
