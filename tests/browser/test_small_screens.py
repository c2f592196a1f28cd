"""Horizontal overflow, the lightbox and the sidebars on a phone, and printing."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from coarsened_book.display.tables import build_table_html
from tests.helpers.built_site import SITE_DIRECTORY, wait_for_mathjax

pytestmark = pytest.mark.browser

ROW_INDEX = pd.MultiIndex.from_product([["Gamma", "Normal"], [10, 25]], names=["Data", "n"])
WIDE_FRAME = pd.DataFrame(1234.5, index=ROW_INDEX, columns=list("abcdefghijkl"))
SHORT_LABELS = ["Bootstrap-t", "Monte Carlo SE ≤"]
LONG_LABEL_INDEX = pd.MultiIndex.from_product([["Weibull, shape 0.5"], SHORT_LABELS])
INSTANT_SCROLL_CSS = ":root { scroll-behavior: auto !important }"
FORMULA = "(" + " + ".join("abcdefghijklmnopqrstuvwxyz") + ")"
OVERFLOW_HTML = rf"""
<div class="cell"><div class="cell_output">
  <div id="computed" class="output text_html">
    {build_table_html(WIDE_FRAME, caption="Wide")}
  </div>
  <div id="short-labels" class="output text_html">
    {build_table_html(WIDE_FRAME[:2].set_index(LONG_LABEL_INDEX), caption="")}
  </div>
  <div id="printed" class="output stream"><pre>{WIDE_FRAME.to_string()}</pre></div>
  <div id="sentence" class="output stream"><pre>{"A printed sentence. " * 9}</pre></div>
</div></div>
<div id="markdown" class="pst-scrollable-table-container">
  {WIDE_FRAME.droplevel("n").reset_index().to_html(index=False, classes="table", border=0)}
</div>
<p>A long <span id="inline" class="math">\({FORMULA}\)</span> and a short
<span id="short" class="math">\(1/\theta\)</span>.</p>
<div id="display" class="math">\[{FORMULA}\]</div>
"""
PAGINATION_CSS = """
article.bd-article { width: 600px; columns: 600px; column-fill: auto }
/* A scroll container breaks across pages, but not across columns. */
article.bd-article * { overflow: visible !important }
"""
GET_COLUMN_OFFSETS_SCRIPT = """tables => tables.map(table =>
  [...table.querySelectorAll(".book-caption, .book-scroll")]
    .flatMap(part => [...part.getClientRects()])
    .map(rect => Math.round(rect.left)))"""


@pytest.fixture
def device():
    return "phone"


@pytest.fixture(params=["light", "dark"])
def overflow_page(page, request):
    """A built page with `OVERFLOW_HTML` appended to its article, in each color scheme."""
    html = (SITE_DIRECTORY / "chapters/numerics.html").read_text()
    body = html.replace("</article>", f"{OVERFLOW_HTML}</article>")
    page.route("**/numerics.html", lambda route: route.fulfill(body=body, content_type="text/html"))
    page.emulate_media(color_scheme=request.param)
    page.goto("chapters/numerics.html")
    wait_for_mathjax(page)
    return page


def scroll_to_end(container):
    """Scroll `container` fully to the right, and return its `scrollLeft` in pixels."""
    # A script can also scroll an element with `overflow: hidden`, which a user cannot.
    expect(container).to_have_css("overflow-x", "auto")
    return container.evaluate(
        "node => { node.scrollLeft = node.scrollWidth; return node.scrollLeft }"
    )


def measure_edge_chroma(container):
    """Return the median chroma (max - min of RGB, 0 to 255) at the right edge of `container`."""
    pixels = np.asarray(Image.open(io.BytesIO(container.screenshot())).convert("RGB"), dtype=int)
    return np.median(np.ptp(pixels[:, -3], axis=1))


def test_wide_tables_have_scroll_shadow_and_sticky_labels(overflow_page):
    for selector, texts in [
        ("#computed .book-scroll", ["Gamma", "10"]),
        ("#short-labels .book-scroll", LONG_LABEL_INDEX[0]),
        ("#markdown", ["Gamma"]),
    ]:
        container = overflow_page.locator(selector)
        labels = [container.get_by_text(text, exact=True).first for text in texts]
        initial_x = [label.bounding_box()["x"] for label in labels]
        assert measure_edge_chroma(container) > 40
        assert scroll_to_end(container) > 200
        expect(container).to_have_css("box-shadow", "none")
        assert [label.bounding_box()["x"] for label in labels] == pytest.approx(initial_x, abs=1)
        background = overflow_page.evaluate("getComputedStyle(document.body).backgroundColor")
        expect(labels[0]).to_have_css("background-color", background)


@pytest.mark.parametrize("overflow_page", ["light"], indirect=True)
def test_short_row_labels_do_not_wrap(overflow_page):
    for text in SHORT_LABELS:
        label = overflow_page.locator("#short-labels tbody th", has_text=text)
        line_count = label.evaluate("""element => {
          const range = new Range();
          range.selectNodeContents(element);
          return range.getClientRects().length;
        }""")
        assert line_count == 1


@pytest.mark.parametrize("overflow_page", ["light"], indirect=True)
def test_aligned_output_and_long_formulas_scroll(overflow_page):
    for selector in ["#printed pre", "#inline", "#display mjx-container"]:
        container = overflow_page.locator(selector)
        expect(container).not_to_have_css("box-shadow", "none")
        assert scroll_to_end(container) > 200
    assert scroll_to_end(overflow_page.locator("#sentence pre")) == 0
    expect(overflow_page.locator("#short")).to_have_css("box-shadow", "none")


def test_lightbox_opens_on_tap_or_enter(page):
    page.goto("chapters/index.html")
    figure = page.locator("article figure img").first
    lightbox_image = page.locator("dialog.lightbox img")
    figure.tap()
    assert lightbox_image.bounding_box()["width"] > 2 * figure.bounding_box()["width"]
    assert scroll_to_end(page.locator("dialog.lightbox")) > 200
    page.get_by_role("button", name="Close").tap()
    expect(lightbox_image).to_have_count(0)
    figure.press("Enter")
    expect(lightbox_image).to_be_visible()


def test_lightbox_scrolls_with_arrow_keys(page):
    page.set_viewport_size({"width": 740, "height": 150})
    page.goto("chapters/index.html")
    page.add_style_tag(content=INSTANT_SCROLL_CSS)
    page.locator("article figure img").first.tap()
    initial_scroll_y = page.evaluate("scrollY")
    page.keyboard.press("ArrowDown")
    page.wait_for_function("document.querySelector('dialog.lightbox').scrollTop > 0", timeout=5000)
    assert page.evaluate("scrollY") == initial_scroll_y


def test_sidebars_preserve_scroll_position_and_focus(page):
    page.goto("chapters/api.html")
    page.evaluate("scrollTo({top: 2000, behavior: 'instant'})")
    page.add_style_tag(content=INSTANT_SCROLL_CSS)
    for sidebar in ["primary", "secondary"]:
        button = page.locator(f"button.{sidebar}-toggle")
        button.press("Enter")
        expect(page.locator(f".bd-sidebar-{sidebar} :focus")).to_be_in_viewport()
        for x in [10, 350]:  # over the sidebar, and over the backdrop
            swipe = {"x": x, "y": 600, "yDistance": -3000, "speed": 20_000}
            page.context.new_cdp_session(page).send("Input.synthesizeScrollGesture", swipe)
        page.keyboard.press("Escape")
        expect(button).to_be_focused()
        assert page.evaluate("scrollY") == 2000


def test_sidebar_preserves_scroll_position_between_theme_breakpoints(page):
    page.set_viewport_size({"width": 975, "height": 740})
    page.goto("chapters/api.html")
    page.add_style_tag(content=INSTANT_SCROLL_CSS)
    page.evaluate("scrollTo(0, 2000)")
    page.locator("button.primary-toggle").press("Enter")
    expect(page.locator("dialog[open]")).to_be_in_viewport()
    assert page.evaluate("scrollY") > 1000  # the article reflows without the sidebar


def test_sidebar_closes_on_section_link(page):
    page.goto("chapters/cite.html")
    page.locator("button.secondary-toggle").tap()
    link = page.locator(".bd-sidebar-secondary a[href='#licences']")
    link.tap()
    expect(link).not_to_be_in_viewport()
    expect(page.locator("#licences")).to_be_in_viewport()


def test_sidebar_is_closed_after_back_navigation(page):
    page.goto("chapters/cite.html")
    page.locator("button.primary-toggle:visible").tap()
    link = page.locator(".bd-sidebar-primary a[href='install.html']")
    link.tap()
    page.wait_for_url("**/install.html")
    page.go_back()
    page.evaluate("new Promise(resolve => setTimeout(resolve))")  # state is restored after `load`
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(link).not_to_be_in_viewport()


def test_print_keeps_caption_with_table(page):
    """Page breaks are not exposed to scripts, but column breaks follow the same rules."""
    page.emulate_media(media="print")
    page.goto("chapters/report.html")
    wait_for_mathjax(page)
    page.add_style_tag(content=PAGINATION_CSS)
    for height in range(900, 1100, 40):
        page.add_style_tag(content=f"article.bd-article {{ height: {height}px }}")
        column_offsets = page.locator(".book-table").evaluate_all(GET_COLUMN_OFFSETS_SCRIPT)
        assert column_offsets[0] != column_offsets[-1]
        assert [offsets for offsets in column_offsets if len(set(offsets)) > 1] == []


def test_print_does_not_clip_code(page):
    page.emulate_media(media="print")
    page.goto("chapters/report.html")
    code = page.locator(".cell_input pre:visible")
    overflow_widths = code.evaluate_all("all => all.map(pre => pre.scrollWidth - pre.clientWidth)")
    assert set(overflow_widths) == {0}


def test_print_hides_code_toggles(page):
    page.goto("chapters/mean.html")
    toggles = page.locator("article summary:visible")
    assert toggles.count() > 0
    page.emulate_media(media="print")
    expect(toggles).to_have_count(0)


def test_print_uses_light_theme(page):
    page.emulate_media(color_scheme="dark")
    page.goto("chapters/install.html")
    page.evaluate("""addEventListener("beforeprint", () => {
      window.textColors = ["p", "h1", "pre"].map(
        (tag) => getComputedStyle(document.querySelector(`article ${tag}`)).color.match(/\\d+/g));
    })""")
    page.pdf()
    assert np.array(page.evaluate("textColors"), dtype=int).max() < 100
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
