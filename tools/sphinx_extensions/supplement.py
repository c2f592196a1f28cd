"""Convert the chapters' HTML tables and collapsed solutions for the PDF supplement.

Each table becomes a longtable that fits the page; supplement.sty defines the macros used here.
Widths are in characters.
"""

from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.texescape import escape

FONT_SIZE = 9  # points
MIN_UNWRAPPED_FONT_SIZE = 8  # a table that would need a smaller font wraps its text first
LINE_WIDTH = 100  # at FONT_SIZE
COLUMN_GAP = 2
MAX_NOWRAP_LABEL_LENGTH = 20  # as in _static/book.js
MAX_UNBROKEN_ROW_COUNT = 20  # a longer table may break across pages
MIN_ROWS_PER_PAGE = 4
CAPTION_AND_HEADER_LINE_COUNT = 6


def escape_text(element: Tag) -> str:
    """Return the text of `element`, escaped for LaTeX."""
    return escape(element.get_text(), "xelatex")


def is_text_column(header: Tag) -> bool:
    """Return whether the column under the cell `header` contains text rather than numbers."""
    return "text" in header.get_attribute_list("class")


def compute_min_width(header: Tag, cell_texts: list[str]) -> int:
    """Return the least width of the column with `header` and `cell_texts`.

    Headers and long text may wrap between words; numbers and short labels may not.
    """
    fragments = header.get_text().split()
    for text in cell_texts:
        if is_text_column(header) and len(text) > MAX_NOWRAP_LABEL_LENGTH:
            fragments += text.split()
        else:
            fragments.append(text)
    return max(map(len, fragments), default=0) + 1


def compute_column_widths(headers: list[Tag], rows: list[list[Tag]]) -> list[int]:
    """Return a width for each of `headers`, given the body cells in `rows`.

    Columns start at their unwrapped width. The one with the most slack is then narrowed, until
    the table fits the line or every column is at its minimum.
    """
    widths = []
    min_widths = []
    for header, *cells in zip(headers, *rows, strict=True):
        cell_texts = [cell.get_text() for cell in cells]
        min_width = compute_min_width(header, cell_texts)
        min_widths.append(min_width)
        widths.append(max(min_width, len(header.get_text()), *map(len, cell_texts)))
    available_width = LINE_WIDTH * FONT_SIZE / MIN_UNWRAPPED_FONT_SIZE - COLUMN_GAP * len(widths)
    while sum(widths) > available_width:
        slack = [width - min_width for width, min_width in zip(widths, min_widths, strict=True)]
        if max(slack) <= 0:
            break
        widths[slack.index(max(slack))] -= 1
    return widths


def format_spanning_row(cells: list[Tag], widths: list[int]) -> str:
    """Return the LaTeX for a header row whose `cells` span columns of the given `widths`."""
    entries = []
    rules = []
    start = 0
    for cell in cells:
        span = int(str(cell.get("colspan", "1")))
        width = sum(widths[start : start + span]) + COLUMN_GAP * (span - 1)
        entries.append(rf"\multicolumn{{{span}}}{{M{{{width}}}}}{{{escape_text(cell)}}}")
        if cell.get_text():
            rules.append(rf"\cmidrule(lr){{{start + 1}-{start + span}}}")
        start += span
    return " & ".join(entries) + r" \\* " + "".join(rules)


def format_body_rows(rows: list[Tag]) -> Iterator[str]:
    """Yield a line of LaTeX for each of `rows`, and vertical space before each group."""
    is_long = len(rows) > MAX_UNBROKEN_ROW_COUNT
    for row_number, row in enumerate(rows, start=1):
        if "group" in row.get_attribute_list("class"):
            yield r"\addlinespace"
        can_break = is_long and MIN_ROWS_PER_PAGE <= row_number <= len(rows) - MIN_ROWS_PER_PAGE
        terminator = r" \\" if can_break else r" \\*"
        yield " & ".join(map(escape_text, row.select("th, td"))) + terminator


def convert_table_to_latex(table: Tag) -> str:
    """Return the `booktable` environment for `table`, an element of class `book-table`."""
    *spanning_rows, headers = [list(row.select("th")) for row in table.select("thead tr")]
    rows = list(table.select("tbody tr"))
    widths = compute_column_widths(headers, [list(row.select("th, td")) for row in rows])
    table_width = sum(widths) + COLUMN_GAP * len(widths)
    font_size = FONT_SIZE * min(1, LINE_WIDTH / table_width)

    column_specification = ""
    header_cells = []
    for header, width in zip(headers, widths, strict=True):
        body_type = "L" if is_text_column(header) else "R"
        header_type = "A" if is_text_column(header) else "Z"
        column_specification += f"{body_type}{{{width}}}"
        header_cells.append(
            rf"\multicolumn{{1}}{{{header_type}{{{width}}}}}{{{escape_text(header)}}}"
        )

    caption = escape_text(table.select(".book-caption")[0])
    reserved_line_count = min(len(rows), MAX_UNBROKEN_ROW_COUNT) + CAPTION_AND_HEADER_LINE_COUNT
    lines = [
        rf"\begin{{booktable}}{{{font_size:.2f}}}{{{reserved_line_count}}}{{{caption}}}",
        rf"\begin{{longtable}}[l]{{{column_specification}}}\toprule",
        *(format_spanning_row(cells, widths) for cells in spanning_rows),
        " & ".join(header_cells) + r" \\* \midrule\endhead\bottomrule\endlastfoot",
        *format_body_rows(rows),
        r"\end{longtable}\end{booktable}",
    ]
    return "\n".join(lines)


class LatexOutputTransform(SphinxPostTransform):
    """Expand solutions, and replace each HTML output by its tables. Other HTML is dropped."""

    default_priority = 3  # before MyST-NB selects each output's MIME type
    formats = ("latex",)

    def run(self, **kwargs: Any) -> None:
        for node in list(self.document.findall(nodes.container)):
            if "tag_solution" in node["classes"]:
                node["classes"].remove("tag_hide-cell")
                node.insert(0, nodes.paragraph("", "", nodes.emphasis(text="Solution.")))
            if node.get("mime_type") == "text/html":
                tables = BeautifulSoup(node.astext(), "html.parser").select(".book-table")
                latex = "\n".join(map(convert_table_to_latex, tables))
                node.parent.replace_self(nodes.raw(text=latex, format="latex"))
        for section in list(self.document.findall(nodes.section)):
            # Prevent a page break between a title (child 0) and a table that follows it (child 1).
            if len(section) > 1 and r"\begin{booktable}" in section[1].astext():
                section.insert(0, nodes.raw(text=r"\Needspace{0.45\textheight}", format="latex"))


def override_latex_config(app: Sphinx, config: Config) -> None:
    """Reset two values of `config` that Jupyter Book's LaTeX extension sets in every build."""
    config.numfig = False  # "Figure 1" always refers to the paper's figure
    config.latex_theme = "manual"  # Jupyter Book's class needs a font package of over a gigabyte
