"""The doctor's checks of what a verdict needs anywhere: the models, the sandbox and a config."""

from prgate.deployment.diagnosis import CheckFailed
from prgate.domain.change import Subject
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.frozen import Frozen
from prgate.domain.in_memory import change_between
from prgate.domain.masked import Masked
from prgate.domain.questions import Question
from prgate.domain.runner import Runner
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
    old, new = ({"probe.py": b"def answer():\n    return %d\n" % number} for number in (1, 2))
    report = examine(change_between(old, new, _SUBJECT.repo, ""), runner, Config())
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
