"""The doctor's checks of what a verdict needs anywhere: the sandbox and a config."""

from prgate.deployment.diagnosis import CheckFailed
from prgate.domain.config import CONFIG_PATH, Config
from prgate.domain.in_memory import change_between
from prgate.domain.runner import Runner
from prgate.policy import questions_hash
from prgate.referee import examine


def check_sandbox(runner: Runner, fix: str) -> str:
    old, new = ({"probe.py": b"def answer():\n    return %d\n" % number} for number in (1, 2))
    report = examine(change_between(old, new, "prgate/doctor", ""), runner, Config())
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
        if config.approve.proofs or (config.risk and config.approve.low_risk != "never"):
            return "enforce mode, in which only [approve] approves, since there is no current [calibration]"
        raise CheckFailed(
            "enforce mode has no current [calibration], so nothing is approved",
            f"Run `prgate replay --write`, or set allow_uncalibrated in {CONFIG_PATH}.",
        )
    return f"{config.mode} mode"
