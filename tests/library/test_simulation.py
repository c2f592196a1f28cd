"""What `simulate`, `replicate` and `summarise` measure, in one process."""

import time
from functools import partial

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import coarsened as cb
from coarsened import rivals
from coarsened.simulation import replicate, resample, simulate, summarise
from tests.helpers.errors import raises_mentioning
from tests.helpers.simulation_study import DRAW, METHODS, run_study


def test_simulate_scenario_is_independent_of_other_scenarios():
    single_scenario = run_study(methods={"bootstrap-t": rivals.bootstrap_t_interval}, n=30)
    assert_frame_equal(single_scenario, run_study().tail(1).reset_index(drop=True))


def test_replicate_draws_different_data_in_each_block():
    runs = replicate(lambda rng, n, reps: {"u": rng.random(reps)}, n=[5, 6], reps=3500, rng=0)
    assert runs["u"].nunique() == 7000


def test_summarise_matches_closed_form():
    result = summarise(1, [0, 2, -3, 1, np.nan], [2, 3, 0, 7, np.nan])
    assert result == pytest.approx(
        {
            "coverage": 0.5,
            "coverage_se": 0.25,
            "too_low": 0.25,
            "too_high": 0.25,
            "width": 3,
            "width_se": stats.sem([2, 1, 3, 6]),
            "median_width": 2.5,
            "failed": 0.2,
        }
    )


def test_simulate_gives_nominal_coverage_for_exact_method():
    def draw_samples(rng, n, reps):
        return 0, rng.normal(size=(n, reps))

    result = simulate(
        draw_samples, {"t": rivals.t_interval}, n=5, confidence_level=0.8, rng=0
    ).iloc[0]
    assert abs(result.coverage - 0.8) < 4 * result.coverage_se


def test_simulate_counts_data_errors_as_failures():
    result = simulate(resample([0, 0, 0, 1]), {"mean": cb.mean}, n=5, rng=0).iloc[0]
    assert result.failed == pytest.approx(0.75**5 + 0.25**5, abs=0.017)


def test_simulate_shows_progress_only_on_request(capsys):
    simulate(DRAW, {"mean": cb.mean}, n=10, reps=10, progress=True)
    assert "block" in capsys.readouterr().err
    replicate(lambda rng, n, reps: {"x": time.sleep(1.1) or 0}, n=1, reps=2000)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("overrides", "terms"),
    [
        ({"workers": 0}, ["workers", "0"]),
        ({"reps": 20.5}, ["reps", "20.5"]),
        ({"reps": 10**12}, ["reps", "100,000,000"]),
        ({"n": 20, "draw": lambda rng, n, reps: (1, rng.random((reps, n)))}, ["draw"]),
        ({"n": [10, 10]}, ["n", "[10, 10]"]),
        ({"draw": lambda rng, n, reps: (1, rng.random((reps, n)))}, ["draw"]),
        ({"methods": {"point": lambda y: y.mean(0)}}, ["Posterior", "(low, high)"]),
        ({"methods": {"sorts": lambda y: y.sort(0)}}, ["read-only"]),
    ],
)
def test_simulate_raises_on_invalid_arguments(overrides, terms):
    with raises_mentioning(ValueError, *terms):
        simulate(**({"draw": DRAW, "methods": METHODS, "n": 10, "reps": 20} | overrides))


def test_simulate_keeps_confidence_level_bound_to_method():
    methods = {
        "bound": partial(rivals.t_interval, confidence_level=0.5),
        "unbound": rivals.t_interval,
    }
    default_widths = simulate(DRAW, methods, n=30, reps=1e3, rng=0)["width"]
    widths_at_half = simulate(DRAW, methods, n=30, reps=1000, rng=0, confidence_level=0.5)["width"]
    assert default_widths[0] == widths_at_half[1] < default_widths[1]


def test_simulate_propagates_data_error_with_empty_mask():
    def raise_data_error(y):
        raise cb.DataError("no column", np.zeros(y.shape[1], dtype=bool))

    with pytest.raises(cb.DataError, match="no column"):
        simulate(DRAW, {"method": raise_data_error}, n=10, reps=20)


def test_simulate_counts_integration_errors_as_failures():
    def draw_samples(rng, n, reps):
        return 0, rng.normal(size=(n, reps)) + 1e9 * (np.arange(reps) == 7)

    def fit_mean(y):
        return cb.from_estimate(y.mean(0), se=1, prior=stats.norm())

    result = simulate(draw_samples, {"": fit_mean}, n=5, reps=50)
    assert result["failed"].item() == pytest.approx(1 / 50)


def test_replicate_raises_on_column_named_n():
    with raises_mentioning(ValueError, "experiment", "'n'"):
        replicate(lambda rng, n, reps: {"n": np.zeros(reps)}, n=5, reps=2)
