"""Read named columns from a CSV, tab-separated or Excel file."""

# The stages, in order. `_reader` calls each.
#
#   _options                        validates the arguments
#   _text_files, _workbooks         split a file into rows of cells, with `_workbook_scan`
#   _header, _table                 find the header, and collect the columns below it in `_batches`
#   _decimal_separator, _numbers    parse numbers
#   _columns                        converts the requested columns to floats and labels
#   _layout                         finds notes, repeated headers and malformed rows
#   _summary_rows                   finds totals and means, by `_summary_labels`,
#                                   `_label_arithmetic` and `_totals`
#   _metadata                       builds the result's `attrs`

try:
    import bs4  # noqa: F401
    import python_calamine  # noqa: F401
except ModuleNotFoundError as error:
    error.add_note('To read files, run pip install ".[files]" in the project\'s directory.')
    raise

from coarsened.io._errors import FileError, FileWarning
from coarsened.io._reader import read_table

__all__ = ["FileError", "FileWarning", "read_table"]
