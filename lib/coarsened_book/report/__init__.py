"""The code behind the templates: from a file and its settings to a report on the results.

Each module imports only from those before it in this list.

- `phrases`: the report's text for each of the library's codes.
- `settings`: validation of a template's settings against its file.
- `dataset`: the frozen `Dataset`, and `load_dataset`.
- `result`: `Result`, one posterior with its formatting, and `PointEstimate`.
- `report`: `Report`, which collects results, errors and warnings, and displays them.
- `analysis`: `Analysis`, a `Report` on a `Dataset`.
"""
