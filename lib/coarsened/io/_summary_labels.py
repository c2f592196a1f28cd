"""Words that label a summary row.

The lists are deliberately short. `_totals` finds totals by arithmetic, under any label.
"""

import re
from enum import StrEnum
from functools import cache

import pandas as pd

_TOTAL_STEMS = ("tota", "sum", "gesamt", "ergebnis")
_MEAN_WORDS = ("mean", "median", "avg", "mittelwert", "durchschnitt", "moyenne")
# Every cell that `classify_labels` accepts contains one of these.
SUMMARY_KEYWORDS = (*_TOTAL_STEMS, *_MEAN_WORDS, "average", "all")

_TOTAL = r"""
    (?: (?:sub|grand|sous|zwischen|teil|ins|end|gesamt) \W? )?      # Subtotal, Grand total
    (?: totaa?l[se]? | totaux | sum | summe | gesamt | ergebnis )
    (?: \ général )?
"""
_MEAN = "|".join(_MEAN_WORDS)
_FLAGS = re.VERBOSE | re.IGNORECASE


class Statistic(StrEnum):
    """What a summary row states. An average is a mean or a median."""

    TOTAL = "total"
    AVERAGE = "average"


class LabelForm(StrEnum):
    """How a cell names a statistic."""

    EXACT = "exact"  # "Subtotal"
    AFFIX = "affix"  # "North total" or "Total hip"; also "All" and "Average", which are common data
    INFIX = "infix"  # "share of total bill"


# A whole cell, apart from punctuation.
_EXACT_PATTERNS = {
    Statistic.TOTAL: re.compile(rf"\W* (?:{_TOTAL}) \W*", _FLAGS),
    Statistic.AVERAGE: re.compile(rf"\W* (?:{_MEAN}) \W*", _FLAGS),
}
# A word within a cell. A footnote's number may follow it, as in "Total4".
_WORD_PATTERNS = {
    Statistic.TOTAL: re.compile(rf"\b (?:{_TOTAL}|all) (?![a-z])", _FLAGS),
    Statistic.AVERAGE: re.compile(rf"\b (?:{_MEAN}|average) \b", _FLAGS),
}
_LETTER_PATTERN = re.compile(r"[^\W\d]")
# A whole cell that names a statistic only in a table's footer. Elsewhere SD may be South Dakota.
FOOTER_LABEL_PATTERN = re.compile(
    r"""
    \W*
    (?: average | all | overall | n | count
      | sd | sem? | std | deviation | variance
      | iqr | range | (?:min|max)(?:imum)?
    )
    \W*
    """,
    _FLAGS,
)


def classify_labels(cells: pd.DataFrame, label_columns: list[int]) -> pd.DataFrame:
    """Return those `cells` that name a summary, with their ``statistic`` and ``form``.

    `cells` has a ``column`` index and a ``text``, which is returned trimmed and in lowercase. A
    label is exact only in one of `label_columns`.
    """
    rows = []
    labels = []
    classify_text = cache(_classify_text)
    for row, column, cell in cells[["column", "text"]].itertuples():
        text = cell.strip().lower()
        if classification := classify_text(text):
            statistic, form = classification
            if form == LabelForm.EXACT and column not in label_columns:
                form = LabelForm.AFFIX
            rows.append(row)
            labels.append((column, text, statistic, form))
    index = pd.Index(rows, dtype=int)
    return pd.DataFrame(labels, index, ["column", "text", "statistic", "form"], dtype=object)


def _classify_text(text: str) -> tuple[Statistic, LabelForm] | None:
    """Return the first statistic that `text` names and the form in which it does, or None."""
    for statistic in Statistic:
        if form := _find_label_form(text, statistic):
            return statistic, form
    return None


def _find_label_form(text: str, statistic: Statistic) -> LabelForm | None:
    """Return the form in which `text` names `statistic`, or None if it does not."""
    if _EXACT_PATTERNS[statistic].fullmatch(text):
        return LabelForm.EXACT
    words = text.replace("_", " ")
    matches = list(_WORD_PATTERNS[statistic].finditer(words))
    if not matches:
        return None
    has_text_before = _LETTER_PATTERN.search(words[: matches[0].start()])
    has_text_after = _LETTER_PATTERN.search(words[matches[-1].end() :])
    return LabelForm.INFIX if has_text_before and has_text_after else LabelForm.AFFIX
