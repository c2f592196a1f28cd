"""Consistency of the version, the citation file and the lock files."""

import re
import tomllib

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import coarsened
from tests.helpers.paths import CHAPTERS_DIRECTORY, ROOT


def read_pins(file_name):
    """Return the requirement lines of the lock file `file_name`, without environment markers."""
    lines = (ROOT / file_name).read_text().splitlines()
    return {line.partition(" ;")[0] for line in lines if line and not line.startswith(("#", "--"))}


def test_version_matches_citation_and_changelog():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert citation["version"] == coarsened.__version__
    assert f"## {coarsened.__version__}" in (CHAPTERS_DIRECTORY / "changelog.md").read_text()


def test_citation_gives_one_license_as_zenodo_requires():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert citation["license"] == "BSD-3-Clause"


def test_lock_files_agree_and_pin_every_dependency():
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text())
    extras = pyproject["project"]["optional-dependencies"]
    groups = pyproject["dependency-groups"]
    book_pins = read_pins("requirements.txt")
    dev_pins = read_pins("requirements-dev.txt")
    assert book_pins - dev_pins == {"-e ."}
    for pins, dependencies in [
        (book_pins & dev_pins, pyproject["project"]["dependencies"] + extras["files"]),
        (read_pins("requirements-site.txt") & dev_pins, groups["site"]),
        (dev_pins, groups["dev"] + pyproject["build-system"]["requires"]),
        (read_pins("requirements-bench.txt"), extras["bench"]),
    ]:
        parsed_pins = [re.fullmatch(r"([\w-]+)==(\S+)", pin).groups() for pin in pins]
        for requirement in map(Requirement, dependencies):
            package = canonicalize_name(requirement.name)
            versions = [version for name, version in parsed_pins if name == package]
            assert any(requirement.specifier.filter(versions)), (
                f"No pin satisfies {requirement}; got {versions}. Run `make lock`."
            )
