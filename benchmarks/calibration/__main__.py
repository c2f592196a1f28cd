"""Measure the coverage of the library's intervals, and store the tables that the chapters show."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.calibration.column_studies import (
    calibrate_differences,
    calibrate_means,
    calibrate_medians,
)
from benchmarks.calibration.comparisons import calibrate_comparisons
from benchmarks.calibration.designs import calibrate_designs
from benchmarks.calibration.estimators import calibrate_estimators
from benchmarks.calibration.median_contrasts import calibrate_median_contrasts
from benchmarks.calibration.proportions import calibrate_proportions
from benchmarks.calibration.runner import Tables

OUTPUT_DIRECTORY = Path(__file__).parents[1]
PARTS: dict[str, Callable[[], Tables]] = {
    "means": calibrate_means,
    "differences": calibrate_differences,
    "medians": calibrate_medians,
    "median_contrasts": calibrate_median_contrasts,
    "proportions": calibrate_proportions,
    "comparisons": calibrate_comparisons,
    "designs": calibrate_designs,
    "estimators": calibrate_estimators,
}


def main() -> None:
    """Run the parts named on the command line, or all parts, and overwrite their CSV files."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="by default, every part")
    arguments = parser.parse_args()
    for part_name in arguments.parts or PARTS:
        start_time = time.process_time()
        for table_name, table in PARTS[part_name]().items():
            path = OUTPUT_DIRECTORY / f"calibration_{table_name}.csv"
            # A table has no power if none of its studies has a null value.
            table.dropna(axis="columns", how="all").to_csv(path, float_format="%.4g")
        print(f"{part_name}: {time.process_time() - start_time:.0f} s", flush=True)


if __name__ == "__main__":
    main()
