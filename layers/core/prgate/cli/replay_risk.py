"""How `prgate replay --labels fixed` ends: the next step that it advises, and storing the fit."""

import os
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from prgate.cli.fitting import Fitted
from prgate.cli.options import progress

if TYPE_CHECKING:
    from prgate.replay.report.risk_schema import RiskAnswer


def next_step(answer: "RiskAnswer", fitted: Fitted, targets: Sequence[str], flags: dict[str, object]) -> str:
    """`flags` are this run's options that affect the fit, with None or False for those not given."""

    def command(*more: str, others: Sequence[str] = (), without: str = "") -> str:
        given = {flag: value for flag, value in flags.items() if value and flag != without}
        words = (word for flag, v in given.items() for word in ([flag] if v is True else [flag, str(v)]))
        return f"`{shlex.join(['prgate', 'replay', *targets, *others, '--labels', 'fixed', *words, *more])}`"

    if answer.fit is None:
        return f"fit it together with a larger clone: {command(others=['OTHER_CLONE'])}"
    if answer.gate.wrong > answer.max_fixed * answer.gate.approved:
        return f"aim lower: {command('--max-fixed', f'{answer.max_fixed * 50:g}%', without='--max-fixed')}"
    if not answer.by_risk.approved:
        return "keep to proofs, and fit again when there is more history"
    if fitted.path is None:
        return f"store the fit: {command('--write')}"
    commit = f"commit it: `{shlex.join(['git', 'add', os.path.relpath(fitted.path)])}`"
    if fitted.config.approve.low_risk in (answer.low_risk, "always"):
        return commit
    return f'set low_risk = "{answer.low_risk}" under [approve] in the config, and {commit}'


def store(answer: "RiskAnswer", fitted: Fitted) -> None:
    if fitted.path is None:
        return
    if answer.fit is None:
        progress(f"prgate: nothing is written: {answer.unwritable}")
        raise typer.Exit(1)
    fitted.write(answer.fit)
    progress(f"[risk] is stored in {fitted.path}: commit it to the default branch")
    if answer.gate.wrong > answer.max_fixed * answer.gate.approved or not answer.by_risk.approved:
        progress("The report advises against enforcing with it")
