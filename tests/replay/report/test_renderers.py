import io
import re
from html.parser import HTMLParser

import pytest
from rich.console import Console

from prgate.replay.report.markdown import markdown
from prgate.replay.report.page import page
from prgate.replay.report.terminal import print_report
from tests.fakes.history import report_of, samples, separable

TITLE = "<script>x</script> [red]@all|`\x1b[2J"


@pytest.fixture(scope="module")
def report():
    wrong = ("negative", 0.9, 5, {"title": TITLE, "url": "javascript:alert(1)"})
    return report_of(samples([*separable(30), wrong]))


def terminal(report):
    console = Console(file=io.StringIO(), width=200)
    print_report(report, console)
    return console.file.getvalue()


@pytest.mark.parametrize("render", [terminal, markdown, page])
def test_each_report_opens_with_the_answer_and_ends_with_what_it_cannot_show(report, render):
    text = render(report).rpartition("</style>")[2]
    order = [
        "would be approved: 11 of 21",
        "1 of 11",
        "36.5%",
        "Do not enforce",
        "82 more negatives",
        "The fit",
    ]
    order += ["Each question", "Which holds fire most", "Tokens, cost and time", "cannot show"]
    places = [text.index(words) for words in order]
    assert places == sorted(places)
    assert "\x1b" not in text


def test_a_title_stays_text_on_the_terminal_and_in_markdown(report):
    assert r"<script>x</script> [red]@all|`\x1b[2J" in terminal(report)
    assert r"- `#61` `` <script>x</script> [red]@all|`\x1b[2J ``" in markdown(report)


def test_the_page_has_its_plots_and_neither_runs_nor_loads_anything(report):
    tags, text = [], page(report)
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(text)
    assert [tag for tag, _ in tags if tag in ("svg", "script", "link", "img")] == ["svg"] * 3
    assert all(found.get(name, "#")[0] == "#" for _, found in tags for name in ("href", "src", "xlink:href"))
    assert not re.search(r"https?:|url\((?!#)", text)
    assert "&lt;script&gt;x" in text


def test_with_no_negative_no_curve_of_false_approvals_is_drawn():
    text = page(report_of(samples([("positive", 0.9, 1)] * 3)))
    assert (text.count("<svg"), "Positives (3)" in text) == (1, True)


@pytest.mark.parametrize("rows", [[], [("negative", None, 1)], [("positive", 0.9, 1)]])
@pytest.mark.parametrize("render", [terminal, markdown, page])
def test_next_to_no_history_still_gives_a_report(rows, render):
    assert "Do not enforce" in render(report_of(samples(rows)))
