"""Comparisons of the numbers that the paper quotes outside Tables 1 to 4 with recomputed values.

Each public function returns one row per number, as described in `_compare_numbers`.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from coarsened.typing import Distribution
from coarsened_book.reproduction import hospital, ks_power
from coarsened_book.reproduction.comparison import PAPER_REPS, assign_verdicts, compute_resolution

_COLUMNS = ["section", "quantity", "printed", "paper", "low", "high", "recomputed", "se"]


class _QuotedNumber(NamedTuple):
    """A number in the paper's text, and its recomputed value. Percentages are proportions."""

    section: str
    quantity: str
    printed: str
    recomputed: float
    se: float  # of the difference: 0 if nothing is simulated, NaN if it cannot be checked


def _compare_numbers(numbers: list[_QuotedNumber]) -> pd.DataFrame:
    """Return `numbers` as a frame with `_COLUMNS`, and `z` and `verdict` from `assign_verdicts`.

    `low` and `high` bound the values that round to the printed one.
    """
    frame = pd.DataFrame(numbers)
    value = frame["printed"].astype(float)
    rounding_error = compute_resolution(frame["printed"]) / 2
    frame = frame.assign(paper=value, low=value - rounding_error, high=value + rounding_error)
    return assign_verdicts(frame[_COLUMNS])


def _recompute_ks_powers() -> list[_QuotedNumber]:
    """Return the two powers of the Kolmogorov-Smirnov test that section 2.1 quotes."""
    powers = ks_power.simulate_power(reps=PAPER_REPS)
    powers = powers.query("parameters == 'known'").set_index("truth")
    numbers = []
    for truth, printed in ("exponential", "0.25"), ("lognormal", "0.12"):
        quantity = f"KS power, {truth.capitalize()} data"
        # The paper's simulation is assumed to have the same standard error as this one.
        se = np.sqrt(2) * powers["power_se"][truth]
        numbers.append(_QuotedNumber("2.1", quantity, printed, powers["power"][truth], se))
    return numbers


def compare_simulation_results(cells: pd.DataFrame) -> pd.DataFrame:
    """Compare the simulation results in the paper's text with their recomputed values.

    `cells` is the result of `comparison.compare_with_paper` for all four tables.
    """
    numbers = _recompute_ks_powers()

    def add_average(
        section: str, quantity: str, printed: str, query: str, measure: str = "coverage"
    ) -> None:
        """Append to `numbers` the average of `measure` over the cells that match `query`."""
        selected = cells[cells["measure"] == measure].query(query)
        average = selected["recomputed"].mean()
        se = float(np.linalg.norm(selected["se"])) / len(selected)
        numbers.append(_QuotedNumber(section, quantity, printed, average, se))

    add_average("2.3", "Wald coverage, n = 10", "0.90", "method == 'wald' and n == 10")
    add_average("4.1", "Correct model coverage, all n", "0.95", "table == 2 and truth == method")

    for section, table, model, n, printed in [
        ("4.1", 2, "lognormal", 10, "0.91"),
        ("4.1", 2, "lognormal", 250, "0.08"),
        ("4.2", 3, "lognormal", 10, "0.93"),
        ("4.2", 3, "lognormal", 250, "0.21"),
        ("4.2", 3, "exponential", 10, "0.93"),
        ("4.2", 3, "exponential", 250, "0.56"),
    ]:
        truth = ks_power.OTHER_MODEL[model]
        query = f"table == {table} and truth == '{truth}' and method == '{model}' and n == {n}"
        quantity = f"Misspecified {model.capitalize()} coverage, n = {n}"
        add_average(section, quantity, printed, query)

    query = "table == 3 and method == 'coarsened' and n >= 100"
    add_average("4.2", "Plug-in coverage, n ≥ 100", "0.93", query)

    for method, percentile, printed in [
        ("halfway", 10, "0.92"),
        ("halfway", 90, "0.97"),
        ("coarsened", 10, "0.89"),
        ("coarsened", 90, "0.96"),
    ]:
        quantity = f"{method.capitalize()} mass, {percentile}th percentile, n = 10"
        query = f"table == 4 and n == 10 and method == '{method}'"
        add_average("4.2", quantity, printed, query, measure=f"mass_q{percentile}")
    return _compare_numbers(numbers)


def _compute_log_variance(distribution: Distribution) -> float:
    """Return the variance of log y when y has `distribution`."""
    return distribution.expect(lambda y: np.log(y) ** 2) - distribution.expect(np.log) ** 2


def compare_derived_constants() -> pd.DataFrame:
    """Compare the constants that the paper derives with their recomputed values.

    Variances are in units of θ²/n. ARE is asymptotic relative efficiency.
    """
    log2 = np.log(2)
    coverage_se = stats.binom.std(PAPER_REPS, 0.95) / PAPER_REPS

    # Section 4.1: the Lognormal population has mean 1.
    sample_mean_var = ks_power.MODELS["lognormal"].var()
    mean_mle_var = _compute_log_variance(ks_power.MODELS["lognormal"])

    # Section 4.2: both populations have median 1, so the sample median has c = 1 / (2 f(1))².
    exponential = stats.expon(scale=1 / log2)
    lognormal = stats.lognorm(1)
    exponential_c = 1 / (2 * exponential.pdf(1)) ** 2
    lognormal_c = 1 / (2 * lognormal.pdf(1)) ** 2
    exponential_mle_var = log2**2 * exponential.var()
    lognormal_mle_var = _compute_log_variance(lognormal)

    constants = [
        ("2.3", "Monte Carlo SE of a coverage", 0.002, coverage_se),
        ("4.1", "Variance of the sample mean", 1, sample_mean_var),
        ("4.1", "Variance of the Lognormal estimator", log2, mean_mle_var),
        ("4.1", "ARE against the Lognormal", 0.693, mean_mle_var / sample_mean_var),
        ("4.2", "c for the Exponential", 1 / log2**2, exponential_c),
        ("4.2", "c for the Lognormal", np.pi / 2, lognormal_c),
        ("4.2", "Variance of the Exponential estimator", 1 / log2**2, exponential_mle_var),
        ("4.2", "Variance of the Exponential's sample median", 1, exponential_c),
        ("4.2", "ARE against the Exponential", 0.480, exponential_mle_var / exponential_c),
        ("4.2", "Variance of the Lognormal estimator", 2 / np.pi, lognormal_mle_var),
        ("4.2", "ARE against the Lognormal", 0.637, lognormal_mle_var / lognormal_c),
    ]
    numbers = [
        _QuotedNumber(section, quantity, f"{published:.3f}", recomputed, se=0.0)
        for section, quantity, published, recomputed in constants
    ]
    return _compare_numbers(numbers)


def compare_hospital_charges() -> pd.DataFrame:
    """Compare the numbers in the paper's section 5, in dollars, with their recomputed values.

    The column `interval` replaces `section`. Only the coarsened interval for the mean is a function
    of the published summaries. The others need the raw charges, so their `se` is NaN and they
    cannot be checked.
    """
    sample = {"n": hospital.N, "Mean": hospital.MEAN, "Median": hospital.MEDIAN, "SD": hospital.SD}
    numbers = [
        _QuotedNumber("Sample", name, str(value), recomputed=np.nan, se=np.nan)
        for name, value in sample.items()
    ]
    sources = {
        "paper": hospital.PUBLISHED_INTERVALS.stack(),
        "recomputed": hospital.recompute_intervals().stack(),
    }
    rows = pd.DataFrame(sources).dropna().reset_index().to_numpy()
    for target, method, statistic, published, recomputed in rows:
        interval = hospital.METHOD_LABELS[method]
        quantity = f"{target.capitalize()}: {statistic}"
        se = 0 if (target, method) == ("mean", "coarsened") else np.nan
        numbers.append(_QuotedNumber(interval, quantity, f"{published:.1f}", recomputed, se))
    return _compare_numbers(numbers).rename(columns={"section": "interval"})
