"""A state machine over the real handlers: people act, events go astray, providers fail and workers die."""

import math

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.aws.world import CONFIGS, ORG_CONFIGS, World
from tests.fakes.github.repo import LAGGING
from tests.fakes.stack import Stack

some = st.integers(0, 7)  # taken modulo however many there are
steps = st.integers(0, 45)  # about as many as the longest job has
marks = st.sampled_from(["RISKY", "good", "EVIL", "fine"])
# What the stack gets to do after an act.
paces = st.one_of(
    st.just(("run",)), st.just(("wait",)), st.tuples(st.sampled_from(["kill", "race", "overtake"]), steps)
)
REFUSALS = [
    ("GET", r"/pulls/\d+$", 404, "Not Found"),
    ("POST", "/access_tokens", 401, "Bad credentials"),
    ("GET", "/compare/", 422, "Sorry, this diff is taking too long to generate."),
    ("POST", "/comments", 422, "was submitted too quickly"),
]


def histories(github, model, on_end=lambda machine: None):
    class History(RuleBasedStateMachine):
        world = None

        @initialize(
            app=st.booleans(),
            private=st.sampled_from([False, False, True]),
            mode=st.sampled_from(["enforce", "enforce", "shadow"]),
            mark=marks,
            pace=paces,
        )
        def deploy(self, app, private, mode, mark, pace):
            github.reset()
            model.reset()
            # The model's id is an alias in token mode, so that no stored reply hides an outage there.
            self.stack = Stack(github, model, app=app, PRGATE_MODEL="jev-1.13.0" if app else "jev-latest")
            self.world = World(self.stack, mode=mode, private=private)
            self.world.open(mark)
            self.go_on(pace)

        def pull(self, which):
            pulls = self.world.pulls
            pull = pulls[which % len(pulls)]
            if pull.state != "open":
                self.world.close_or_reopen(pull)
            return pull

        def go_on(self, pace):
            self.world.tick()
            if pace[0] == "run":
                self.stack.run()
            elif pace[0] != "wait":
                self.stack.deliver()
                self.world.killed |= pace[0] == "kill"
                meanwhile = {"kill": None, "race": self.stack.work, "overtake": self.overtake}[pace[0]]
                self.stack.work(at_step=pace[1], do=meanwhile)

        def overtake(self):
            with github.lock:
                self.world.push(self.pull(0), "RISKY")
                self.world.tick()

        @rule(
            mark=marks,
            share=st.booleans(),
            kind=st.sampled_from(["vague", "plain", "fork", "draft"]),
            pace=paces,
        )
        def open(self, mark, share, kind, pace):
            traits = {} if kind == "plain" else {kind: True}
            self.world.open(mark, share=self.world.pulls[0] if share else None, **traits)
            self.go_on(pace)

        @rule(which=some, mark=marks, by=st.sampled_from(["author", "reviewer"]), pace=paces)
        def push(self, which, mark, by, pace):
            self.world.push(self.pull(which), mark, by)
            self.go_on(pace)

        @rule(which=some, commit=some, pace=paces)
        def push_a_known_commit(self, which, commit, pace):
            self.world.move(self.pull(which), list(self.world.marks)[commit % len(self.world.marks)])
            self.go_on(pace)

        @rule(which=some, how=st.sampled_from(["edit", "retarget", "draft", "close"]), pace=paces)
        def change(self, which, how, pace):
            pull = self.pull(which)
            {
                "edit": lambda: pull.edit(body="" if pull.body else "VAGUE"),
                "retarget": lambda: self.world.retarget(pull),
                "draft": lambda: pull.set_draft(not pull.draft),
                "close": lambda: self.world.close_or_reopen(pull),
            }[how]()
            self.go_on(pace)

        @rule(which=some, by=st.sampled_from(["reviewer", "maintainer", "author", "stranger"]), pace=paces)
        def approve(self, which, by, pace):
            self.world.review(self.pull(which), by, "APPROVED")
            self.go_on(pace)

        @rule(
            which=some,
            undo=st.sampled_from(["dismiss", "object", "rebase", "retarget"]),
            first=paces,
            second=paces,
        )
        def approve_and_undo(self, which, undo, first, second):
            """Left to chance, these pairs would be rare."""
            self.approve(which, "reviewer", first)
            pull = self.pull(which)
            {
                "dismiss": lambda: self.world.dismiss(pull),
                "object": lambda: self.world.review(pull, "maintainer", "CHANGES_REQUESTED"),
                "rebase": lambda: self.world.move(pull, self.world.commit(self.world.start, "RISKY")),
                "retarget": lambda: self.world.retarget(pull),
            }[undo]()
            self.go_on(second)

        @rule(which=some, by=st.sampled_from([None, "reviewer", "maintainer", "stranger"]), pace=paces)
        def dismiss_or_object(self, which, by, pace):
            pull = self.pull(which)
            self.world.review(pull, by, "CHANGES_REQUESTED") if by else self.world.dismiss(pull)
            self.go_on(pace)

        @rule(which=some, by=st.sampled_from(["maintainer", "reviewer"]), rejudge=st.booleans(), pace=paces)
        def command(self, which, by, rejudge, pace):
            pull = self.pull(which)
            pull.comment(by, "/prgate rejudge") if rejudge else self.world.override(pull, by)
            self.go_on(pace)

        @rule(which=some, fail=st.booleans(), pace=paces)
        def end_tests(self, which, fail, pace):
            self.world.end_tests(self.pull(which), fail)
            self.go_on(pace)

        @rule(branch=st.sampled_from(["main", "release"]), mode=st.sampled_from(list(CONFIGS)), pace=paces)
        def configure(self, branch, mode, pace):
            self.world.configure(branch, mode)
            self.go_on(pace)

        @rule(text=st.sampled_from(list(ORG_CONFIGS)), pace=paces)
        def configure_the_organisation(self, text, pace):
            self.world.configure_organisation(text)
            self.go_on(pace)

        @rule(branch=st.sampled_from(["main", "release"]), pace=paces)
        def force_push(self, branch, pace):
            self.world.force_push(branch)
            self.go_on(pace)

        @rule(how=st.sampled_from(["rename", "transfer", "default branch"]), pace=paces)
        def change_the_repository(self, how, pace):
            if how == "default branch":
                self.world.switch_default_branch()
            else:
                self.world.rename(transfer=how == "transfer")
            self.go_on(pace)

        @rule(parts=st.sets(st.sampled_from(LAGGING)), seconds=st.sampled_from([10, 50]))
        def let_reads_lag(self, parts, seconds):
            self.world.lag(seconds, sorted(parts))

        @rule(refusal=st.sampled_from(REFUSALS), times=st.sampled_from([1, 3]))
        def refuse_briefly(self, refusal, times):
            method, path, status, message = refusal
            github.fail(method, path, status, times=times, body={"message": message})

        @rule(ahead=some, last=some, squash=st.booleans(), pace=paces)
        def enqueue(self, ahead, last, squash, pace):
            ahead, last = self.pull(ahead), self.pull(last)
            if self.stack.app:
                self.world.enqueue(
                    [ahead, last] if ahead is not last and ahead.base == last.base else [last], squash
                )
            self.go_on(pace)

        @rule(which=some, fate=st.sampled_from(["early", "twice", "failed"]))
        def send_one_event_astray(self, which, fate):
            if fate == "twice" and github.deliveries:
                self.stack.deliver(github.deliveries[-1 - which % len(github.deliveries)].event)
            elif github.events:
                event = github.events.pop(-1 - which % len(github.events))
                github.log_delivery(
                    event, 503
                ) if fate == "failed" and self.stack.app else self.stack.deliver(event)
            self.stack.work(which)

        @rule(
            where=st.sampled_from(["model", "one call", "github", "writes", "outage"]),
            times=st.sampled_from([1, 3, math.inf]),
        )
        def start_failing(self, where, times):
            if where == "github":
                github.flaky(0.2, seed=str(times))
            elif where == "outage":
                github.fail(times=times * 10)
            elif where == "writes":
                github.fail("POST", "/(comments|check-runs|statuses)", times=times, landed=True)
            else:
                model.fail(503, times=times, asks="malicious" if where == "one call" else None)

        @rule(deadly=st.one_of(st.none(), steps))
        def let_time_pass(self, deadly):
            """Long enough for a job to spend its attempts, perhaps dying on each, and for a sweep."""
            self.world.killed |= deadly is not None
            self.stack.deliver()
            for _ in range(7):
                self.stack.work(at_step=deadly)
                self.stack.skip(330)
            self.stack.sweep()

        @rule()
        def all_is_right_once_the_queue_is_empty(self):
            github.flaky(0)
            github.faults.clear()
            model.faults.clear()
            self.stack.sweep()
            self.stack.settle()
            self.stack.skip(50)  # any lag is over
            violations = list(self.world.violations())
            assert not violations, violations

        def teardown(self):
            if self.world:
                try:
                    self.all_is_right_once_the_queue_is_empty()
                finally:
                    self.stack.close()
                on_end(self)

    return History
