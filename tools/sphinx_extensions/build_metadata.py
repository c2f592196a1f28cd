"""Put the build's version, commit and URL into the pages, the footer and the launch buttons.

GitHub Actions sets GITHUB_REPOSITORY and GITHUB_SHA, and the workflow sets BOOK_URL. A build
without them shows no URL and no Binder button. `make book` sets BOOK_OUTPUTS to a directory of
newly executed notebooks, which are read instead of those in chapters/.
"""

import os
import platform
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from sphinx.application import Sphinx
from sphinx.config import Config

import coarsened
import coarsened_book as book

REPORTED_PACKAGES = ["numpy", "scipy", "pandas", "matplotlib", "joblib", "jupyter-book"]


def get_commit(root: Path) -> str:
    """Return the commit hash of the checkout at `root`, or "unknown" if it is not a checkout.

    The hash ends in "-dirty" if there are uncommitted changes.
    """
    if "GITHUB_SHA" in os.environ:
        return os.environ["GITHUB_SHA"]
    if not (root / ".git").exists():
        return "unknown"
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.check_output(command, cwd=root, text=True).strip()


def format_bibtex(config: Config, commit: str, citation: dict[str, Any]) -> str:
    """Return a Markdown code block with the BibTeX entry of the book at `commit`.

    `citation` is the parsed CITATION.cff. Fields with no value are omitted.
    """
    fields = {
        "author": f"{{{config.author}}}",
        "title": f"{{{config.html_title}}}",
        "year": citation["date-released"].year,
        "note": f"Version {config.release}, commit {commit[:12]}",
        "doi": citation.get("doi"),
        "url": config.html_baseurl,
    }
    lines = [f"  {key:<6} = {{{value}}}," for key, value in fields.items() if value]
    return "\n".join(["```bibtex", "@misc{coarsened-bayes,", *lines, "}", "```"])


def build_install_substitutions(repository: str | None, commit: str) -> dict[str, str]:
    """Return the Install page's MyST substitutions: commands and a Binder link for `commit`.

    `repository` is "owner/name" on GitHub, or None for an unpublished build.
    """
    if repository:
        repository_url = f"https://github.com/{repository}"
        pinned_url = f"{repository_url}@{commit}"
        url_note = "The address names the commit that these pages were built from."
        binder_note = (
            f"[Open the book on Binder](https://mybinder.org/v2/gh/{repository}/{commit}"
            "?urlpath=lab/tree/chapters/index.ipynb), or use a chapter's rocket icon."
        )
    else:
        repository_url = "<repository>"
        pinned_url = repository_url
        url_note = (
            "This copy of the book is unpublished: put the repository's URL for `<repository>`."
        )
        binder_note = (
            "On the published site, the rocket icon at the top of a chapter opens it on Binder."
        )
    return {
        "pip_book": f'```text\npip install "coarsened-bayes[book] @ git+{pinned_url}"\n```',
        "clone": f"```text\ngit clone {repository_url} coarsened-bayes\ncd coarsened-bayes\n"
        'pip install ".[book]"\n```',
        "address_note": url_note,
        "binder": binder_note,
    }


def configure_build_metadata(app: Sphinx, config: Config) -> None:
    """Set the version, base URL, MyST substitutions and theme options in `config`."""
    commit = get_commit(Path(app.srcdir))
    repository = os.environ.get("GITHUB_REPOSITORY")
    citation = yaml.safe_load(Path(app.srcdir, "CITATION.cff").read_text())
    config.version = coarsened.__version__
    config.release = coarsened.__version__
    config.html_baseurl = os.environ.get("BOOK_URL", "")
    package_versions = [f"{name} {version(name)}" for name in REPORTED_PACKAGES]
    if config.executed_notebook_directory:
        outputs_note = "Every chapter was run when these pages were built."
    else:
        outputs_note = "These pages show the outputs that are stored in the chapters."
    config.myst_substitutions = {
        "version": config.release,
        "commit": f"`{commit}`",
        "seed": book.SEED,
        "python": platform.python_version(),
        "packages": ", ".join(package_versions),
        "bibtex": format_bibtex(config, commit, citation),
        "outputs": outputs_note,
        **build_install_substitutions(repository, commit),
    }
    config.html_theme_options["extra_footer"] = (
        f"<p>Version {config.release}, commit {commit[:7]}. Text CC BY 4.0, code BSD-3-Clause. "
        "Independent of the paper's authors.</p>"
    )
    if repository:
        config.html_theme_options.update(
            repository_url=f"https://github.com/{repository}",
            repository_branch=commit,
            use_repository_button=True,
            launch_buttons={
                "binderhub_url": "https://mybinder.org",
                "notebook_interface": "jupyterlab",
            },
        )


def read_executed_notebook(app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace `source[0]` by the copy of notebook `docname` in BOOK_OUTPUTS, if that is set."""
    directory = app.config.executed_notebook_directory
    path = Path(app.env.doc2path(docname))
    if directory and path.suffix == ".ipynb":
        source[0] = Path(directory, path.name).read_text()
