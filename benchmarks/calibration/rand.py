"""The RAND Health Insurance Experiment, as finite populations whose true means are known."""

from typing import NamedTuple

import coarsened_book as book
from coarsened.typing import Array

PERSON_YEARS = book.rand_person_years()

# Five outcomes, with the rows of PERSON_YEARS.
OUTCOMES = PERSON_YEARS[["meddol", "outpdol", "mdvis"]].rename(columns=book.RAND_LABELS)
OUTCOMES["Any spending"] = PERSON_YEARS["meddol"] > 0
OUTCOMES["Age"] = PERSON_YEARS["age"]
SKEWED_OUTCOME_NAMES = ("Total spending", "Outpatient spending", "Doctor visits")

# The book's four populations, by label.
POPULATIONS = {book.RAND_LABELS[name]: values for name, values in book.rand_populations().items()}


class PairedOutcome(NamedTuple):
    """An outcome at two times, with one element for each person."""

    baseline: Array
    follow_up: Array


def select_first_two_years(outcome_name: str) -> PairedOutcome:
    """Return the column `outcome_name` of OUTCOMES in years 1 and 2, for people who have both."""
    outcome = OUTCOMES[outcome_name].set_axis(PERSON_YEARS["person"])
    year = PERSON_YEARS["year"].to_numpy()
    baseline, follow_up = outcome[year == 1].align(outcome[year == 2], join="inner")
    return PairedOutcome(baseline.to_numpy(), follow_up.to_numpy())
