"""The HTML reports of `prgate replay`, at a phone's width."""

import pytest

from prgate.replay.report.page import page
from prgate.replay.report.risk_build import build_risk_report
from tests.fakes.history import report_of, samples, separable
from tests.replay.test_risk_report import by_size, history

pytestmark = pytest.mark.slow

WIDTH = 360
CELLS = """cells => cells.map((cell) => {
    const text = document.createRange();
    text.selectNodeContents(cell);
    return [cell.textContent, text.getBoundingClientRect().right];
})"""
LABELS = """labels => labels.map((label) => {
    const { a, b } = label.getScreenCTM();
    const [own, plot] = [label, label.ownerSVGElement].map((each) => each.getBoundingClientRect());
    const isInside = own.left >= plot.left && own.right <= plot.right && own.top >= plot.top;
    return [label.textContent, parseFloat(getComputedStyle(label).fontSize) * Math.hypot(a, b), isInside];
})"""
REPORTS = {
    "scores": lambda: report_of(samples(separable(30))),
    "risk": lambda: build_risk_report([history(by_size(400))], 0.05),
}


@pytest.mark.parametrize("kind", REPORTS)
def test_every_column_is_in_view_and_the_plots_text_can_be_read(tab, tmp_path, kind):
    path = tmp_path / "report.html"
    path.write_text(page(REPORTS[kind]()), "utf-8")
    tab.set_viewport_size({"width": WIDTH, "height": 700})
    tab.goto(path.as_uri())
    cells, labels = tab.locator("td").evaluate_all(CELLS), tab.locator("svg text").evaluate_all(LABELS)
    assert min(len(cells), len(labels)) > 10
    assert [text for text, right in cells if right > WIDTH - 10] == []
    assert [text for text, pixels, is_inside in labels if pixels < 11 or not is_inside] == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= WIDTH
