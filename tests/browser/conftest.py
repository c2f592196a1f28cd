"""Serve the built site under a sub-path, as GitHub Pages does, and open it in Chromium.

CHROMIUM gives the path of a browser that is not on PATH.
"""

import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers.built_site import DEVICE_OPTIONS, SITE_DIRECTORY


class SubPathRequestHandler(SimpleHTTPRequestHandler):
    """Serve a directory under /sub-path/, and 404 for any other path, without logging."""

    def translate_path(self, path):
        if not path.startswith("/sub-path/"):
            return super().translate_path("/nonexistent")
        return super().translate_path(path.removeprefix("/sub-path"))

    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def site_url():
    """The base URL of the served site, with a trailing slash."""
    index_path = SITE_DIRECTORY / "index.html"
    assert index_path.exists(), f"{index_path} does not exist. Run `make site` first."
    handler = partial(SubPathRequestHandler, directory=SITE_DIRECTORY)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/sub-path/"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    command = os.environ.get("CHROMIUM", "chromium")
    executable = shutil.which(command)
    assert executable, f"{command!r} was not found. Install Chromium, or set CHROMIUM to its path."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@pytest.fixture(params=DEVICE_OPTIONS)
def device(request):
    return request.param


@pytest.fixture
def page(browser, site_url, device):
    """A page on `device` that resolves relative URLs against `site_url`.

    The test fails on a console error, a missing file or a request to another site.
    """
    errors = []

    def block_external_request(route):
        errors.append(f"external request: {route.request.url}")
        route.abort()

    def record_console_error(message):
        if message.type == "error":
            errors.append(f"{message.text} ({message.location['url']})")

    with browser.new_context(base_url=site_url, **DEVICE_OPTIONS[device]) as context:
        # A regular expression is matched in the driver; a predicate would delay every request.
        context.route(re.compile(f"^(?!{re.escape(site_url)})"), block_external_request)
        page = context.new_page()
        page.on("console", record_console_error)
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert not errors
