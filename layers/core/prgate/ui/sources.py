"""Reads the change that the page's forms name. Messages here name the page's controls."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from prgate.domain.change import Change
from prgate.domain.diff import decode
from prgate.domain.errors import InputError
from prgate.domain.verify import MAX_REPORT_BYTES, VerifyError, VerifyReport
from prgate.git import Clone, local_change
from prgate.git.selection import LEFT_OUT
from prgate.github import GitHub, parse_pull_ref, read_change
from prgate.pipeline.demo_samples import SAMPLES, SampleChange
from prgate.pipeline.tests_report import failed_report, mismatch, parse_report

SOURCE_FIELDS = ("sample", "pull", "head", "base", "uncommitted")
_SUGGESTED = 200
_LEFT_OUT = "uncommitted work was left out: tick “With uncommitted work” to judge it too"


def sample_named(name: str) -> SampleChange:
    for sample in SAMPLES:
        if sample.name == name:
            return sample
    raise InputError("There is no such sample. Pick one under “Or try a sample”.")


def pull_request(text: str) -> Change:
    text = text.strip()
    if (pull := parse_pull_ref(text) or parse_pull_ref(f"https://{text}")) is None:
        raise InputError("“Pull request” holds neither a pull request's URL nor owner/repo#N.")
    return read_change(GitHub.from_env(host=pull.host).repo(pull.repo), pull.number)


def branch(clone: Clone, fields: Mapping[str, str]) -> Change:
    head = _revision(clone, fields["head"].strip(), "Branch")
    base = _revision(clone, typed, "Into") if (typed := fields.get("base", "").strip()) else None
    if not base and clone.default_branch() is None:
        raise InputError("This repository has no main or master branch. Type the base branch under “Into”.")
    if fields.get("uncommitted"):
        if clone.resolve(head) != clone.resolve("HEAD"):
            raise InputError(f"“With uncommitted work” needs the branch that is checked out, not {head}.")
        return local_change(clone, base, uncommitted="worktree")
    change = local_change(clone, base, head)
    return replace(change, notes=tuple(_LEFT_OUT if note == LEFT_OUT else note for note in change.notes))


def branch_names(clone: Clone) -> list[str]:
    """The newest branches, to suggest."""
    listing = ("for-each-ref", "--sort=-committerdate", f"--count={_SUGGESTED}", "--format=%(refname:short)")
    return decode(clone.git(*listing, "refs/heads", "refs/remotes")).split("\n")[:-1]


def with_tests(change: Change, path: Path) -> tuple[Change, VerifyReport | None]:
    """The report, if it is about this change. One that cannot be read holds, as on the command line."""
    try:
        with path.open("rb") as file:
            report = parse_report(file.read(MAX_REPORT_BYTES + 1))
    except (OSError, VerifyError) as error:
        return change, failed_report(change.subject, str(error))
    if why := mismatch(report, change.subject):
        return replace(change, notes=(*change.notes, f"the tests were not used: {why}")), None
    return change, report


def _revision(clone: Clone, name: str, label: str) -> str:
    """A branch that was fetched and never checked out is found under origin, as `git switch` finds it."""
    if "\0" in name:
        raise InputError(f"“{label}” holds a character that no branch can have.")
    try:
        clone.resolve(name)
    except InputError as error:
        with suppress(InputError):
            clone.resolve(f"origin/{name}")
            return f"origin/{name}"
        raise InputError(f"“{label}”: {error}.") from error
    return name
