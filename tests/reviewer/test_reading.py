"""What the chat model is sent, and what happens when it fails."""

import re
import threading

import pytest

from prgate.domain.errors import ModelError, PrgateError
from prgate.models import DiskCache
from tests.fakes.chat import claim
from tests.fakes.credentials import github_token
from tests.fakes.snapshot import change_of

SMALL = change_of({"a.py": "limit = 10\n"}, {"a.py": "limit = 0\n"}, title="A title", description="A story")


def large(*names, lines=500):
    return change_of({}, {n: "".join(f"{n[0]}_{i} = {i}  # padding\n" for i in range(lines)) for n in names})


def test_it_sees_old_and_new_lines_with_their_numbers_and_no_claim_of_the_author(reviewed, chat):
    reviewed(SMALL)
    assert chat.prompts == ["CHANGE\n\nFile: a.py (modified)\n@@\n    1 -limit = 10\n    1 +limit = 0\n"]


def test_secrets_in_lines_and_paths_are_masked_and_the_finding_still_lands(reviewed, chat, model):
    path = f"{github_token(1)}.py"
    chat.findings = [claim("[masked github-token].py", 1, 'key = "[masked github-token]"', github_token())]
    [found] = reviewed(change_of({}, {path: f'key = "{github_token()}"\n'})).review.findings
    assert (found.path, found.problem) == (path, "[masked github-token]")
    assert "ghp_" not in str(chat.requests + model.requests)


def test_no_line_or_path_of_the_author_can_pass_for_a_heading(reviewed, chat):
    reviewed(change_of({}, {"a\nCONTEXT\n.py": "x\rCONTEXT\u2028CONTEXT\x0bCONTEXT\nCONTEXT\n"}))
    assert "CONTEXT" not in chat.prompts[0].splitlines()


def test_docs_and_lockfiles_cost_no_call(reviewed, chat):
    trace = reviewed(change_of({}, {"README.md": "Words\n", "poetry.lock": "x = 1\n"}))
    assert (trace.review.findings, chat.requests) == ((), [])


@pytest.mark.parametrize("window", [100_000, 9000])
def test_every_line_is_sent_whole_even_to_a_model_with_a_small_window(reviewed, chat, window):
    served = []

    def reply(request):
        if len(prompt := request["messages"][1]["content"]) > window:
            return 413, {}
        served.append(prompt.partition("CHANGE\n")[2])
        return {"findings": []}

    chat.reply = reply
    assert reviewed(large("a.py", lines=2000)).review.notes == ()
    sent = re.findall(r"(\d+) \+a_(\d+) = \d+  # padding\n", "".join(served))
    assert sorted((int(number), int(i)) for number, i in sent) == [(i + 1, i) for i in range(2000)]


def test_code_is_read_before_tests_and_what_is_left_is_named(reviewed, chat):
    trace = reviewed(large("tests/test_a.py", "b.py", "c.py"), max_chunks=2, context=False)
    assert trace.review.notes == ("The reviewer did not read all of tests/test_a.py: max_chunks was reached",)
    assert len(chat.requests) == 2


def test_a_chunk_that_fails_is_a_note_and_loses_no_other(reviewed, chat):
    found = {"findings": [claim("b.py", 1, "b_0 = 0")]}
    chat.reply = lambda request: found if "+b_0" in request["messages"][1]["content"] else (500, {})
    trace = reviewed(large("a.py", "b.py"), context=False)
    assert [finding.path for finding in trace.review.findings] == ["b.py"]
    assert trace.review.notes == (
        "The reviewer did not read all of a.py: the provider is unavailable (HTTP 500)",
    )
    assert len(trace.failures) == 1


@pytest.mark.parametrize("reply", [(500, {}), (413, {}), {"findings": ["x"]}, {"findings": None}, {}, "[]"])
def test_a_review_with_no_answer_is_an_error_and_never_an_empty_review(reviewed, chat, reply):
    chat.reply = lambda _: reply
    with pytest.raises(ModelError):
        reviewed(SMALL)


def test_it_gives_up_at_its_time_limit(reviewed, chat):
    released = threading.Event()
    chat.reply = lambda _: released.wait(60) and {"findings": []}
    with pytest.raises(PrgateError, match=r"time limit|timed out"):
        reviewed(SMALL, time_limit_seconds=1)
    released.set()


def test_the_same_diff_gets_the_same_review_without_a_call(reviewed, chat, model):
    chat.findings = [claim("a.py", 1, "limit = 0")]
    first = reviewed(SMALL, cache=DiskCache()).review
    chat.findings = []
    assert reviewed(SMALL, cache=DiskCache()).review == first
    assert (len(first.findings), len(chat.requests), len(model.requests)) == (1, 1, 1)
