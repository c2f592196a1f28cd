"""The API page lists every public name, and its examples run as a reader pastes them."""

import doctest
import re
from code import InteractiveConsole
from pkgutil import resolve_name

import pytest

import coarsened as cb
from tests.helpers.paths import CHAPTERS_DIRECTORY

API_PAGE_PATHS = sorted(CHAPTERS_DIRECTORY.glob("api*.md"))
API_PAGE_SOURCE = "".join(page.read_text() for page in API_PAGE_PATHS)
DOCUMENTED_NAMES = re.findall(r"^\.\. auto\w+:: ([\w.]+)", API_PAGE_SOURCE, flags=re.MULTILINE)
# Unlike pytest's doctests, these run without the globals of their module.
EXAMPLES = [
    example
    for name in DOCUMENTED_NAMES
    for example in doctest.DocTestFinder().find(resolve_name(name), name, globs={"cb": cb})
    if example.examples
]


class RaisingConsole(InteractiveConsole):
    """An interactive console that raises exceptions instead of printing them."""

    def showsyntaxerror(self, *args, **kwargs):
        raise

    def showtraceback(self):
        raise


def paste_into_console(text):
    """Enter the `>>>` and `...` lines of `text` in a console, followed by an empty line."""
    console = RaisingConsole({"cb": cb})
    for line in re.findall(r"^ *(?:>>>|\.\.\.) ?(.*)", text, flags=re.MULTILINE):
        console.push(line)
    assert not console.push(""), "The last statement is incomplete."


def test_api_page_lists_every_public_name():
    assert {f"coarsened.{name}" for name in cb.__all__} <= set(DOCUMENTED_NAMES)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_api_example_runs_in_console_and_matches_output(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paste_into_console(example.docstring)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert runner.run(example).failed == 0


def test_paste_into_console_requires_empty_line_after_block():
    paste_into_console(">>> if True:\n...     x = 1\n...\n>>> x")
    with pytest.raises(SyntaxError):
        paste_into_console(">>> if True:\n...     x = 1\n>>> x")
