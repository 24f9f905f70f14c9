"""Everything that `decide` reads. It holds no diff text, and all of its text is masked."""

from typing import Literal, Self

from prgate.domain.approval import Proof
from prgate.domain.change import FailedCheck, Status, Subject
from prgate.domain.errors import PrgateError
from prgate.domain.facts import Fact, Unseen
from prgate.domain.frozen import Frozen
from prgate.domain.packages import PackageMove
from prgate.domain.referee import Finding, RefereeReport
from prgate.domain.review import Review
from prgate.domain.verify import ReportWait, VerifyFinding, VerifyReport

StageName = Literal["read", "config", "facts", "questions", "referee", "reviewer", "follow_up"]
ASKING = ("questions", "follow_up")  # the stages whose answers decide
UNREAD = "the change or its config could not be read"  # why the later stages are off


class Stage(Frozen):
    status: Literal["ok", "off", "failed"]
    rule: str | None = None  # the hold that a failure gives
    cause: str | None = None
    retry: bool = False
    retry_after: float | None = None

    @classmethod
    def failed(cls, error: Exception) -> Self:
        if not isinstance(error, PrgateError):
            # The message of an unforeseen error could quote the diff.
            return cls(status="failed", rule="internal_error", cause=f"unexpected {type(error).__name__}")
        return cls(
            status="failed",
            rule=error.rule,
            cause=str(error),
            retry=error.transient,
            retry_after=error.retry_after,
        )


class Answer(Frozen):
    """The model's own value: a probability, a level from 0 to 3, or a label."""

    value: float | str
    confidence: float | None = None
    probabilities: dict[str, float] | None = None


class ModelCall(Frozen):
    stage: str
    model: str
    version: str
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0  # what this judgment paid, so nothing for a cached reply
    ms: int = 0
    cached: bool = False


class ModelUse(Frozen):
    versions: tuple[str, ...] = ()  # of the decision model alone
    cached: bool = False
    input_tokens: int = 0
    cost_usd: float = 0.0
    calls: tuple[ModelCall, ...] = ()

    @staticmethod
    def of(calls: tuple[ModelCall, ...]) -> "ModelUse":
        return ModelUse(
            versions=tuple(sorted({call.version for call in calls if call.stage in ASKING})),
            cached=bool(calls) and all(call.cached for call in calls),
            input_tokens=sum(call.input_tokens for call in calls),
            cost_usd=round(sum(call.cost_usd for call in calls), 9),
            calls=calls,
        )


class ChangedFile(Frozen):
    path: str
    old_path: str | None = None
    status: Status = "modified"
    added: int = 0
    removed: int = 0
    role: Literal["code", "test", "docs", "manifest", "lockfile"] = "code"  # "code" if a rename changes it
    line: int | None = None  # where its largest edit starts, in the new file
    excluded: bool = False
    generated: bool = False  # by the base branch's .gitattributes. Not looked up for a lone, small file
    settings_changed: bool = False  # a manifest in which more than the dependencies changed

    @property
    def names(self) -> tuple[str, ...]:
        return (self.path, self.old_path) if self.old_path else (self.path,)


class Evidence(Frozen):
    subject: Subject
    stages: dict[StageName, Stage] = {}
    files: tuple[ChangedFile, ...] = ()
    facts: tuple[Fact, ...] = ()
    unseen: tuple[Unseen, ...] = ()
    proofs: tuple[Proof, ...] = ()  # all that hold, whether or not the config switches them on
    bot: str | None = None  # the author, kept only if `[approve] bots` names them
    packages: tuple[PackageMove, ...] = ()
    answers: dict[str, Answer] = {}
    questions_version: int = 0
    model: ModelUse = ModelUse.model_construct()
    referee: RefereeReport = RefereeReport.model_construct()
    review: Review = Review.model_construct()
    tests: VerifyReport = VerifyReport.model_construct()
    tests_wait: ReportWait | None = None
    claims_refactor: bool = False  # the title says that behaviour does not change
    untrusted_fork: bool = False
    failed_checks: tuple[FailedCheck, ...] = ()
    readable_checks: tuple[str, ...] | None = None  # None if the token could read every check
    head_config_error: str | None = None  # the pull request would leave the config broken
    standing_deny: tuple[str, ...] = ()  # the rules that denied this commit and base before an outage
    notes: tuple[str, ...] = ()
    timings_ms: dict[str, int] = {}

    @property
    def witnesses(self) -> tuple[Finding | VerifyFinding, ...]:
        """The calls and the old tests which show that behaviour changed."""
        return (*self.referee.witnesses, *self.tests.witnesses)

    @property
    def failures(self) -> tuple[Stage, ...]:
        """The failed stages that hold. The reviewer's failure is only a note."""
        return tuple(s for name, s in self.stages.items() if s.status == "failed" and name != "reviewer")
