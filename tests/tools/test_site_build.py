"""Build a small book with the real configuration and extension, with and without a public URL."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from tests.helpers.paths import ROOT

pytestmark = pytest.mark.slow

COMMIT = "0123456789abcdef0123456789abcdef01234567"
LINKS = "\n## Student's t\n[a](#students-t) [b](references.md#efron1987) [c](https://c.example)"


def write_chapter(path, markdown):
    """Write a notebook whose title begins `markdown`, with a link in a code cell and its output."""
    output = new_output("display_data", {"text/markdown": "[text](install.md)"})
    code_cell = new_code_cell('book.say("[text](install.md)")', outputs=[output])
    notebook = new_notebook(cells=[new_markdown_cell(f"# {markdown}"), code_cell])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    notebook.metadata.language_info = {"name": "python"}
    path.parent.mkdir()
    nbformat.write(notebook, path)


def write_book(directory, extra_citation="", links=LINKS):
    """Write a four-page book to `directory`; `extra_citation` is appended to CITATION.cff."""
    write_chapter(directory / "chapters/default.ipynb", "Stored" + links)
    for name in ["_static", "tools"]:
        shutil.copytree(ROOT / name, directory / name)
    for name in ["_config.yml", "chapters/references.md", "chapters/references.bib"]:
        shutil.copy(ROOT / name, directory / name)
    for name in ["chapters/cite.md", "chapters/install.md"]:
        # Remove links to other pages, which this book omits.
        text = re.sub(r"\]\([\w-]+\.(md|ipynb)\S*?\)", "]", (ROOT / name).read_text())
        (directory / name).write_text(text)
    (directory / "CITATION.cff").write_text(f"date-released: 2005-01-31\n{extra_citation}")
    chapters = [{"file": f"chapters/{name}"} for name in ["cite", "install", "references"]]
    toc = {"format": "jb-book", "root": "chapters/default", "chapters": chapters}
    (directory / "_toc.yml").write_text(yaml.safe_dump(toc))


def build_book(directory, **environment):
    """Run a strict build in `directory`, with only the GITHUB_* and BOOK_* in `environment`."""
    inherited_environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("GITHUB_", "BOOK_"))
    }
    options = ["--warningiserror", "--nitpick", "--keep-going"]
    command = [Path(sys.executable).with_name("jupyter-book"), "build", *options, directory]
    subprocess.run(command, env=inherited_environment | environment, check=True)


def parse_page(directory, name):
    """Return the parsed HTML of page `name` of the book in `directory`."""
    html = (directory / f"_build/html/chapters/{name}.html").read_bytes()
    return BeautifulSoup(html, "html.parser")


def read_download_links(directory):
    """Return the link targets in the downloadable notebook of the book in `directory`."""
    notebook = (directory / "_build/html/_sources/chapters/default.ipynb").read_text()
    return re.findall(r"\]\((.*?)\)", notebook)


def test_published_build_uses_executed_notebooks_and_pins_urls_to_commit(tmp_path):
    base_url = "https://pages.example/book"
    write_book(tmp_path, extra_citation="doi: example-doi")
    write_chapter(tmp_path / ".executed/default.ipynb", "Executed" + LINKS)
    build_book(
        tmp_path,
        GITHUB_REPOSITORY="owner/name",
        GITHUB_SHA=COMMIT,
        BOOK_URL=base_url,
        BOOK_OUTPUTS=str(tmp_path / ".executed"),
    )

    chapter = parse_page(tmp_path, "default")
    binder_url = f"https://mybinder.org/v2/gh/owner/name/{COMMIT}?urlpath=lab/tree/chapters"
    assert "Executed" in chapter.article.h1.text
    binder_links = chapter.select("a[href*=mybinder]")
    assert [link["href"] for link in binder_links] == [f"{binder_url}/default.ipynb"]

    cite_page = parse_page(tmp_path, "cite")
    for expected in [
        COMMIT,
        f"{{{base_url}}}",
        "{example-doi}",
        "year   = {2005}",
        "Every chapter was run",
    ]:
        assert expected in cite_page.article.text

    install_page = parse_page(tmp_path, "install")
    assert install_page.pre.text.strip() == (
        f'pip install "coarsened-bayes[book] @ git+https://github.com/owner/name@{COMMIT}"'
    )
    assert install_page.article.find(href=f"{binder_url}/index.ipynb")

    assert read_download_links(tmp_path) == [
        f"{base_url}/chapters/default.html#student-s-t",
        f"{base_url}/chapters/references.html#efron1987",
        "https://c.example",
        f"{base_url}/chapters/install.html",  # in the code cell
        f"{base_url}/chapters/install.html",  # in its output
    ]


def test_local_build_fails_on_unknown_anchor_and_omits_urls(tmp_path, capfd):
    broken_links = " [d](references.md#efron1887) [e](cite.md#no-such-section)"
    write_book(tmp_path, links=LINKS + broken_links)
    with pytest.raises(subprocess.CalledProcessError):
        build_book(tmp_path)
    unknown_anchors = re.findall(r"not found in doc .*: '(.*)'", capfd.readouterr().err)
    assert unknown_anchors == ["efron1887", "no-such-section"]

    absolute_links = parse_page(tmp_path, "default").select("a[href^=http]")
    assert [link["href"] for link in absolute_links] == ["https://c.example"]
    assert read_download_links(tmp_path)[:2] == ["#students-t", "references.md#efron1987"]

    cite_page = parse_page(tmp_path, "cite")
    bibtex = cite_page.select("pre")[1].text
    assert "url" not in bibtex
    assert "doi" not in bibtex
    assert "Every chapter was run" not in cite_page.article.text
    assert "http" not in parse_page(tmp_path, "install").article.text
