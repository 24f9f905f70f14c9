"""Runs the project's own tests across a change, for `prgate verify`, `judge --verify` and the CI job."""

from collections.abc import Callable

from prgate.domain.change import Change
from prgate.domain.config import Config
from prgate.domain.verify import VerifyReport
from prgate.git import Clone
from prgate.pipeline.config_source import load_config
from prgate.pipeline.refactor_title import claims_refactor
from prgate.pipeline.tests_report import as_evidence
from prgate.verify import verify


def run_tests(
    clone: Clone, change: Change, config: Config | None, say: Callable[[str], None]
) -> VerifyReport:
    """Runs the suites of `config`, or else those of the base branch. There is no sandbox."""
    config = config or load_config(change.tip, change.org_file()).require()
    report = verify(clone, change, config.tests, say, refactor=claims_refactor(change.title))
    return as_evidence(report, change.title, (file.path for file in change.files), config)
