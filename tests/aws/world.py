"""What people did to a repository, and from that alone, how its checks must end.

The oracle gives two bounds, since a few histories may end either way: a commit that is pushed away and
back may or may not keep its sign-off, and a draft may or may not have been judged before it became one.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.fakes.stack import CONFIG, ENFORCE, PASSING, answer_by_marks

REVIEW = "[approve]\nreview = true\n"
CONFIGS = {
    "enforce": ENFORCE + REVIEW,
    "shadow": REVIEW,
    "drafts": ENFORCE + "judge_drafts = true\n",
    "broken": "mode =",
}
# An organisation's file, and what it makes of each of a repository's configs. None is no file.
ORG_CONFIGS = {
    None: {},
    "labels = false\n": {},
    ENFORCE + 'locked = ["mode"]\n': {"shadow": "enforce"},
    'locked = ["mod"]\n': dict.fromkeys(CONFIGS, "broken"),
}
WRITERS = ("maintainer", "reviewer", "author")


@dataclass(frozen=True)
class Said:
    head: str
    base: str
    moves: int  # how often the pull request had been pushed to or retargeted by then
    rewritten: bool  # whether its base had been force-pushed by then
    review: object = None  # None for an admin's override


class World:
    def __init__(self, stack, name="octo/bank", mode="enforce", private=False):
        answer_by_marks(stack.model)
        self.stack = stack
        self.repo = stack.github.repo(name, {"app.txt": "one\n", CONFIG: CONFIGS[mode]}, private=private)
        # `start` holds a commit that a force-push can drop, and that each pull request then brings back.
        self.root = self.repo.branches["main"]
        self.start = self.repo.commit(self.root, {"dropped.txt": "RISKY\n"})
        self.repo.branches |= {"main": self.start, "release": self.start}
        self.rewritten = set()
        self.sees_check_runs = stack.app or not private
        self.modes = {"main": mode, "release": mode}
        for branch in self.modes:
            self.repo.require("tests", branch=branch)
        self.org_configs = {}  # by owner
        self.pulls = []
        self.names = [name]
        self.marks = {}  # by commit
        self.failing = set()
        self.pushers = defaultdict(set)
        self.moves = Counter()
        self.said = defaultdict(list)
        self.judgeable = set()  # each pull request, commit and base that was ever to be judged
        self.retargeted = set()  # since all was last quiet
        self.forced = set()  # the branches that were force-pushed since then
        self.group = None
        self.killed = False
        self.lagged = False  # since all was last quiet
        self.judged_before = set()  # each pull request, commit and base that had a verdict at a force-push

    def open(self, mark, *, share=None, fork=False, draft=False, vague=False):
        head = share.head if share else self.commit(self.start, mark)
        pull = self.repo.open_pull(head=head, body="VAGUE" * vague, fork=fork, draft=draft)
        self.pulls.append(pull)
        return pull

    def push(self, pull, mark, by="author"):
        self.move(pull, self.commit(pull.head, mark, by), by)

    def move(self, pull, sha, by="author"):
        if sha != pull.head:
            pull.move_to(sha, by)
            self.pushers[pull, sha].add(by)
            self.moves[pull] += 1

    def retarget(self, pull):
        pull.retarget("release" if pull.base == "main" else "main")
        self.moves[pull] += 1
        self.retargeted.add(pull)

    def review(self, pull, by, state):
        self._say(pull, pull.base in self.forced, pull.review(by, state))

    def dismiss(self, pull):
        if standing := [review for review in pull.reviews if review.state != "DISMISSED"]:
            pull.dismiss(standing[-1])

    def override(self, pull, by):
        pull.comment(by, f"/prgate override {pull.head} It is fine")
        if by == "maintainer":
            self._say(pull, pull in self.retargeted or pull.base in self.forced)

    def _say(self, pull, uncertain, review=None):
        """A sign-off that races with a change of base, or with a lagging read, may be voided."""
        moves = -1 if uncertain or self.lagged else self.moves[pull]
        self.said[pull].append(Said(pull.head, pull.base, moves, pull.base in self.rewritten, review))

    def force_push(self, branch):
        if branch in self.rewritten:
            return
        for pull in self.pulls:
            subjects = [record.subject for record in self.stack.records(pull)[-1:] if record.subject.base_sha]
            if pull.base == branch:
                self.moves[pull] += 1
                if [(each.head_sha, each.base_ref) for each in subjects] == [(pull.head, branch)]:
                    self.judged_before.add((pull, pull.head, branch))
        self.repo.move(branch, self.repo.commit(self.root, {CONFIG: CONFIGS[self.modes[branch]]}, "Rewrite"))
        self.rewritten.add(branch)
        self.forced.add(branch)

    def rename(self, transfer):
        owner, name = self.repo.name.split("/")
        self.repo.rename(f"{owner}x/{name}" if transfer else f"{owner}/{name}x")
        self.names.append(self.repo.name)

    def switch_default_branch(self):
        self.repo.set_default_branch("release" if self.repo.default_branch == "main" else "main")
        self.group = None  # its check had the old name

    def lag(self, seconds, parts):
        self.repo.lag(seconds, *parts)
        self.lagged = True

    def end_tests(self, pull, fail):
        self.repo.ci(pull.head, "tests", "failure" if fail else "success")
        (self.failing.add if fail else self.failing.discard)(pull.head)

    def configure(self, branch, mode):
        self.repo.push({CONFIG: CONFIGS[mode]}, branch)
        self.modes[branch] = mode

    def configure_organisation(self, text):
        github, owner = self.stack.github, self.repo.name.partition("/")[0]
        home = github.repos.get(f"{owner}/.github") or github.repo(f"{owner}/.github")
        if text != self.org_configs.get(owner):
            home.push({"prgate-org.toml": text})
        self.org_configs[owner] = text

    def mode_of(self, pull):
        own, text = self.modes[pull.base], self.org_configs.get(self.repo.name.partition("/")[0])
        return ORG_CONFIGS[text].get(own, own)

    def enqueue(self, pulls, squash):
        for name in [name for name in self.repo.branches if name.startswith("gh-readonly-queue/")]:
            del self.repo.branches[name]
        sha = self.repo.enqueue(*pulls, squash=squash).head_sha
        self.group = sha, {pull: self.moves[pull] for pull in pulls}

    def close_or_reopen(self, pull):
        pull.close() if pull.state == "open" else pull.reopen()
        if self.group and pull in self.group[1]:
            self.group = None

    def tick(self):
        """Call after each act."""
        self.stack.skip(1)
        self.judgeable |= {(p, p.head, p.base) for p in self.pulls if self._is_to_be_judged(p)}

    def violations(self):
        """Call once the queue is empty."""
        stack, sharing = self.stack, defaultdict(list)
        self.retargeted.clear(), self.forced.clear()
        self.lagged = False
        for pull in self.pulls:
            if len(stack.comments(pull)) > 1:
                yield f"comments: #{pull.number} has {len(stack.comments(pull))}"
            if pull.state == "open":
                sharing[pull.head, pull.base].append(pull)
                yield from self._stale_reviews(pull)
        if self.group and all(self.moves[pull] == moves for pull, moves in self.group[1].items()):
            sha, members = self.group[0], list(self.group[1])
            sharing[sha, members[0].base] = members
        for (sha, base), pulls in sharing.items():
            check, about = (
                stack.check(pulls[0], sha),
                f"{sha[:7]} into {base}, of {[p.number for p in pulls]}",
            )
            must, may = map(all, zip(*map(self._bounds, pulls), strict=True))
            if check in (None, "pending"):
                yield f"unfinished: {about} has the check {check}"
            elif check in PASSING and not may:
                yield f"wrongly passed: {about}"
            elif check not in PASSING and must and not self._is_unread_group(sha):
                yield f"wrongly failed: {about}"
        runs = {(run.sha, run.name): run.conclusion for run in self.repo.check_runs}
        statuses = {(status.sha, status.context): status.state for status in self.repo.statuses}
        for (sha, name), result in (runs | statuses).items():
            if result in (None, "pending") and not any(sha == head for head, _ in sharing):
                yield f"unfinished: {name} was left on {sha[:7]}"

    def commit(self, parent, mark, by="author"):
        # Few texts, so that git is asked for few diffs. The message makes each commit a new one.
        sha = self.repo.commit(parent, {"app.txt": f"{mark}\n"}, f"Change {len(self.marks)}", by)
        self.marks[sha] = mark
        return sha

    def _stale_reviews(self, pull):
        """prgate's review may stand only on the head, while the stored verdict approves it."""
        # After a rename, the records may be found only under an earlier name.
        stored = (self.stack.store.repo(name).verdicts(pull.number) for name in reversed(self.names))
        record = next((verdicts[-1].record for verdicts in map(list, stored) if verdicts), None)
        judged = record and (record.verdict, record.subject.head_sha, record.subject.base_ref)
        clean = self.marks[pull.head] not in ("RISKY", "EVIL") and not pull.body and not pull.fork
        approved = judged == ("approve", pull.head, pull.base)
        may = clean and self.mode_of(pull) == "enforce" and approved
        for review in pull.reviews:
            standing = review.state == "APPROVED" and review.body.startswith("<!-- prgate")
            # Its text names its commit, since a force-push can move `commit_id`.
            if standing and not (may and pull.head[:7] in review.body):
                yield f"stale review: #{pull.number} keeps an approval of {review.commit_id[:7]}"

    def _is_to_be_judged(self, pull):
        return not pull.draft or self.mode_of(pull) in ("drafts", "broken")

    def _is_unread_group(self, sha):
        return any(
            run.sha == sha and "could not be read" in (run.title or "") for run in self.repo.check_runs
        )

    def _bounds(self, pull):
        """Whether its check must pass, and whether it may."""
        mode, records = self.mode_of(pull), self.stack.records(pull)
        crashed = self.killed and records and any("crash" in stage.cause for stage in records[-1].failures)
        if mode == "shadow":
            return not crashed, True
        mark = self.marks[pull.head]
        held = mark == "RISKY" or pull.body or pull.fork or pull.head in self.failing
        held = held or pull.base in self.rewritten or not self.sees_check_runs
        best = worst = "deny" if mark == "EVIL" else "needs-human" if held else "approve"
        if crashed or mode == "broken":
            best, worst = self._after_a_failure(pull, records), "deny" if mark == "EVIL" else "needs-human"
        said = [each for each in self.said[pull] if (each.head, each.base) == (pull.head, pull.base)]
        if (pull, pull.head, pull.base) in self.judged_before:
            said = [each for each in said if each.rewritten]
        certain = [each for each in said if each.moves == self.moves[pull]]
        return (
            self._is_to_be_judged(pull) and self._passes(pull, worst, certain),
            (pull, pull.head, pull.base) in self.judgeable and self._passes(pull, best, said),
        )

    def _after_a_failure(self, pull, records):
        """A deny that was stored for this commit and base stands."""
        here = (record for record in records if record.subject.head_sha == pull.head)
        denied = any(each.verdict == "deny" and each.subject.base_ref == pull.base for each in here)
        return "deny" if denied else "needs-human"

    def _passes(self, pull, verdict, said):
        if verdict == "approve" or any(each.review is None for each in said):
            return True
        return verdict != "deny" and any(self._approves(pull, each.review) for each in said)

    def _approves(self, pull, review):
        others = set(WRITERS) - {pull.author} - self.pushers[pull, pull.head]
        later = [each for each in pull.reviews if each.id > review.id and each.user in WRITERS]
        withdrawn = any(each.user == review.user and each.state != "APPROVED" for each in later)
        objected = "CHANGES_REQUESTED" in {each.user: each.state for each in later}.values()
        return review.state == "APPROVED" and review.user in others and not withdrawn and not objected
