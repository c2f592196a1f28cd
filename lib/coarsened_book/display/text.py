"""Markdown output that contains computed results, and number formatting."""

import re
from inspect import cleandoc

from IPython.display import Markdown, display

# MathJax searches the rendered page for \(, so a backslash needs its own element.
_MATH_DELIMITER_ESCAPES = {"$": r"\$", "\\": "<span>&#92;</span>"}


def say(text: str) -> None:
    r"""Display `text` as Markdown in which ``$...$`` is maths and ``\$`` is a dollar sign."""
    # A browser may break a line between a minus sign and a currency symbol.
    text = re.sub(r"−(\\\$|[£€¥₹])", r'<span style="white-space: nowrap">\g<0></span>', text)
    # JupyterLab treats even escaped dollar signs as delimiters, unless each has its own element.
    text = cleandoc(text).replace(r"\$", r"<span>\$</span>")
    display(Markdown(text))


def escape_markdown(text: str) -> str:
    """Return `text` on one line, escaped so that `say` parses no Markdown, HTML or maths in it."""
    single_line = " ".join(text.split())
    return re.sub(r"[$\\`*_~<>&\[\]{}|#@]", _escape_character, single_line)


def _escape_character(match: re.Match[str]) -> str:
    """Return the escape sequence, usually an HTML entity, for the one character in `match`."""
    character = match[0]
    return _MATH_DELIMITER_ESCAPES.get(character, f"&#{ord(character)};")


def number(value: object, spec: str = ".3f") -> str:
    """Return `value` formatted by the format specification `spec`, with a Unicode minus sign.

    A value that rounds to zero has no sign.
    """
    return typeset(format(value, spec))


def typeset(formatted: str, units: str = "") -> str:
    """Return the string `formatted` with Unicode minus and infinity signs in its numbers.

    The first occurrence of `units` after a space, as in ``-3 COVID-19 days``, is left unchanged.
    """
    prefix, units_text, suffix = formatted.partition(f" {units}")
    return _normalize_signs(prefix) + units_text + _normalize_signs(suffix)


def _normalize_signs(text: str) -> str:
    """Return `text` with unsigned zeros, "−" for a numeric hyphen, and "∞" for "inf"."""
    # The sign of a value that rounds to zero varies between machines.
    text = re.sub(r"(?<![\w.])[-+](?=0(\.0+)?(?![\d.]))", "", text)
    text = re.sub(r"-(?=\d|inf\b|[A-Z]{0,2}[$£€¥₹])", "−", text)
    return re.sub(r"\binf\b", "∞", text)


def dollars(amount: float, digits: int = 0) -> str:
    r"""Return `amount` with `digits` decimals, as in ``\$9,621``, for `say` or Matplotlib."""
    formatted = number(amount, f",.{digits}f")
    return re.sub(r"^(−?)", r"\1\\$", formatted)


def with_error(estimate: float, error: float, digits: int = 3) -> str:
    """Return `estimate` and `error`, its Monte Carlo standard error, as in ``0.948 (0.002)``.

    Both have `digits` decimals.
    """
    spec = f",.{digits}f"
    return f"{number(estimate, spec)} ({number(error, spec)})"
