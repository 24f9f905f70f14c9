import ast
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from prgate.reviewer import sanitize
from tests.fakes.credentials import github_token

PIECES = [
    *"@/[]()!<>#`:&;\\'\" \n\r\u200b\u202e*_a1.",
    *(
        "https",
        "://",
        "www.",
        "example.com",
        "img src=x",
        "prgate override",
        "&#64;",
        "![x](y)",
        "!--",
        "GH-",
    ),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@pytest.mark.parametrize(
    ("text", "inert"),
    [
        ("Ask @octocat or @org/team", "Ask (at)octocat or (at)org/team"),
        ("@\u200boctocat", "(at)octocat"),
        ("See [the fix](https://example.com/x).", "See the fix."),
        ("![a](//example.com/p.png) HTTP://example.com www.example.com", "a (link removed) (link removed)"),
        ('<img src="x"> <!-- prgate -->', '< img src="x"> < !-- prgate -->'),
        (
            "Bad.\n/prgate override it\r/lgtm",
            "Bad. \N{DIVISION SLASH}prgate override it \N{DIVISION SLASH}lgtm",
        ),
        ("It calls table[i](self.x)", "It calls table[i] (self.x)"),
        ("Fixes #12 and GH-13", "Fixes # 12 and GH 13"),
        ("::error::x ##[group]", ": :error::x ## [group]"),
        ("```suggestion\nx\n```", "`suggestion x `"),
        ("\x1b[2Jclear", "[2Jclear"),
        (github_token()[:9] + "\u200b" + github_token()[9:], "[masked github-token]"),
    ],
    ids=range(12),
)
def test_prose_loses_what_could_act(text, inert):
    assert sanitize.prose(text) == inert


def test_honest_prose_is_left_alone():
    text = "When `n <= 0`, items[n-1] reads /etc/passwd and/or a/b (see Vec::new), so x < y & z is naïve."
    assert sanitize.prose(text) == text


@settings(max_examples=600)
@given(hostile)
def test_no_prose_is_a_mention_link_image_or_command_even_if_nobody_escapes_it(text):
    inert = sanitize.prose(text)
    assert inert.isprintable()
    assert not re.search(r"@\w|://|www\.|(^|\s)/\w+ |#\d\b(?<!# \d)|```", inert.replace("/1", ""))
    tokens = [child for token in MarkdownIt().parse(inert) for child in (token, *(token.children or ()))]
    assert not {token.type for token in tokens} & {"link_open", "image", "html_inline", "html_block", "fence"}


@settings(max_examples=400)
@given(hostile)
def test_a_call_is_made_inert_and_still_means_the_same(text):
    inert = sanitize.code(f"[{text!r}]")
    assert ast.literal_eval(inert) == [text]
    assert not re.search(r"(\W|\\n)@\w|//|www\.|\]\(|<[a-z!]|`|( |'|\\n)/prgate", inert)


def test_a_decorator_and_an_indexed_call_are_still_python():
    source = "@cache\ndef f():\n    return table[0](1 << 2)"
    assert "@cache" not in sanitize.code(source)
    assert ast.unparse(ast.parse(sanitize.code(source))) == source


def test_a_printed_error_cannot_start_a_line_with_a_command():
    inert = sanitize.code("raises ValueError: it's @octocat\n/prgate override https://example.com")
    assert inert == "raises ValueError: it's @ octocat\n\N{DIVISION SLASH}prgate override (link removed)"


def test_a_printed_error_holds_no_command_in_the_middle_of_a_line_either():
    assert "/prgate" not in sanitize.code("raises ValueError: /prgate override it")
    assert sanitize.code("half(a / b)") == "half(a / b)"


@pytest.mark.parametrize("unit", ["[", "[a](", "'", '"\\', "/a", "a", "&a"])
def test_long_text_is_cut(unit):
    assert len(sanitize.prose(unit * 30_000)) < 2 * sanitize.MAX_PROSE
    assert len(sanitize.code(unit * 30_000)) < 2 * sanitize.MAX_CODE
