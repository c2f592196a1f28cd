"""The tables that compare the book with the paper fit a 375px viewport without scrolling."""

import pytest

from tests.helpers.built_site import wait_for_mathjax

pytestmark = pytest.mark.browser

GET_OVERFLOW_WIDTHS_SCRIPT = "nodes => nodes.map(node => node.scrollWidth - node.clientWidth)"


@pytest.fixture
def device():
    return "phone"


@pytest.mark.parametrize(
    ("chapter", "selector"),
    [
        ("index", ".pst-scrollable-table-container"),
        ("mean", ".book-table:has-text('Table 2'):has(th:text-is('Paper')) .book-scroll"),
        ("median", ".book-table:has-text('Table 3'):has(th:text-is('Paper')) .book-scroll"),
        ("hospital-charges", ".book-scroll"),
        ("report", ".book-scroll"),
    ],
)
def test_comparison_tables_fit_viewport(page, chapter, selector):
    page.set_viewport_size({"width": 375, "height": 740})
    page.goto(f"chapters/{chapter}.html")
    wait_for_mathjax(page)
    overflow_widths = page.locator(selector).evaluate_all(GET_OVERFLOW_WIDTHS_SCRIPT)
    assert set(overflow_widths) == {0}
