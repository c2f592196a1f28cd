"""Directories of the repository."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
CHAPTERS_DIRECTORY = ROOT / "chapters"
DATA_DIRECTORY = ROOT / "data"
