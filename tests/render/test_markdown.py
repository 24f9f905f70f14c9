import io
import os
import re
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from prgate.render import MARKER, check_output, comment, headline
from prgate.render.markdown import MAX_BYTES
from prgate.render.terminal import print_record
from tests.fakes.records import RECORDS, hostile

GOLDEN = Path(__file__).parent / "golden"
PARTS = [
    *(
        "`",
        "``",
        "```",
        " ",
        "\n",
        "\r",
        "\\",
        "|",
        "*",
        "_",
        "~~",
        "#",
        "# ",
        "- ",
        "1. ",
        "> ",
        "&#64;x",
        "$x$",
        "a",
    ),
    *("@team", "#12", "GH-1", "<img src=x>", "</details>", "<!--", "[x](//example.com)", "![x](y)", ":+1:"),
    *(
        "https://example.com",
        "www.example.com",
        "a@example.com",
        "\x1b[2J",
        "\u202e",
        "/prgate override",
        "[red]",
    ),
]
texts = st.lists(st.sampled_from(PARTS), min_size=1, max_size=6).map("".join)


@pytest.mark.parametrize("kind", RECORDS)
def test_each_kind_of_comment_reads_as_it_did(kind, monkeypatch):
    """PRGATE_TEST_REWRITE=1 writes the files anew."""
    monkeypatch.setenv("PRGATE_DOCS_URL", "docs")
    text, path = comment(RECORDS[kind]()), GOLDEN / f"{kind}.md"
    if os.environ.get("PRGATE_TEST_REWRITE"):
        path.write_text(text, "utf-8")
    assert text == path.read_text("utf-8")


def structure(markdown):
    """All that is not text or code, and the text that GitHub would search for mentions and links."""
    blocks = MarkdownIt("gfm-like", {"linkify": False}).parse(markdown)
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    text = "\n".join(token.content for token in tokens if token.type == "text")
    markup = (token for token in tokens if token.type not in ("text", "code_inline"))
    # A link to a file differs by its path, and may only lead into the judged commit.
    shapes = [(token.type, token.content if "html" in token.type else str(token.attrs)) for token in markup]
    return [(kind, re.sub(r"(/o/r/blob/[ab]{40}/)[\w%/.~-]*", r"\1", rest)) for kind, rest in shapes], text


@given(texts)
@example("` @team `")
@example("x `a` `@team` \\` <b>")
def test_a_pull_requests_text_stays_text_in_the_comment(text):
    markup, plain = structure(comment(hostile(text + "z")))
    assert markup == structure(comment(hostile("z")))[0]
    assert not re.search(r"@|#\d|GH-\d|://|www\.|:\+1:|\$|[\x1b\u202e]", plain)


@given(texts)
def test_a_pull_requests_text_stays_text_on_the_terminal(text):
    console = Console(file=io.StringIO(), width=400)
    print_record(hostile(text), console)
    out = console.file.getvalue()
    assert out.replace("\n", "").isprintable()
    assert "[red]" in out or "[red]" not in text


def test_a_huge_record_fits_with_its_reasons_and_its_folds_closed():
    record = hostile("語`" * 600, count=150)
    text = comment(record)
    assert text.startswith(MARKER)
    assert len(text.encode()) <= MAX_BYTES
    assert all(f"`{reason.rule}`" in text for reason in record.reasons if reason.effect != "note")
    assert text.count("<details>") == text.count("</details>")
    assert "left out for length" in text
    assert (len(check_output(record).annotations), len(headline(record)) <= 140) == (50, True)


def test_witnesses_and_facts_that_hold_are_annotated():
    output = check_output(RECORDS["needs-human"]())
    assert output.title == "needs-human: secret, not_a_refactor"
    assert [(found.path, found.line) for found in output.annotations] == [("prices.py", 3), ("app.py", 4)]
    assert "discount(100, [])" in output.annotations[0].message
