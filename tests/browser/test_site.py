"""Rendering, links and navigation of the built site."""

import io
import json
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.helpers.built_site import (
    DEVICE_OPTIONS,
    SITE_DIRECTORY,
    find_overflowing_elements,
    parse_html,
    read_element_ids,
    wait_for_mathjax,
)

pytestmark = pytest.mark.browser

PAGE_PATHS = sorted(f"chapters/{path.name}" for path in SITE_DIRECTORY.glob("chapters/*.html"))

# Returns the article's text, without code and typeset math.
GET_PROSE_SCRIPT = """() => {
  const article = document.querySelector("article.bd-article").cloneNode(true);
  const excluded = "pre, code, .sig, .field-list strong, script, style, mjx-container";
  article.querySelectorAll(excluded).forEach(element => element.remove());
  return article.textContent;
}"""
RAW_MARKUP_PATTERN = re.compile(r"\\[A-Za-z(\[$]+|\$[A-Za-z\\]|\$\$|\{\{|\*\*\w|\]\(\S+\)")


@pytest.mark.parametrize("device", ["phone"])
@pytest.mark.parametrize("page_path", PAGE_PATHS)
def test_page_renders_without_overflow(page, page_path):
    page.goto(page_path)
    wait_for_mathjax(page)
    page.locator("article details").evaluate_all("all => all.forEach(item => item.open = true)")

    assert page.locator("article .math:not(:has(mjx-container))").all_text_contents() == []
    # MathJax shows an undefined command in red.
    assert page.locator("mjx-merror, mjx-mtext[style*='red']").count() == 0
    assert RAW_MARKUP_PATTERN.findall(page.evaluate(GET_PROSE_SCRIPT)) == []
    page.evaluate(
        "new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)))"
    )
    headers_without_sticky_labels = page.locator(
        ".overflowing > table:has(tbody th:not(.sticky-label)) thead"
    )
    assert headers_without_sticky_labels.all_text_contents() == []
    for device in ["phone", "desktop"]:  # resizing is quicker than loading the page again
        page.set_viewport_size(DEVICE_OPTIONS[device]["viewport"])
        assert find_overflowing_elements(page) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("page_path", PAGE_PATHS)
def test_internal_links_resolve(page_path):
    source = SITE_DIRECTORY / page_path
    for link in parse_html(source).select("a[href]"):
        url = urlsplit(link["href"])
        if url.scheme:
            continue
        target = (source.parent / unquote(url.path)).resolve() if url.path else source
        assert target.is_relative_to(SITE_DIRECTORY), link
        assert target.is_file(), link
        if url.fragment:
            assert unquote(url.fragment) in read_element_ids(target), link


@pytest.mark.parametrize("device", ["desktop"])
def test_root_redirects_to_front_page(page):
    page.goto("./")
    page.wait_for_url("**/sub-path/chapters/index.html")
    expect(page.locator("article h1").first).to_be_visible()


def test_sidebar_navigates_to_chapter(page, device):
    page.goto("chapters/index.html")
    link = page.locator(".bd-sidebar-primary a[href='method.html']")
    if device == "phone":
        expect(link).not_to_be_in_viewport()
        page.locator("button.primary-toggle:visible").tap()
    expect(link).to_be_in_viewport()
    link.click()
    page.wait_for_url("**/chapters/method.html")


@pytest.mark.parametrize("device", ["phone"])
def test_citation_scrolls_to_entry_below_header(page):
    page.goto("chapters/model-checking.html")
    page.locator("article a[href='references.html#lilliefors1967']").first.click()
    entry = page.locator("li:target")
    expect(entry).to_contain_text("Lilliefors, H. W. (1967). On the Kolmogorov-Smirnov test")
    page.wait_for_function("document.querySelector('li:target').getBoundingClientRect().y < 100")
    assert entry.bounding_box()["y"] >= page.locator(".bd-header-article").bounding_box()["height"]


def test_solutions_show_output_before_code():
    solutions = [
        cell
        for page_path in PAGE_PATHS
        for cell in parse_html(SITE_DIRECTORY / page_path).select(".tag_solution")
    ]
    assert solutions
    for cell in solutions:
        parts = cell.select("details > .cell_input, details > .cell_output")
        assert [part["class"][0] for part in parts] == ["cell_output", "cell_input"]
        assert not re.search(r"^book\.say", parts[1].text.strip(), flags=re.MULTILINE)


def test_downloaded_notebook_has_outputs(page):
    page.goto("chapters/method.html")
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_download() as download:
        page.locator("a.btn-download-source-button").click()
    notebook = json.loads(Path(download.value.path()).read_text())
    assert any(cell.get("outputs") for cell in notebook["cells"])


def test_download_menu_links_to_install_page(page):
    page.goto("chapters/method.html")
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_popup() as popup:
        page.locator("a.btn-install-button").click()
    expect(popup.value.locator("article h1").first).to_contain_text("Install")


def test_theme_button_selects_dark_theme(page):
    page.goto("chapters/index.html")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    page.locator(".theme-switch-button:visible").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


@pytest.mark.parametrize("device", ["phone"])
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_table_text_has_sufficient_contrast(page, theme):
    page.emulate_media(color_scheme=theme)
    page.goto("chapters/mean.html")
    screenshot = page.locator(".book-table td").first.screenshot()
    darkest, lightest = Image.open(io.BytesIO(screenshot)).convert("L").getextrema()
    assert lightest - darkest > 150
