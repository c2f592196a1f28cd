"""The API pages: copy buttons, cross-references and source links."""

import re
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from tests.helpers.built_site import (
    DEVICE_OPTIONS,
    SITE_DIRECTORY,
    compute_contrast_ratio,
    find_overflowing_elements,
    parse_html,
    read_element_ids,
)

pytestmark = pytest.mark.browser

API_ENTRIES = [
    entry
    for path in SITE_DIRECTORY.glob("chapters/api*.html")
    for entry in parse_html(path).select("dt.py")
]


class LinkTarget(NamedTuple):
    path: Path
    fragment: str


def resolve_link(link, directory):
    """Return the target of the <a> element `link`, which is on a page in `directory`."""
    relative_path, _, fragment = link["href"].partition("#")
    return LinkTarget((directory / relative_path).resolve(), fragment)


def resolve_source_link(entry):
    """Return the target of the only [source] link of the API signature `entry`."""
    links = entry.select("a:has(.viewcode-link)")
    assert len(links) == 1, entry["id"]
    return resolve_link(links[0], SITE_DIRECTORY / "chapters")


def compute_min_contrast(locator):
    """Return the lowest contrast ratio between the text and the background of `locator`."""
    background = locator.evaluate("element => getComputedStyle(element).backgroundColor")
    colors = locator.locator("span:not(:has(*))").evaluate_all(
        "spans => spans.map(span => getComputedStyle(span).color)"
    )
    return min(compute_contrast_ratio(color, background) for color in colors)


@pytest.mark.parametrize("device", ["desktop"])
def test_copy_button_omits_prompts_and_output(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("chapters/api.html")

    def copy_to_clipboard(block):
        block.locator("button.copybtn").dispatch_event("click")
        return page.evaluate("navigator.clipboard.readText()")

    assert copy_to_clipboard(page.locator("article .highlight").first).startswith(
        "import coarsened as cb"
    )
    blocks = page.locator("article .highlight", has_text=">>>").all()
    assert blocks
    for block in blocks:
        input_lines = re.findall(
            r"^(?:>>>|\.\.\.) ?(.*)", block.locator("pre").text_content(), re.M
        )
        assert copy_to_clipboard(block).strip() == "\n".join(input_lines).strip()


@pytest.mark.parametrize("device", ["desktop"])
@pytest.mark.parametrize("entry", ["mean", "simulation.simulate"])
def test_cross_reference_resolves_from_any_module(page, entry):
    name = "Posterior"
    page.goto("chapters/api.html")
    page.locator(f"dl:has(> [id='coarsened.{entry}'])").get_by_role("link", name=name).first.click()
    expect(page.locator(f"[id='coarsened.{name}']")).to_be_in_viewport()


@pytest.mark.parametrize("device", ["desktop"])
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_link_target_has_sufficient_contrast(page, theme):
    page.emulate_media(color_scheme=theme)
    page.goto("chapters/api.html#coarsened.mean")
    entry = page.locator("dt:target")
    assert compute_min_contrast(entry) >= 4.5
    entry.get_by_role("link", name="source").click()
    assert compute_min_contrast(page.locator(".viewcode-block:target")) >= 4.5


def test_source_link_targets_definition():
    object_types = {entry.parent["class"][1] for entry in API_ENTRIES}
    assert {"function", "class", "exception", "method", "property", "attribute"} <= object_types
    for entry in API_ENTRIES:
        name_parts = entry["id"].split(".")
        expected_name = name_parts[-2] if "attribute" in entry.parent["class"] else name_parts[-1]
        source = resolve_source_link(entry)
        code = parse_html(source.path).find(id=source.fragment).text
        assert re.search(r"(?:def|class) (\w+)", code)[1] == expected_name


def test_docs_link_targets_api_entry():
    for entry in API_ENTRIES:
        source = resolve_source_link(entry)
        link = parse_html(source.path).find(id=source.fragment).select_one(".viewcode-back")
        target = resolve_link(link, source.path.parent)
        assert target.fragment in read_element_ids(target.path)
        assert entry["id"].startswith(target.fragment)


def test_source_page_works_offline_on_phone(browser):
    with browser.new_context(offline=True, **DEVICE_OPTIONS["phone"]) as context:
        page = context.new_page()
        page.goto((SITE_DIRECTORY / "chapters/api.html").as_uri())
        page.locator("[id='coarsened.Posterior.interval'] .viewcode-link").tap()
        definition = page.locator(".viewcode-block:target")
        expect(definition).to_contain_text("def interval(")
        expect(definition).to_be_in_viewport()
        assert find_overflowing_elements(page) == []
        expect(page.locator("button.copybtn")).to_have_count(0)
