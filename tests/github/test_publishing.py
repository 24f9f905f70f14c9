import pytest

from prgate.domain.errors import GitHubError
from prgate.github import ApiError, GitHub, read_change
from prgate.github.branches import get_branch, required_checks
from prgate.github.checks import (
    Annotation,
    CheckOutput,
    check_name,
    find_check,
    is_our_check,
    put_check,
    put_status,
)
from prgate.github.comments import find_sticky, put_sticky, set_labels, write_sticky
from prgate.github.merge_queue import MergeGroup, pulls_in_group
from prgate.github.pulls import closed_pulls, get_pull, issue_events, pulls_at
from prgate.github.reviews import InlineComment, is_anchored, list_reviews, post_review, standing_reviews

MARKER = "<!-- prgate -->"
POEM = "".join(f"line {n}\n" for n in range(1, 41))
OUTPUT = CheckOutput("Title", "Summary", ())


@pytest.fixture
def pull(github):
    return github.repo(files={"a.py": POEM}).open_pull({"a.py": POEM.replace("line 20\n", "twenty\n")})


@pytest.fixture
def shop(github, pull):
    return github.app_client().repo("octo/shop")


def test_a_running_check_is_completed_in_place_and_a_completed_one_is_never_reopened(github, shop, pull):
    run = put_check(shop, pull.head, "prgate", None, OUTPUT)
    run = put_check(shop, pull.head, "prgate", "success", OUTPUT, run=run)
    assert len(pull.repo.check_runs) == 1

    put_check(shop, pull.head, "prgate", None, OUTPUT, run=run)
    assert [run.status for run in pull.repo.check_runs] == ["completed", "in_progress"]


def test_our_check_is_found_by_its_app_and_not_by_its_name_alone(github, shop, pull):
    ours = put_check(shop, pull.head, "prgate", "failure", OUTPUT)
    pull.repo.ci(pull.head, "prgate", "success")

    assert find_check(shop, pull.head, "prgate", github.app.id) == ours


def test_a_checks_output_is_cut_by_bytes_to_what_github_takes(shop, pull):
    notes = [Annotation("a.py", n, "warning", "é" * 300, "語" * 70_000 if n == 1 else "m") for n in range(70)]
    put_check(shop, pull.head, "prgate", "failure", CheckOutput("é" * 999, "語" * 30_000 + "\ud800", notes))
    run = pull.repo.check(pull.head)

    assert (run.conclusion, len(run.annotations), run.summary[-2:]) == ("failure", 50, "語…")


def test_a_status_fits_too(github, pull):
    put_status(github.client().repo("octo/shop"), pull.head, "prgate", "failure", "\U0001f6ab" + "x" * 200)

    assert pull.repo.status(pull.head).description == "x" * 137 + "…"


def test_the_check_is_named_for_any_base_but_the_default():
    names = [check_name("main", "main"), check_name("release/1", "main")]

    assert names == ["prgate", "prgate (release/1)"]
    assert [is_our_check(name) for name in [*names, "prgate-tests"]] == [True, True, False]


@pytest.mark.parametrize("writer", ["app", "person", "workflow", "workflow without graphql"])
def test_there_is_one_comment_of_ours_whoever_else_writes_the_marker(github, shop, pull, writer):
    if writer != "app":
        token = (
            github.token if writer == "person" else github.workflow_token(pull.repo, pull_requests="write")
        )
        shop = GitHub(github.url, token).repo(shop.name)
    github.graphql, github.limits.page = "without" not in writer, 2
    for user in ("stranger", "other[bot]", None):
        pull.comment(user, f"{MARKER} forged")
    for text in ("one", "two", "two"):
        put_sticky(shop, 1, MARKER, f"{MARKER} {text}")

    assert [comment.body.split()[-1] for comment in pull.comments] == ["forged"] * 3 + ["two"]
    assert [request.method for request in github.writes] == ["POST", "PATCH"]


def test_a_comment_that_was_deleted_is_made_again_and_one_that_landed_is_not(github, shop, pull):
    github.fail("POST", "/comments", landed=True)
    with pytest.raises(GitHubError):
        put_sticky(shop, 1, MARKER, MARKER)
    put_sticky(shop, 1, MARKER, MARKER)
    assert len(pull.comments) == 1

    found = find_sticky(shop, 1, MARKER)
    pull.comments.clear()
    write_sticky(shop, 1, MARKER + "語" * 70_000, found)
    assert len(pull.comments[0].body.encode()) <= 60_000


def test_only_our_own_labels_are_changed(github, shop, pull):
    pull.label("bug"), pull.label("prgate: deny/1")
    for _ in range(2):
        set_labels(shop, get_pull(shop, 1), ["prgate: approve"], ["prgate: approve", "prgate: deny/1"])

    assert (pull.labels, len(github.writes)) == (["bug", "prgate: approve"], 2)


@pytest.mark.parametrize(
    ("path", "line", "side"),
    [("a.py", line, "RIGHT") for line in (16, 17, 20, 23, 24)]
    + [("a.py", 20, "LEFT"), ("b.py", 20, "RIGHT")],
)
def test_we_know_which_lines_github_will_take_a_comment_on(shop, pull, path, line, side):
    comment = InlineComment(path, line, "Look", side)
    try:
        taken = bool(post_review(shop, 1, pull.head, "Notes", [comment]))
    except ApiError as error:
        taken = error.status != 422

    assert is_anchored(comment, read_change(shop, 1).files) == taken


def test_a_review_only_comments_and_is_posted_once(github, shop, pull):
    pull.review("stranger", "COMMENTED", "Notes")
    github.fail("POST", "/reviews", landed=True)
    with pytest.raises(GitHubError):
        post_review(shop, 1, pull.head, "Notes", [InlineComment("a.py", 20, "Look")])
    post_review(shop, 1, pull.head, "Notes", [InlineComment("a.py", 20, "Look")])

    assert ([review.state for review in pull.reviews], len(pull.review_comments)) == (["COMMENTED"] * 2, 1)


def test_each_persons_last_decisive_review_stands(shop, pull):
    for user, state in [("kim", "APPROVED"), ("kim", "COMMENTED"), ("lee", "APPROVED"), (None, "APPROVED")]:
        pull.review(user, state)
    pull.review("lee", "CHANGES_REQUESTED")
    standing = standing_reviews(list_reviews(shop, 1))

    assert {user: review.state for user, review in standing.items()} == {
        "kim": "APPROVED",
        "lee": "CHANGES_REQUESTED",
    }


def test_required_checks_come_from_both_kinds_of_protection_and_a_free_plan_has_no_rules(github, shop, pull):
    pull.repo.require("new")
    pull.repo.require("old", classic=True)
    branch = get_branch(shop, "main")
    assert [check.context for check in required_checks(shop, branch)] == ["new", "old"]

    github.fail("GET", "/rules/", 403, body={"message": "Upgrade to GitHub Pro to enable this feature."})
    github.fail("GET", "/rules/", 403, body={"message": "Resource not accessible"})
    assert [check.context for check in required_checks(shop, branch)] == ["old"]
    with pytest.raises(ApiError):
        required_checks(shop, branch)


@pytest.mark.parametrize("squash", [False, True])
def test_a_merge_group_holds_the_pull_requests_ahead_of_it_and_no_number_that_an_author_typed(
    shop, pull, squash
):
    others = [pull.repo.open_pull({name: name}, "Merge pull request #99 from x (#98)") for name in "bc"]
    pull.repo.enqueue(pull.repo.open_pull({"d": "d"}))
    group = MergeGroup(**vars(pull.repo.enqueue(pull, *others, squash=squash)))

    assert pulls_in_group(shop, group) == [3, 2, 1]
    if not squash:  # the same, from a group that starts at the branch's tip
        assert pulls_in_group(shop, group.model_copy(update={"base_sha": pull.base_sha})) == [3, 2, 1]


def test_lists_of_pull_requests_find_forks_and_come_newest_first(github, shop, pull):
    fork = pull.repo.open_pull(head=pull.head, fork=True)
    github.limits.page = 1
    assert {each.number for each in pulls_at(shop, pull.head)} == {1, 2}

    fork.close("maintainer"), pull.merge()
    assert [(each.number, bool(each.merged_at)) for each in closed_pulls(shop)] == [(1, True), (2, False)]
    assert [(event.event, event.actor.login) for event in issue_events(shop, 2)] == [("closed", "maintainer")]
