"""What `replay` and `report` share: their options, the config that they fit, and how they end."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from prgate.cli.options import progress
from prgate.cli.org_options import warn_of_ignored
from prgate.config import MAX_CONFIG_BYTES
from prgate.domain.config import CONFIG_PATH, Calibration, Config
from prgate.domain.diff import decode
from prgate.domain.errors import InputError
from prgate.domain.organisation import ORG_CONFIG_PATH, OrgFile
from prgate.domain.risk import RiskFit
from prgate.git import Clone
from prgate.pipeline.config_source import LoadedConfig, parse_over
from prgate.policy import questions_hash
from prgate.replay.score_fit import FitLimits

if TYPE_CHECKING:
    from prgate.replay.report.risk_schema import RiskReport
    from prgate.replay.report.schema import ReplayReport

_DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}


class Labels(StrEnum):
    STRICT = "strict"
    MAINTAINER = "maintainer"
    MERGED = "merged"
    FIXED = "fixed"


def _moment(text: str) -> datetime:
    if span := re.fullmatch(r"([0-9]{1,5})([dwmy])", text.strip().lower()):
        return datetime.now(UTC) - timedelta(min(int(span[1]) * _DAYS[span[2]], 36_500))
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise InputError(
        f"--since takes a span such as 180d, 12w, 6m or 2y, or a date such as 2026-01-31, not {text!r}"
    )


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (share := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) < 1:
            return share
    raise InputError(f"{text!r} is no share below 100%: write it as 5% or as 0.05")


def _limit(text: str) -> float:
    if (share := _share(text)) < 1e-6:
        raise InputError("a limit must be above 0, since no history can show a rate of 0")
    return share


Since = Annotated[
    datetime | None,
    typer.Option("--since", parser=_moment, metavar="SPAN", help="Only those closed since: 180d, or a date."),
]
MaxPrs = Annotated[int | None, typer.Option("--max-prs", min=1, metavar="N", help="Only the newest N.")]
Scheme = Annotated[Labels, typer.Option("--labels", help="What makes a pull request good or bad.")]
MaxFalseApprove = Annotated[
    float | None,
    typer.Option(
        parser=_limit, metavar="SHARE", help="The share of negatives that may be approved. Default: 5%."
    ),
]
MaxFalseDeny = Annotated[
    float | None,
    typer.Option(
        parser=_share, metavar="SHARE", help="The share of positives that may be denied. Default: 1%."
    ),
]
FitFalseApprove = Annotated[
    float | None,
    typer.Option(
        parser=_share, metavar="SHARE", help="The share that the fit aims at. Default: a fifth of that."
    ),
]
MaxFixed = Annotated[
    float | None,
    typer.Option(
        parser=_limit,
        metavar="SHARE",
        help="With --labels fixed: the share of approvals that may go wrong. Default: 2%.",
    ),
]
Write = Annotated[bool, typer.Option("--write", help="Store the fit in the config file.")]
HtmlFile = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Write the page here, not in the cache folder.")
]
MarkdownFile = Annotated[
    Path | None, typer.Option("--markdown", metavar="FILE", help="Write the Markdown here, likewise.")
]
Jobs = Annotated[int, typer.Option("--jobs", min=1, max=16, metavar="N", help="Pull requests at a time.")]


def limits_of(approve: float | None, deny: float | None, aim: float | None) -> FitLimits:
    given = {"false_approve": approve, "false_deny": deny, "fit_false_approve": aim}
    limits = FitLimits(**{name: share for name, share in given.items() if share is not None})
    if (aim or 0) > limits.false_approve:
        raise InputError("--fit-false-approve cannot be above --max-false-approve")
    return limits


@dataclass(frozen=True, slots=True)
class Fitted:
    """The config in force, and the file that `--write` stores its calibration in."""

    config: Config
    content: bytes
    path: Path | None
    load: Callable[[bytes, str], LoadedConfig]  # from that file's bytes and name

    @staticmethod
    def find(
        given: Path | None,
        target: Path | None,
        committed: Callable[[], bytes | None],
        profile: str | None,
        org_file: OrgFile | None = None,
    ) -> "Fitted":
        """The file that `--write` changes is also the config that is replayed, so that the fit matches it."""
        path = given or target
        if path and path.name == ORG_CONFIG_PATH:
            return Fitted.of_organisation(path, target is not None, profile)
        if path and (path.exists() or target is None):
            content, name = _start_of(path), str(path)
        else:
            content, name = committed() or b"", CONFIG_PATH
        load = partial(parse_over, org_file=org_file)
        warn_of_ignored(loaded := load(content, name).with_flags(profile=profile))
        return Fitted(loaded.require(), content, target, load)

    @staticmethod
    def of_organisation(path: Path, write: bool, profile: str | None) -> "Fitted":
        """An organisation's file by itself, as it applies to a repository with no config."""

        def load(content: bytes, name: str) -> LoadedConfig:
            return LoadedConfig(parse_over(b"", CONFIG_PATH, OrgFile(name, data=content)).config)

        content = _start_of(path) if path.exists() or not write else b""
        config = load(content, str(path)).with_flags(profile=profile).require()
        return Fitted(config, content, path if write else None, load)

    def check_unlocked(self, table: str) -> None:
        """Refuses, before the run costs anything, to write a fit that would not be in force."""
        if self.path and (lock := self.load(self.content, str(self.path)).lock_on((table,), None)):
            raise InputError(
                f"a repository's own [{table}] is ignored, since the organisation locks {lock}: "
                f"fit the organisation's with --config {ORG_CONFIG_PATH}"
            )

    def write(self, fit: Calibration | RiskFit) -> Config:
        from prgate.replay.config_writer import write_fit

        assert self.path
        return write_fit(self.path, fit, self.content, lambda data, name: self.load(data, name).require())


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_CONFIG_BYTES + 1)


def checkout_config(repo: str, folder: Path) -> Path:
    """Where a checkout of `repo` keeps its config. Outside any checkout, `folder` stands for one."""
    try:
        clone = Clone(folder)
        top = Path(decode(clone.git("rev-parse", "--show-toplevel")).removesuffix("\n"))
    except InputError:
        return Path(CONFIG_PATH) if folder == Path() else checkout_config(repo, Path())
    if "/" in clone.name and clone.name.partition("/")[2].lower() != repo.rpartition("/")[2].lower():
        raise InputError(
            f"this is a checkout of {clone.name}, not of {repo}: name the file to write with --config"
        )
    return top / CONFIG_PATH


def check_writable(*paths: Path | None) -> None:
    """Refuses a bad output path before the run costs anything."""
    for path in filter(None, paths):
        if (
            path.is_dir()
            or not next(folder for folder in path.absolute().parents if folder.exists()).is_dir()
        ):
            raise InputError(f"{path} cannot be written as a file")


def publish(
    report: "ReplayReport | RiskReport",
    as_json: bool,
    html: Path | None,
    markdown: Path | None,
    folder: Path | None,
) -> None:
    from rich.console import Console

    from prgate.replay.config_writer import replace_file
    from prgate.replay.report.terminal import print_report

    if as_json:
        print(report.model_dump_json(indent=2, ensure_ascii=True))
        folder = None  # a program gets only the files that it names
    else:
        print_report(report, Console(highlight=False))
    if markdown := markdown or (folder and folder / "report.md"):
        from prgate.replay.report.markdown import markdown as to_markdown

        replace_file(markdown, to_markdown(report).encode())
        progress(f"Markdown: {markdown}")
    if html := html or (folder and folder / "report.html"):
        from prgate.replay.report.page import page

        replace_file(html, page(report).encode())
        progress(f"The page: {html}")


def store(report: "ReplayReport", fitted: Fitted) -> None:
    answer = report.answer
    if fitted.path is None:
        return
    if answer.unwritable or answer.fit is None:
        progress(f"prgate: nothing is written: {answer.unwritable}")
        raise typer.Exit(1)
    calibration = Calibration(
        approve_at=answer.fit.approve_at,
        deny_at=answer.fit.deny_at,
        model_version=answer.model_versions[0],
        questions_hash=report.questions_hash,
    )
    written = fitted.write(calibration)
    progress(f"[calibration] is stored in {fitted.path}: commit it to the default branch")
    if questions_hash(written) != calibration.questions_hash and fitted.config.profile:
        progress(f'It is current only once that file says profile = "{fitted.config.profile}"')
    if not answer.enforce:
        progress("The report advises against enforcing with it")
