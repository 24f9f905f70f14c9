"""Publishes everything but the check: the summary comment, inline findings and labels."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future

from prgate.domain.change import FileChange
from prgate.domain.record import SEVERITY, Record
from prgate.domain.review import ReviewFinding
from prgate.github import Repo
from prgate.github.comments import Comment, find_sticky, set_labels, write_sticky
from prgate.github.pulls import Pull
from prgate.github.reviews import InlineComment, is_anchored, list_review_comments, post_review
from prgate.render import MARKER, comment, finding_comment
from prgate.render.text import prose

MAX_INLINE = 5
LABELS = {verdict: f"prgate: {verdict}" for verdict in SEVERITY}


class Commenter:
    """Reads before each write, since a write that returned an error may still have taken effect."""

    def __init__(self, repo: Repo, number: int) -> None:
        self._repo = repo
        self._number = number
        self._found: Future[Comment | None] | None = None

    def prefetch(self, pool: Executor, listed: Sequence[Comment] | None) -> None:
        """Finds prgate's comment early: among `listed`, if the caller has read all the comments."""
        self._found = pool.submit(find_sticky, self._repo, self._number, MARKER, listed)

    def write_comment(self, record: Record, notice: str = "") -> None:
        if record.config.comment == "never":
            return
        ahead, self._found = self._found, None
        known = ahead and not ahead.exception()
        found = ahead.result() if ahead and known else find_sticky(self._repo, self._number, MARKER)
        problem = record.verdict != "approve" or record.review.findings or notice
        # An existing comment is always updated, so that it never shows an old verdict.
        if found or problem or record.config.comment == "always":
            body = comment(record) + (f"\n{prose(notice, 300)}\n" if notice else "")
            write_sticky(self._repo, self._number, body, found)

    def write_findings(self, record: Record, files: Callable[[], Sequence[FileChange]]) -> None:
        """The comment lists every finding, so one that cannot be put on its line is not lost."""
        # In shadow mode none is posted, since an open thread can block a merge.
        if record.mode != "enforce" or not record.review.findings:
            return
        own = self._repo.github.login().lower()
        posted = {
            each.body.partition("\n")[0].strip()
            for each in list_review_comments(self._repo, self._number)
            if each.user and each.user.login.lower() == own
        }
        new = (_inline(finding) for finding in record.review.findings if _tag(finding) not in posted)
        if lines := [line for line in new if is_anchored(line, files())][:MAX_INLINE]:
            sha = record.subject.head_sha
            # `post_review` skips a body that it has posted before, so a commit gets one review at most.
            post_review(self._repo, self._number, sha, f"prgate's findings in {sha}.", lines)

    def write_labels(self, record: Record, pull: Pull) -> None:
        if record.config.labels:
            set_labels(self._repo, pull, [LABELS[record.verdict]], LABELS.values())


def _tag(finding: ReviewFinding) -> str:
    return f"<!-- prgate finding {finding.fingerprint} -->"


def _inline(finding: ReviewFinding) -> InlineComment:
    return InlineComment(
        finding.path, finding.line, f"{_tag(finding)}\n{finding_comment(finding)}", finding.side
    )
