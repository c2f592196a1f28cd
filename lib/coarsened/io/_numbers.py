"""Parsing of numbers as people format them: with separators, units and accounting signs."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coarsened.io._cells import STORED_POINT
from coarsened.typing import Array

CURRENCY_PATTERN = re.compile(
    r"""
    (?:US|CA|AU|NZ|HK|[ACR])?\$     # dollars and reais
    | [£¥₠-₿]                       # the range is Unicode's block of currency symbols
    | USD|EUR|GBP|CHF|CAD|AUD
    """,
    re.VERBOSE,
)
THOUSANDS_SEPARATOR_BY_DECIMAL = {".": ",", ",": "."}

# Typographic minus signs, apostrophes and spaces, mapped to ASCII.
_ASCII_PUNCTUATION = {"−": "-", "–": "-", "’": "'", "\xa0": " ", "\u2009": " ", "\u202f": " "}
# The sign of a number, by the punctuation around its digits, for which # stands.
_SIGN_BY_PUNCTUATION = {"#": 1, "+#": 1, "-#": -1, "#-": -1, "(#)": -1}
_DIGIT_MASK = bytes.maketrans(b"12345678", b"99999999")
# Joins cells, so that one call of a string method processes a whole column. No cell contains it.
_CELL_BOUNDARY = "\0"


def _compile_number_pattern(decimal: str) -> re.Pattern[str]:
    """Return the pattern of a number with the separator `decimal`, in ASCII punctuation."""
    thousands = THOUSANDS_SEPARATOR_BY_DECIMAL[decimal]
    currency = CURRENCY_PATTERN.pattern
    point = f"[{decimal}{STORED_POINT}]"
    return re.compile(
        rf"""
        (?P<prefix>
            [-+(\ ]*+
            (?: {currency}
              | (?: [A-Z]{{3}} | [^\W\d]{{2}}\.? ) \    # "SEK " or "kr. ", but not "site "
            )?
            [-+(\ ]*
        )
        (?= {point}? \d )
        (?P<digits>
            (?: [1-9]\d?\d?                             # digits in groups:
                (?: [{thousands}]\d\d )*                # pairs, as in India's 1,23,456,
                (?: [{thousands}\ ']\d{{3}} )+          # and then threes
              | \d*                                     # or digits without groups
            )
            (?: {point}\d* )?                           # fraction
            (?: [eE][-+]?\d+ )?                         # exponent
        )
        (?: (?<=[{decimal}]) - )?                       # a whole amount, as in 12.-
        (?P<suffix>
            [-)\ ]*+
            (?: {currency}
              | %
              | (?<=\ ) [^\W\d²³]{{2,}}\.?              # a word after a space: "days" or "kr."
            )?
            [-)\ ]*
        )
        """,
        re.VERBOSE,
    )


_NUMBER_PATTERN_BY_DECIMAL = {decimal: _compile_number_pattern(decimal) for decimal in ".,"}


class ParsedNumbers(NamedTuple):
    """Each cell's value, which is NaN if it is not a number, and its unit, which may be ""."""

    values: Array
    units: pd.Categorical[str]


class _NumberFormat(NamedTuple):
    """How to read the cells with one mask. `sign` is NaN if they are not numbers.

    `digits` is the part of a cell with its magnitude, or None if there is no such part.
    """

    sign: float
    unit: str = ""
    digits: slice | None = None


def parse_numbers(cells: NDArray[np.object_], decimal: str) -> ParsedNumbers:
    """Return the value and the unit of each of `cells`, whose decimal separator is `decimal`.

    A million cells have few distinct masks, such as $9,999.09, and each mask is parsed once.
    """
    mask_indices, masks = pd.factorize(_mask_digits(cells))
    formats = [_parse_format(mask.decode(), decimal) for mask in masks]
    signs = np.array([number_format.sign for number_format in formats], dtype=float)
    units = pd.Categorical([number_format.unit for number_format in formats])
    slices = np.array([number_format.digits for number_format in formats], dtype=object)

    has_digits = slices.astype(bool)[mask_indices]
    cell_slices = slices[mask_indices[has_digits]]
    digit_texts = [cell[part] for cell, part in zip(cells[has_digits], cell_slices, strict=True)]
    magnitudes = np.zeros(len(cells))
    magnitudes[has_digits] = _convert_to_floats(digit_texts, decimal)
    magnitudes[np.isinf(magnitudes)] = np.nan
    return ParsedNumbers(signs[mask_indices] * magnitudes, units[mask_indices])


def _mask_digits(cells: NDArray[np.object_]) -> NDArray[np.object_]:
    """Return `cells` as bytes with 9 for each digit from 1 to 9, and for a 0 that follows one.

    A leading 0 is preserved, because 0.125 cannot have a thousands separator.
    """
    joined = _CELL_BOUNDARY.join(cells.tolist()).encode()
    masked = joined.translate(_DIGIT_MASK).replace(b"90", b"99")
    return np.fromiter(masked.split(_CELL_BOUNDARY.encode()), dtype=object, count=len(cells))


def _parse_format(mask: str, decimal: str) -> _NumberFormat:
    """Return the format of the cells with the digit mask `mask` and the separator `decimal`."""
    text = _replace_all(mask, _ASCII_PUNCTUATION)
    match = _NUMBER_PATTERN_BY_DECIMAL[decimal].fullmatch(text)
    if match is None:
        symbol = text.strip("- ")
        is_accounting_zero = "-" in text and CURRENCY_PATTERN.fullmatch(symbol)  # as in "- €"
        return _NumberFormat(1, symbol) if is_accounting_zero else _NumberFormat(np.nan)
    unit = (match["prefix"] + match["suffix"]).strip("-+() ")
    punctuation = f"{match['prefix']}#{match['suffix']}".replace(unit, "").replace(" ", "")
    sign = _SIGN_BY_PUNCTUATION.get(punctuation, np.nan)
    return _NumberFormat(sign, unit, slice(*match.span("digits")))


def _convert_to_floats(digit_texts: list[str], decimal: str) -> Array:
    """Return the values of `digit_texts`, which are valid numbers with the separator `decimal`."""
    thousands = THOUSANDS_SEPARATOR_BY_DECIMAL[decimal]
    # The order matters: a point for thousands is removed before a comma becomes a point.
    replacements = {thousands: "", "'": "", " ": "", decimal: ".", STORED_POINT: "."}
    joined = _replace_all(_CELL_BOUNDARY.join(digit_texts), _ASCII_PUNCTUATION | replacements)
    literals = joined.split(_CELL_BOUNDARY)
    return np.fromiter(map(float, literals), dtype=float, count=len(digit_texts))


def _replace_all(text: str, replacements: dict[str, str]) -> str:
    """Return `text` after each of `replacements` in turn, which is faster than `str.translate`."""
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text
