"""Inspect the built site, as files or as a Playwright page.

BOOK_SITE overrides the site's directory, _build/html.
"""

import os
import re
from functools import cache
from pathlib import Path

import numpy as np
from bs4 import BeautifulSoup

from .paths import ROOT

SITE_DIRECTORY = Path(os.environ.get("BOOK_SITE", ROOT / "_build/html")).resolve()
DEVICE_OPTIONS = {
    "desktop": {"viewport": {"width": 1280, "height": 900}},
    "phone": {"viewport": {"width": 360, "height": 740}, "has_touch": True},
}


@cache
def parse_html(path):
    """Return the parsed HTML file at `path`."""
    return BeautifulSoup(path.read_text(), "html.parser")


@cache
def read_element_ids(path):
    """Return the set of element ids in the HTML file at `path`."""
    return {element["id"] for element in parse_html(path).find_all(id=True)}


def wait_for_mathjax(page):
    """Block until MathJax has typeset `page`, if `page` loads MathJax."""
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")


def find_overflowing_elements(page):
    """Return the HTML of elements past the article's right edge and in no scroll container."""
    return page.evaluate("""() => {
      const article = document.querySelector("article.bd-article");
      const rightEdge = article.getBoundingClientRect().right + 1;
      const isScrollable = element => element !== article &&
        (/auto|scroll/.test(getComputedStyle(element).overflowX) ||
          isScrollable(element.parentElement));
      return [...article.querySelectorAll("*:not(mjx-container *, svg *)")]
        .filter(element => element.getBoundingClientRect().right > rightEdge)
        .filter(element => !isScrollable(element.parentElement))
        .map(element => element.outerHTML.slice(0, 80) + element.textContent.slice(0, 80));
    }""")


def compute_luminance(color):
    """Return the WCAG 2 relative luminance of `color`, a CSS `rgb(...)` string."""
    channels = np.array(re.findall(r"\d+", color)[:3], float) / 255
    linear = np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92)
    return linear @ [0.2126, 0.7152, 0.0722]


def compute_contrast_ratio(foreground, background):
    """Return the WCAG 2 contrast ratio of the CSS colors `foreground` and `background`."""
    darker, lighter = sorted([compute_luminance(foreground), compute_luminance(background)])
    return (lighter + 0.05) / (darker + 0.05)
