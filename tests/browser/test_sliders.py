"""The prior chapter's sliders, against the library's posterior."""

import itertools
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import stats

import coarsened as cb
from tests.helpers.built_site import compute_contrast_ratio, wait_for_mathjax

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")]

ESTIMATE = 13
LABELS = ["Prior mean (days)", "Prior SD (days)", "Sample size, n", "Variance constant, c"]
STATIC_FIGURE_SELECTOR = ".tag_sliders-still img"


@pytest.fixture
def widget(page):
    page.goto("chapters/prior.html")
    wait_for_mathjax(page)
    return page.locator(".sliders")


def get_slider(widget, label):
    return widget.get_by_role("slider", name=label, exact=True)


def read_parameters(widget):
    """Return the prior mean, prior SD, n and c that `widget` displays."""
    texts = widget.locator(".sliders-controls span").all_text_contents()
    return [float(text) for text in texts]


def compute_expected_posterior(mean, sd, n, c):
    return cb.from_summary(ESTIMATE, n, c=c, prior=stats.norm(mean, sd))


def assert_status_matches_library(widget):
    parameters = read_parameters(widget)
    displayed = re.findall(r"\d+\.\d\d", widget.get_by_role("status").text_content())
    expected = compute_expected_posterior(*parameters).ppf([0.5, 0.025, 0.975])
    # atol is 0.005 for rounding to two decimals, plus 0.0002 for the grid's error.
    np.testing.assert_allclose(
        np.array(displayed, float), expected, rtol=0, atol=0.0052, err_msg=str(parameters)
    )


def read_shape_points(widget, name):
    """Return θ and the height in pixels at each vertex of the SVG shape of class `name`."""
    ticks = widget.locator(".tick").evaluate_all(
        "ticks => ticks.map(tick => [+tick.getAttribute('x'), +tick.textContent])"
    )
    axis_y = widget.locator(".axis").first.evaluate(
        "axis => axis.getBBox().y + axis.getBBox().height"
    )
    points = widget.locator(f"svg .{name}").get_attribute("points")
    x, y = np.array([point.split(",") for point in points.split()], float).T
    return np.interp(x, *np.transpose(ticks)), axis_y - y


def assert_plot_matches_library(widget):
    mean, sd, n, c = read_parameters(widget)
    posterior = compute_expected_posterior(mean, sd, n, c)
    curves = {
        "prior": stats.norm(mean, sd).pdf,
        "likelihood": lambda theta: stats.norm.pdf(ESTIMATE, theta, theta * np.sqrt(c / n)),
        "posterior": posterior.pdf,
    }
    areas = []
    for name, density in curves.items():
        theta, height = read_shape_points(widget, name)
        expected = density(theta)
        assert height.max() > 1
        np.testing.assert_allclose(
            height, expected * height.max() / expected.max(), rtol=0, atol=0.5
        )
        areas.append(np.trapezoid(height, theta))
    np.testing.assert_allclose(areas, areas[0], rtol=0.01)

    interval_theta, _ = read_shape_points(widget, "interval")
    np.testing.assert_allclose(interval_theta[[0, -1]], posterior.interval(), rtol=0, atol=0.002)


def test_sliders_start_at_chapter_example(widget):
    assert read_parameters(widget) == [10, 1, 40, 1]
    assert_status_matches_library(widget)


def test_sliders_match_library_at_extremes_offline(page, widget):
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    tested_parameters = set()
    for keys in itertools.product(["Home", "End"], repeat=len(LABELS)):
        for label, key in zip(LABELS, keys, strict=True):
            get_slider(widget, label).press(key)
        assert_status_matches_library(widget)
        tested_parameters.add(tuple(read_parameters(widget)))
    assert len(tested_parameters) == 16


def test_sliders_plot_matches_library(widget):
    rng = np.random.default_rng(0)
    for _ in range(4):
        for label in LABELS:
            control = get_slider(widget, label)
            control.fill(str(rng.integers(int(control.get_attribute("max")) + 1)))
        assert_status_matches_library(widget)
        assert_plot_matches_library(widget)


def test_sliders_respond_to_keyboard(page, widget):
    get_slider(widget, LABELS[0]).focus()
    for label, expected_value_text in zip(LABELS, ["10.5", "1.25", "60", "1.4"], strict=True):
        expect(get_slider(widget, label)).to_be_focused()
        page.keyboard.press("ArrowRight")
        expect(get_slider(widget, label)).to_have_attribute("aria-valuetext", expected_value_text)
        assert_status_matches_library(widget)
        page.keyboard.press("Tab")


def test_sliders_respond_to_pointer_without_layout_shift(widget, device):
    height = widget.bounding_box()["height"]
    for index, label in enumerate(LABELS):
        control = get_slider(widget, label)
        previous_value = read_parameters(widget)[index]
        box = control.bounding_box()
        assert box["height"] >= 32
        activate = control.tap if device == "phone" else control.click
        activate(position={"x": 0.9 * box["width"], "y": box["height"] / 2})
        assert read_parameters(widget)[index] > previous_value
        assert_status_matches_library(widget)
        assert widget.bounding_box()["height"] == height


def test_sliders_plot_resizes_with_viewport(page, widget):
    page.set_viewport_size({"width": 320, "height": 640})
    expect(widget.locator(".tick").last).to_have_attribute("x", re.compile(r"^2\d\d\."))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_sliders_plot_has_sufficient_contrast(page, widget, theme):
    page.emulate_media(color_scheme=theme)
    expect(page.locator("html")).to_have_attribute("data-theme", theme)
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    colors = widget.locator("polyline").evaluate_all(
        "lines => lines.map(line => getComputedStyle(line).stroke)"
    )
    colors.append(widget.locator(".tick").first.evaluate("tick => getComputedStyle(tick).fill"))
    assert len(set(colors)) == 4
    for color in colors:
        assert compute_contrast_ratio(color, background) >= 3, color


def test_sliders_fall_back_to_static_figure_in_print(page, widget):
    expect(widget).to_be_visible()
    expect(page.locator(STATIC_FIGURE_SELECTOR)).to_be_hidden()
    page.emulate_media(media="print")
    expect(widget).to_be_hidden()
    expect(page.locator(STATIC_FIGURE_SELECTOR)).to_be_visible()


def test_sliders_fall_back_to_static_figure_without_javascript(browser, site_url):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site_url}chapters/prior.html")
        expect(page.locator(STATIC_FIGURE_SELECTOR)).to_be_visible()
