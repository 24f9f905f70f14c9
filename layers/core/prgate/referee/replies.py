"""Checks the shape of a runner's reply and cuts its text to length, since judged code can forge it."""

import re
from functools import partial
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictInt, ValidationError

from prgate.domain.errors import RefereeError
from prgate.domain.frozen import Frozen
from prgate.domain.referee import FindingKind
from prgate.masking import mask

MAX_FUNCTIONS = 20_000
WITNESS = "behaviour-change"


def _encodable(text: object) -> object:
    return text.encode(errors="backslashreplace").decode() if isinstance(text, str) else text


def _cut(most: int, text: str) -> str:
    """Masked before it is cut, or half of a token could be left."""
    if len(text) <= most:
        return text
    return re.sub(r"[\w+/=-]{1,200}\Z", "", mask(text[: most * 2])[:most]) + "…"


Text = Annotated[str, BeforeValidator(_encodable), AfterValidator(partial(_cut, 600))]
Code = Annotated[str, BeforeValidator(_encodable), AfterValidator(partial(_cut, 10_000))]
Count = Annotated[StrictInt, Field(ge=0, le=10**9)]


class FunctionReply(Frozen):
    path: Code
    name: Text
    status: Literal["differs", "no-difference", "not-run"]
    reason: Text | None = None
    inputs: Count = 0


class FindingReply(Frozen):
    kind: FindingKind
    path: Code
    name: Text
    line: Annotated[Count, Field(ge=1)] | None = None
    setup: Code = ""
    call: Code = ""
    before: Text
    after: Text
    detail: Text = ""
    disagreements: Count = 0
    realistic: StrictBool = True


class ExamineReply(Frozen):
    format: Literal[1]
    functions: Annotated[tuple[FunctionReply, ...], Field(max_length=MAX_FUNCTIONS)]
    findings: Annotated[tuple[FindingReply, ...], Field(max_length=MAX_FUNCTIONS)]

    def check(self, sent: set[str]) -> None:
        """It may name only files that were sent, and a function differs exactly if it has a witness."""
        witnessed = {(one.path, one.name) for one in self._witnesses()}
        differing = {(one.path, one.name) for one in self.functions if one.status == "differs"}
        named = {finding.path for finding in self.findings} | {function.path for function in self.functions}
        if not named <= sent or witnessed != differing:
            raise RefereeError("The referee's reply does not fit the change")

    def updated_by(self, later: Self) -> Self:
        """The later reply's rows replace those of the same functions. Only a witness replaces a witness."""
        holding = {(one.path, one.name) for one in self._witnesses() if one.realistic}
        witnessed = {(one.path, one.name) for one in self._witnesses()}
        newer = {
            place: row
            for row in later.functions
            if (place := (row.path, row.name)) not in (holding if row.status == "differs" else witnessed)
        }
        functions = [row for row in self.functions if (row.path, row.name) not in newer]
        findings = [one for one in self.findings if one.kind != WITNESS or (one.path, one.name) not in newer]
        findings += [one for one in later._witnesses() if (one.path, one.name) in newer]
        return self.model_copy(update={"functions": (*functions, *newer.values()), "findings": (*findings,)})

    def _witnesses(self) -> list[FindingReply]:
        return [one for one in self.findings if one.kind == WITNESS]


class TrialReply(Frozen):
    not_run: Text | None = None
    setup: Code = ""
    call: Code = ""
    before: Text = ""
    after: Text = ""
    differs: StrictBool = False
    old_as_expected: StrictBool = False
    new_as_expected: StrictBool = False


class CallsReply(Frozen):
    format: Literal[1]
    trials: tuple[TrialReply, ...]


Shape = TypeVar("Shape", ExamineReply, CallsReply)


def read_reply(shape: type[Shape], reply: object) -> Shape:
    try:
        return shape.model_validate(reply)
    except ValidationError as error:
        # The message names the fault and none of the reply, which the pull request may have written.
        raise RefereeError(f"The referee's reply could not be read ({error.errors()[0]['type']})") from None
