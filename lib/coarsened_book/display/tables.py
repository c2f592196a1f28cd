"""HTML tables. Their CSS is in _static/book.css; the PDF is typeset from the same HTML."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from html import escape
from itertools import groupby
from numbers import Integral, Real
from typing import Any, NamedTuple

import pandas as pd
from IPython.display import HTML, display

from coarsened_book.display.text import typeset

type Format = str | Callable[[Any], str]
type Formats = Format | Mapping[Any, Format]
type Label = tuple[Hashable, ...]  # one element per index level

MISSING_VALUE_TEXT = "–"
WORD_PATTERN = re.compile(r"[^\W\d_]{3}")  # three consecutive letters


class FormattedColumn(NamedTuple):
    """One column of a table, with its values converted to strings."""

    label: Label
    cells: list[str]
    is_text: bool  # text is aligned left, and numbers right


def table(
    frame: pd.DataFrame, formats: Formats | None = None, *, caption: str, index: bool = True
) -> None:
    """Display every row of a DataFrame as an HTML table, with all text escaped.

    Parameters
    ----------
    frame : pandas.DataFrame
        The table. Its rows and columns may have a MultiIndex.
    formats : str, callable or dict, optional
        A format string such as ``"{:.1%}"``, a function that returns a string, or a mapping to
        either from a column's label or from one level of it. Floats default to three decimals.
    caption : str
        Plain text to display above the table.
    index : bool
        Whether to display the row labels.
    """
    display(HTML(build_table_html(frame, formats, caption=caption, index=index)))


def build_table_html(
    frame: pd.DataFrame, formats: Formats | None = None, *, caption: str, index: bool = True
) -> str:
    """Return the HTML that `table` displays for the same arguments."""
    columns = _format_columns(frame, formats)
    index_names = list(frame.index.names) if index else []
    row_labels: list[Label] = _get_labels(frame.index) if index else [()] * len(frame)
    lines = [
        '<div class="book-table">',
        f'<p class="book-caption">{_escape_html(caption)}</p>',
        '<div class="book-scroll" style="overflow-x: auto" tabindex="0"><table><thead>',
        *_render_header_rows(columns, index_names),
        "</thead><tbody>",
        *_render_body_rows(columns, row_labels),
        "</tbody></table></div></div>",
    ]
    return "\n".join(lines)


def _get_labels(index: pd.Index) -> list[Label]:
    """Return each label of `index` as a tuple, whether or not it is a MultiIndex."""
    if isinstance(index, pd.MultiIndex):
        return list(index)
    return [(label,) for label in index]


def _format_columns(frame: pd.DataFrame, formats: Formats | None) -> list[FormattedColumn]:
    """Return the columns of `frame`, formatted by `formats` as described in `table`."""
    labels = _get_labels(frame.columns)
    column_formats = _resolve_formats(labels, formats)
    columns = []
    for label, (_, values), value_format in zip(labels, frame.items(), column_formats, strict=True):
        cells = [_format_value(value, value_format) for value in values]
        is_text = any(WORD_PATTERN.search(cell) for cell in cells)
        columns.append(FormattedColumn(label, cells, is_text))
    return columns


def _resolve_formats(labels: list[Label], formats: Formats | None) -> list[Format | None]:
    """Return the entry of `formats` for each of the column `labels`, or None if it has none.

    A mapping is searched for the whole label, and then for each level, innermost first.
    """
    if not isinstance(formats, Mapping):
        return [formats] * len(labels)
    keys_by_column = [(label, *reversed(label)) for label in labels]
    if unknown_keys := set(formats).difference(*keys_by_column):
        raise ValueError(
            "The keys of `formats` must be column labels of `frame`; "
            f"got {sorted(map(str, unknown_keys))}."
        )
    column_formats = []
    for keys in keys_by_column:
        matches = (formats[key] for key in keys if key in formats)
        column_formats.append(next(matches, None))
    return column_formats


def _format_value(value: Any, value_format: Format | None) -> str:
    """Return the text of a cell. A `value_format` that is a string applies only to numbers."""
    if pd.isna(value) is True:
        return MISSING_VALUE_TEXT
    if callable(value_format):
        return value_format(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    default_format = "{:,}" if isinstance(value, Integral) else "{:,.3f}"
    return typeset((value_format or default_format).format(value))


def _render_header_rows(
    columns: list[FormattedColumn], index_names: Sequence[Hashable]
) -> Iterator[str]:
    """Yield one ``<tr>`` per level of the labels of `columns`. The last also has `index_names`."""
    level_count = len(columns[0].label)
    for depth in range(1, level_count):
        cells = ["<th></th>"] * len(index_names)
        for prefix, group in groupby(column.label[:depth] for column in columns):
            span = len(list(group))
            cells.append(f'<th class="span" colspan="{span}">{_escape_html(prefix[-1])}</th>')
        yield f"<tr>{''.join(cells)}</tr>"

    cells = [_render_cell("th", "" if name is None else name, is_text=True) for name in index_names]
    cells += [_render_cell("th", column.label[-1], is_text=column.is_text) for column in columns]
    yield f"<tr>{''.join(cells)}</tr>"


def _render_body_rows(columns: list[FormattedColumn], row_labels: list[Label]) -> Iterator[str]:
    """Yield one ``<tr>`` of `columns` for each of `row_labels`.

    An outer level of a label is blank if it repeats the previous row's. A row whose outermost
    level changes has the CSS class "group".
    """
    previous_label: Label = ()
    for row_index, label in enumerate(row_labels):
        cells = []
        for depth, level in enumerate(label, start=1):
            is_repeated = depth < len(label) and label[:depth] == previous_label[:depth]
            cells.append(_render_cell("th", "" if is_repeated else level, is_text=True))
        for column in columns:
            cells.append(_render_cell("td", column.cells[row_index], is_text=column.is_text))
        starts_group = row_index > 0 and len(label) > 1 and label[:1] != previous_label[:1]
        start_tag = '<tr class="group">' if starts_group else "<tr>"
        yield f"{start_tag}{''.join(cells)}</tr>"
        previous_label = label


def _render_cell(tag: str, content: object, *, is_text: bool) -> str:
    """Return the HTML element `tag` with `content` escaped, aligned left if `is_text`."""
    # Numbers need no attribute: JupyterLab and the site both align cells right by default.
    attributes = ' class="text" style="text-align: left"' if is_text else ""
    return f"<{tag}{attributes}>{_escape_html(content)}</{tag}>"


def _escape_html(content: object) -> str:
    """Return ``str(content)``, escaped so that none of it is parsed as HTML or maths."""
    escaped = escape(str(content), quote=False)
    # JupyterLab does not treat a dollar sign or backslash in its own element as a delimiter.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", escaped)
