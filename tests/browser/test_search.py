"""The search page, on the built index and on small mock indexes."""

import json
import re
from itertools import permutations

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from coarsened_book.display.tables import build_table_html
from tests.helpers.built_site import SITE_DIRECTORY
from tools.sphinx_extensions.search import extract_search_records

pytestmark = pytest.mark.browser

# The section that each query must find.
EXPECTED_URL_BY_QUERY = {
    "bootstrap-t": "evidence-mean.html#bootstrap-t-and-the-other-comparators",
    "Student's t": "default.html#from-the-normal-to-student-s-t",
    "hpd": "prior.html#highest-posterior-density-hpd-intervals",
    "zeros": "your-data.html#zeros",
    "BibTeX": "cite.html#what-to-cite",
    "license": "cite.html#licences",
    "Excel": "files.html",
    "t-test": "two-groups.html",
    "ratio": "api.html#coarsened.ratio",
    "clusters": "designs.html#clusters-and-sampling-weights",
}
# The pages on which the first hit for each standard term may be.
EXPECTED_PAGES_BY_TERM = {
    "binary outcome": ["designs"],
    "relative risk": ["designs"],
    "covariate adjustment": ["designs"],
    "ANCOVA": ["designs"],
    "stratified": ["designs"],
    "interim analysis": ["group-sequential", "planning"],
    "missing data": ["files", "when-not-to-use", "your-data"],
}


def submit_query(page, query):
    """Submit `query` on the search page, and return a locator of the hits."""
    query_input = page.locator(".bd-search-container input")
    query_input.fill(query)
    with page.expect_navigation():
        query_input.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("match")
    return page.locator("#search-hits li")


@pytest.mark.parametrize("device", ["desktop"])
def test_search_ranks_expected_section_in_top_three(page):
    page.goto("search.html")
    for query, section in EXPECTED_URL_BY_QUERY.items():
        hits = submit_query(page, query).all()[:3]
        urls = [hit.locator("a").get_attribute("href") for hit in hits]
        assert any(url.startswith(f"chapters/{section}") for url in urls), query
        for hit in hits:
            excerpt = hit.locator("p").inner_text()
            assert len(excerpt.split()) > 5, query
            assert not re.findall(r"[\\{}]|>>>|\bnp\.", excerpt), query


@pytest.mark.parametrize("device", ["desktop"])
@pytest.mark.parametrize(("term", "expected_pages"), EXPECTED_PAGES_BY_TERM.items())
def test_search_ranks_heading_with_standard_term_first(page, term, expected_pages):
    page.goto("search.html")
    link = submit_query(page, term).first.locator("a")
    page_name = re.fullmatch(r"chapters/(.+)\.html#.+", link.get_attribute("href"))[1]
    assert page_name in expected_pages
    heading = link.inner_text().replace("analyses", "analysis")
    assert term.lower() in heading.lower()


@pytest.mark.parametrize("device", ["desktop"])
def test_search_finds_synonyms_in_glossary(page):
    page.goto("search.html")
    for synonym in ["dichotomous", "heteroskedasticity", "modeling", "skeptical"]:
        links = submit_query(page, synonym).locator("a[href^='chapters/glossary.html']")
        assert links.count(), synonym


def test_search_button_navigates_to_section(page):
    page.goto("chapters/index.html")
    page.locator(".search-button__button:visible").first.click()
    page.keyboard.type("Zenodo")
    page.keyboard.press("Enter")
    page.locator("#search-hits").get_by_role("link", name="Archiving a release").click()
    page.wait_for_url("**/sub-path/chapters/cite.html#archiving-a-release")
    expect(page.locator("article h2", has_text="Archiving a release")).to_be_in_viewport()


@pytest.mark.parametrize("device", ["desktop"])
def test_search_reports_no_matches(page):
    for query in ["合計", "xyzzy", "anteater", "(("]:
        page.goto(f"search.html?q={query}")
        expect(page.get_by_role("status")).to_have_text("No sections match.")


@pytest.mark.parametrize("device", ["desktop"])
def test_search_ranks_api_entry_first(page):
    html = b"".join(path.read_bytes() for path in SITE_DIRECTORY.glob("chapters/api*.html"))
    api_pages = BeautifulSoup(html, "html.parser")
    entries = {entry["id"] for entry in api_pages.select("dl.py > dt[id]")}
    expected_names = {name: name for name in entries}
    # The shorter qualified name wins: `mean` finds cb.mean, not Posterior.mean.
    for name in sorted(entries, key=len, reverse=True):
        expected_names[name.rpartition(".")[2]] = name
        expected_names[name.replace("coarsened.", "cb.").replace("coarsened_", "") + "()"] = name
    assert {"cb.mean()", "coarsened.ratio", "read_table", "to_frame"} <= set(expected_names)
    page.goto("search.html")
    # Loading the page for each query would take a minute.
    top_names = page.evaluate(
        "queries => queries.map(query => searchSections(query)[0]?.name)", list(expected_names)
    )
    for (query, expected_name), top_name in zip(expected_names.items(), top_names, strict=True):
        # Qualified names of equal length tie, as Report.units and Result.units do.
        is_tie = top_name and top_name.endswith(f".{query}") and len(top_name) == len(expected_name)
        assert top_name == expected_name or is_tie, query


@pytest.mark.parametrize("device", ["desktop"])
def test_search_reports_missing_index(page):
    page.route("**/sections.js", lambda route: route.fulfill(body=""))
    page.goto("search.html?q=prior")
    expect(page.get_by_role("status")).to_contain_text("could not load")


def search_texts(page, query, *texts, headings=None):
    """Return the indices of the hits for `query`, best first, in an index of only `texts`.

    `headings` has the heading of each text; by default they are all the same.
    """
    headings = headings or ["Heading"] * len(texts)
    sections = [
        section
        for index, (heading, text) in enumerate(zip(headings, texts, strict=True))
        for section in extract_search_records(
            str(index), f"<article><section id='s'><h1>{heading}</h1>{text}</section></article>"
        )
    ]
    script = f"var sections = {json.dumps(sections)};"
    page.route("**/sections.js", lambda route: route.fulfill(body=script))
    page.goto("search.html")
    links = submit_query(page, query).locator("a").all()
    return [int(link.get_attribute("href").removesuffix("#s")) for link in links]


@pytest.mark.parametrize("device", ["desktop"])
def test_search_treats_joined_words_as_phrase(page):
    for name, scattered_text in [
        ("bootstrap-t", "The bootstrap and Student's t"),
        ("cb.mean", "The mean, and cb.median"),
        ("read_table", "Read the table"),
    ]:
        texts = [scattered_text, f"Use {name} here"]
        assert search_texts(page, name, *texts) == [1]
        assert search_texts(page, re.sub("[-._]", " ", name), *texts) == [1, 0]


@pytest.mark.parametrize("device", ["desktop"])
def test_search_ranks_whole_words_before_prefixes(page):
    assert search_texts(page, "mode", "Model upon model upon model", "One mode") == [1, 0]
    assert search_texts(page, "mode", "Model upon model upon model", "Two modes") == [1, 0]
    assert search_texts(page, "10", "100 rows", "10 rows") == [1]


@pytest.mark.parametrize("device", ["desktop"])
def test_search_ranks_exact_words_before_stemmed_words(page):
    texts = ["Intervals miss data, and miss data again", "Some data are missing"]
    headings = ["Where it misses data", "Files"]
    assert search_texts(page, "missing data", *texts, headings=headings) == [1, 0]
    assert search_texts(page, "miss", "Missing upon missing", "One miss") == [1, 0]


@pytest.mark.parametrize("device", ["desktop"])
def test_search_treats_singular_and_plural_as_exact(page):
    for forms in [("outcome", "outcomes"), ("analysis", "analyses"), ("study", "studies")]:
        for query, heading in permutations(forms):
            assert search_texts(page, query, query, "Text", headings=["Terms", heading]) == [1, 0]


@pytest.mark.parametrize("device", ["desktop"])
def test_search_indexes_table_cells(page):
    table = build_table_html(pd.DataFrame({"Data": ["Weibull"]}, index=["Skewed"]), caption="Costs")
    for query in ["Data", "Skewed", "Weibull"]:
        assert search_texts(page, query, "Nothing", table) == [1]


@pytest.mark.parametrize("device", ["desktop"])
def test_search_lists_each_hit_once(page):
    assert search_texts(page, "prior", *["A prior"] * 44) == list(range(44))
    expect(page.get_by_role("status")).to_have_text("44 sections match.")


@pytest.mark.parametrize("device", ["desktop"])
def test_search_index_excludes_source_code(page):
    page.goto("search.html")
    sections = page.evaluate("sections")
    assert sections
    assert not [section for section in sections if section["url"].startswith("_modules")]
    assert not re.findall(r"\[source\]|\[docs\]", json.dumps(sections))
