"""Coverage of ratios and differences, for independent and dependent groups."""

from benchmarks.calibration.adjusted_groups import specify_adjusted_studies
from benchmarks.calibration.independent_groups import specify_independent_studies
from benchmarks.calibration.paired_groups import specify_paired_studies
from benchmarks.calibration.runner import StudySpec, Tables, run_studies
from benchmarks.calibration.sceptical_prior import specify_prior_studies
from benchmarks.calibration.variance_functions import specify_variance_function_studies


def specify_comparison_studies() -> dict[str, StudySpec]:
    """Return every study of two groups by name, in the order of the stored table."""
    return (
        specify_independent_studies()
        | specify_paired_studies()
        | specify_adjusted_studies()
        | specify_prior_studies()
        | specify_variance_function_studies()
    )


def calibrate_comparisons() -> Tables:
    """Return the table "comparisons", with a row for each study and method."""
    return {"comparisons": run_studies(specify_comparison_studies())}
