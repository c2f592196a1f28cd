"""Code shared by the chapters: the seed, data sets, output formatting and template reports.

Importing this package applies the book's Matplotlib style.
"""

from coarsened.paper import SEED
from coarsened_book.datasets import (
    RAND_LABELS,
    epilepsy,
    published,
    rand_inpatient,
    rand_person_years,
    rand_populations,
    rand_year1,
    stored,
)
from coarsened_book.display.figures import COLOURS, GREY, PALETTE, WIDTH, reference_line, use_style
from coarsened_book.display.tables import table
from coarsened_book.display.text import dollars, number, say, typeset, with_error
from coarsened_book.report.analysis import Analysis
from coarsened_book.report.phrases import describe_prior
from coarsened_book.report.report import Report
from coarsened_book.report.result import Result

__all__ = [
    "COLOURS",
    "GREY",
    "PALETTE",
    "RAND_LABELS",
    "SEED",
    "WIDTH",
    "Analysis",
    "Report",
    "Result",
    "describe_prior",
    "dollars",
    "epilepsy",
    "number",
    "published",
    "rand_inpatient",
    "rand_person_years",
    "rand_populations",
    "rand_year1",
    "reference_line",
    "say",
    "stored",
    "table",
    "typeset",
    "with_error",
]

use_style()
