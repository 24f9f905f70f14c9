"""The doctor's checks of what a verdict needs anywhere: the models, the sandbox and a config."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from prgate.deployment.diagnosis import CheckFailed
from prgate.domain.change import Change, FileChange, Subject
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.diff import diff_hunks
from prgate.domain.frozen import Frozen
from prgate.domain.masked import Masked
from prgate.domain.questions import Question
from prgate.domain.runner import Runner
from prgate.domain.tree import REGULAR, Entry
from prgate.models import Gateway, Models, ask
from prgate.models.chat import complete
from prgate.policy import questions_hash
from prgate.referee import examine

_SUBJECT = Subject(repo="prgate/doctor")
_GREETS = Question(
    instructions="Is `text` a greeting?", criteria={"true": "It greets.", "false": "It does not greet."}
)


class _Word(Frozen):
    word: str


@dataclass(frozen=True, slots=True)
class _Probe:
    """A tree of one file."""

    source: bytes

    def entries(self) -> Mapping[str, Entry]:
        return {"probe.py": Entry(REGULAR, self.source.hex(), len(self.source))}

    def read(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        return {path: self.source for path in paths if path == "probe.py"}


def served_version(models: Models) -> str:
    """Asks the decision model one tiny question."""
    session = Gateway(models).session(_SUBJECT)
    ask(session, {"text": Masked("Hello.")}, {"greets": _GREETS}, "doctor")
    return session.calls[0].version


def check_chat(models: Models) -> str:
    session = Gateway(models).session(_SUBJECT)
    complete(session, "Repeat the user's word.", Masked("hello"), _Word, "doctor")
    return f"{session.calls[0].version} answers"


def check_sandbox(runner: Runner, fix: str) -> str:
    old, new = (_Probe(b"def answer():\n    return %d\n" % number) for number in (1, 2))
    before, after = old.entries()["probe.py"], new.entries()["probe.py"]
    file = FileChange("probe.py", "probe.py", before, after, diff_hunks(old.source, new.source))
    report = examine(Change(_SUBJECT, "", "", (file,), old, new, old), runner, Config())
    if not report.witnesses:
        why = next((function.reason for function in report.functions if function.reason), "no reason given")
        raise CheckFailed(f"it missed a planted difference: {why}", fix)
    return "it finds a planted difference"


def check_config(config: Config, version: str | None) -> str:
    """`version` is the one that the model serves now, if that is known."""
    fit = config.calibration
    current = fit and fit.questions_hash == questions_hash(config)
    if fit and version not in (None, fit.model_version):
        raise CheckFailed(
            f"[calibration] is for {fit.model_version}, but the model is {version}: nothing is approved",
            "Fit it again with `prgate replay --write`.",
        )
    if config.mode == "enforce" and not current and not config.allow_uncalibrated:
        raise CheckFailed(
            "enforce mode has no current [calibration], so nothing is approved",
            f"Run `prgate replay --write`, or set allow_uncalibrated in {CONFIG_PATH}.",
        )
    return f"{config.mode} mode"
