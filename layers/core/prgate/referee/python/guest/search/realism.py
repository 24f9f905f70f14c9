"""Says why a witness may not matter to any working caller. Such a witness is shown, but holds no refactor."""

import re

from ..execute.results import Execution, Raised

OLD_NEVER_RETURNED = "The old code did not return on this input, so no working caller passes it"
OLD_CRASHED = "The old code crashed on an argument of this type, so no working caller passes it"
BREAKS_HINTS = "The input breaks a type hint, so no working caller passes it"
INVENTED_SUBCLASS = "Only the name of a subclass that the referee made up differs"

WRONG_TYPE = re.compile(
    r"(Type|Attribute|Overflow)Error|KeyError: (0|-?1|slice\(.*)$|ValueError: .*(format code|to unpack)"
)
SUBCLASS = re.compile(r"^class My(\w+)\(\1\):", re.M)


def caveat(source: str, old: Execution, new: Execution, well_typed: bool) -> str:
    """Empty if a working caller could pass the input."""
    if old.limit:
        return OLD_NEVER_RETURNED
    if not well_typed:
        return BREAKS_HINTS
    if old.error and died_of_wrong_type(old.error):
        return OLD_CRASHED
    if invented := SUBCLASS.search(source):
        before, after = (
            str((one.value, one.error and one.error.text, one.printed, one.state)).replace(
                f"My{invented[1]}", invented[1]
            )
            for one in (old, new)
        )
        return INVENTED_SUBCLASS if before == after else ""
    return ""


def died_of_wrong_type(error: Raised) -> bool:
    return not error.own and bool(WRONG_TYPE.match(error.text))
