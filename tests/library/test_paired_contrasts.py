"""`difference` and `ratio` of groups that share rows or clusters."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import coarsened as cb
from coarsened.simulation import resample, simulate
from tests.helpers.errors import raises_data_error
from tests.helpers.memory import trace_memory
from tests.helpers.reference import compute_mean_parameters, measure_one_sided_se_slopes

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")

parametrize_contrast = pytest.mark.parametrize("contrast", [cb.difference, cb.ratio])

RNG = np.random.default_rng(0)
BEFORE = RNG.gamma(9, 10, 60)
PAIRS = pd.DataFrame({"before": BEFORE, "after": BEFORE + RNG.normal(2, 1.5, 60)})
CHANGE = PAIRS["after"] - PAIRS["before"]
DESIGN_COLUMNS = pd.DataFrame(
    {
        "weights": RNG.uniform(1, 4, 300),
        "cluster": RNG.integers(20, size=300),
        "strata": RNG.integers(3, size=300),
        "adjust": RNG.normal(size=300),
        "by": RNG.choice(list("abcd"), 300),
    }
)
COST = RNG.gamma(2, 1 + DESIGN_COLUMNS["cluster"] % 5) * np.exp(DESIGN_COLUMNS["adjust"] / 3)
parametrize_design = pytest.mark.parametrize(
    "design", ["cluster", "strata", "adjust", "weights cluster strata adjust"]
)


def fit_paired(table, contrast=cb.difference, **options):
    """Return the paired `contrast` of the columns "after" and "before" of `table`."""
    means = cb.mean(table, **options)
    return contrast(means["after"], means["before"], paired=True)


def fit_groups(design, y=COST):
    """Return four groups' means of `y`. `design` names the DESIGN_COLUMNS to pass to `mean`."""
    return cb.mean(y, **DESIGN_COLUMNS[["by", *design.split()]])


def test_difference_pairs_columns_by_row():
    effect = fit_paired(PAIRS)
    assert_allclose([effect.estimate, effect.se, effect.df], compute_mean_parameters(CHANGE)[:3])
    assert_allclose(effect.interval(), cb.mean(CHANGE).interval(), atol=0.2 * effect.se)
    assert "paired on 60 rows" in repr(effect)


def test_ratio_paired_se_matches_delta_method():
    ratio = fit_paired(PAIRS, cb.ratio)
    normalized = PAIRS / PAIRS.mean()
    expected = stats.sem(normalized["after"] - normalized["before"])
    assert ratio.se / ratio.estimate == pytest.approx(expected)


def test_difference_paired_slope_follows_skewness_of_change():
    change = stats.lognorm.ppf(np.arange(0.5, 60) / 60, 1.2)
    skewness = stats.skew(change, bias=False) / np.sqrt(60)
    effect = fit_paired(PAIRS.assign(after=BEFORE + change))
    assert_allclose(measure_one_sided_se_slopes(effect), [0, skewness / 6], atol=1e-6)


def test_difference_paired_has_constant_se_at_power_0():
    skewed = PAIRS.assign(after=BEFORE + np.exp(CHANGE))
    assert fit_paired(skewed).method.kind == "rising"
    assert fit_paired(skewed, power=0).method.kind == "constant"


def test_difference_of_paired_differences_follows_smaller_arm():
    skewed = PAIRS.assign(after=BEFORE + np.tile([1, 1, 1, 1, 9], 12))
    assert cb.difference(fit_paired(skewed[:10]), fit_paired(skewed[10:])).method.kind == "rising"


def test_difference_treats_arrays_and_separate_calls_as_independent():
    columns = cb.mean(PAIRS.to_numpy())
    independent_se = np.hypot(*PAIRS.sem())
    assert cb.difference(columns[1], columns[0]).se == pytest.approx(independent_se)
    first = cb.mean(PAIRS)
    second = cb.mean(PAIRS)
    assert cb.difference(first["after"], second["before"]).se == pytest.approx(independent_se)


@parametrize_contrast
def test_contrast_requires_paired_for_shared_rows(contrast):
    means = cb.mean(PAIRS)
    with raises_data_error("shared_units", "paired", "paired=True", "rows"):
        contrast(means["after"], means["before"])


@parametrize_contrast
@pytest.mark.parametrize("table", [PAIRS, PAIRS > 90], ids=["continuous", "binary"])
def test_contrast_paired_is_invariant_to_row_order(contrast, table):
    ordered = pd.DataFrame(np.sort(table, axis=0), columns=PAIRS.columns)
    shuffled = ordered.sample(frac=1, random_state=0)
    assert_allclose(
        fit_paired(ordered, contrast).interval(), fit_paired(shuffled, contrast).interval()
    )


@parametrize_contrast
def test_contrast_paired_raises_without_shared_units(contrast):
    columns = cb.mean(PAIRS.to_numpy())
    for groups in (columns[0], columns[1]), (cb.mean(PAIRS)["after"], cb.mean(PAIRS)["before"]):
        with raises_data_error("nothing_shared", "paired", "DataFrame"):
            contrast(*groups, paired=True)


def test_difference_requires_paired_for_shared_cluster_ids():
    ids = np.r_[1, 2, 3, 4, 5, 2, 3, 4, 5, 6].repeat(6)
    arm = np.arange(60) // 30
    one_call = cb.mean(BEFORE, by=arm, cluster=ids)
    two_calls = [cb.mean(BEFORE[arm == x], cluster=ids[arm == x]) for x in (0, 1)]
    for groups in (one_call[0], one_call[1]), two_calls:
        with raises_data_error("shared_units", "paired", "paired=True", "ids"):
            cb.difference(*groups)


def test_simulate_propagates_undeclared_pairing_error():
    def fit_undeclared_pairs(y):
        return cb.difference(cb.mean(y, cluster=range(9)), cb.mean(y**2, cluster=range(9)))

    with raises_data_error("shared_units", "paired"):
        simulate(resample(BEFORE), {"undeclared": fit_undeclared_pairs}, n=9, reps=5)


def test_difference_raises_on_incomplete_pairs():
    table = pd.DataFrame({"before": [50, 62, 45, 70, 58, 80], "after": [48, 59, 44, 68, 55, None]})
    means = cb.mean(table, nan_policy="omit")
    for declared, cause in (False, "shared_units"), (True, "incomplete_pairs"):
        with raises_data_error(cause, "paired", "dropna()"):
            cb.difference(means["after"], means["before"], paired=declared)
    assert fit_paired(table.dropna()).estimate == pytest.approx(-2.2)
    assert fit_paired(table.dropna()).interval().high < 0


def test_difference_paired_with_constant_baseline_keeps_se():
    means = cb.mean(
        np.r_[BEFORE, np.zeros(60)], by=np.arange(120) // 60, cluster=np.arange(120) % 60
    )
    assert cb.difference(means[0], means[1], paired=True).se == pytest.approx(stats.sem(BEFORE))


def test_difference_nested_keeps_se_and_df_of_external_estimate():
    means = cb.mean(PAIRS)
    excess = cb.difference(means["after"], cb.from_estimate(2, se=30, df=3))
    effect = cb.difference(excess, means["before"], paired=True)
    assert effect.se == pytest.approx(np.hypot(30, stats.sem(CHANGE)))
    assert effect.df < 3.1


def test_difference_includes_clusters_with_one_value():
    incomplete = PAIRS.assign(after=PAIRS["after"].mask(PAIRS.index < 15))
    n = incomplete.count()
    influence = ((incomplete - incomplete.mean()) / np.sqrt(n * (n - 1))).fillna(0)
    effect = fit_paired(incomplete, nan_policy="omit", cluster=incomplete.index)
    assert effect.se == pytest.approx(np.linalg.norm(influence["after"] - influence["before"]))
    assert "45 clusters shared; 15 missing omitted" in repr(effect)


def test_difference_raises_on_constant_change():
    with raises_data_error("constant", "a"):
        fit_paired(PAIRS.assign(after=BEFORE + 1))


@pytest.mark.parametrize("layout", ["long table", "two tables", "four calls"])
def test_difference_in_differences_matches_change_scores(layout):
    treated = PAIRS.index < 25
    if layout == "long table":
        long_table = PAIRS.assign(treated=treated).reset_index().melt(["index", "treated"])
        cells = cb.mean(
            long_table["value"], by=long_table[["treated", "variable"]], cluster=long_table["index"]
        )
        differences = [
            cb.difference(cells[True, period], cells[False, period])
            for period in ("after", "before")
        ]
    elif layout == "two tables":
        differences = [fit_paired(PAIRS[treated]), fit_paired(PAIRS[~treated])]
    else:
        arms = PAIRS[treated], PAIRS[~treated]
        differences = [
            cb.difference(*(cb.mean(arm[period], cluster=arm.index) for arm in arms))
            for period in ("after", "before")
        ]
    effect = cb.difference(*differences, paired=layout != "two tables")
    expected = cb.difference(cb.mean(CHANGE[treated]), cb.mean(CHANGE[~treated]))
    assert (effect.estimate, effect.se) == pytest.approx((expected.estimate, expected.se))
    assert_allclose(effect.interval(), expected.interval(), atol=0.3 * expected.se)


@parametrize_design
def test_contrast_with_shared_design_is_antisymmetric(design):
    arms = fit_groups(design)
    negated = fit_groups(design, -COST)
    a = arms[["a", "b", "c"]]
    b = arms["d"]
    difference = partial(cb.difference, paired="cluster" in design)
    ratio = partial(cb.ratio, paired="cluster" in design)
    limits = np.array(difference(a, b).interval())
    assert_allclose(difference(b, a).interval(), -limits[::-1])
    assert_allclose(difference(negated[["a", "b", "c"]], negated["d"]).interval(), -limits[::-1])
    assert_allclose(ratio(b, a).interval(), 1 / np.flip(ratio(a, b).interval(), 0))


@parametrize_contrast
@parametrize_design
@pytest.mark.parametrize("y", [COST, COST > 5], ids=["cost", "binary"])
def test_contrast_batch_matches_scalar_calls_after_pickling(contrast, design, y):
    arms = fit_groups(design, y)
    contrast = partial(contrast, paired="cluster" in design)
    control = pickle.loads(pickle.dumps(arms["d"]))
    expected = [contrast(arms[name], control).interval() for name in "abc"]
    assert_allclose(np.transpose(contrast(arms[["a", "b", "c"]], arms["d"]).interval()), expected)


@pytest.mark.parametrize("options", [{}, {"weights": np.linspace(1, 2, 20_000)}, {"power": 2}])
def test_posterior_of_arrays_stores_no_row_level_data(options):
    y = np.random.default_rng(0).gamma(2, size=(20_000, 2))
    by = np.arange(20_000) % 2
    columns = cb.mean(y, **options)
    arms = cb.mean(pd.Series(y[:, 0]), by=by, **options)
    for posterior in columns, arms, cb.difference(arms[0], arms[1]), cb.ratio(columns, arms[0]):
        assert len(pickle.dumps(posterior)) < 10_000  # under one byte per row


@pytest.mark.slow
def test_difference_memory_is_linear_in_influence_values(rng):
    by = np.r_[np.zeros(24_000, dtype=int), np.arange(1, 4001).repeat(8)]
    cluster = np.r_[np.arange(24_000) % 500, np.arange(32_000) % 500]
    y = rng.gamma(2, size=by.size)
    with trace_memory() as memory:
        arms = cb.mean(y, by=by, cluster=cluster)
        table = cb.difference(arms[list(range(1, 4001))], arms[0], paired=True).to_frame()
    assert table["se"][4000] == pytest.approx(cb.difference(arms[4000], arms[0], paired=True).se)
    assert memory.peak_bytes < 40 * (4000 * 500)  # 40 bytes per difference and cluster


@pytest.mark.parametrize(
    ("first_dtype", "second_dtype"), [(int, str), (float, str), (int, float), (int, "category")]
)
def test_difference_matches_cluster_ids_across_dtypes(first_dtype, second_dtype):
    before, change = np.random.default_rng(0).normal([[50], [1]], [[20], [1]], (2, 30))
    ids = pd.Series(range(30))
    id_columns = [ids.astype(first_dtype), ids.astype(str).astype(second_dtype)]
    for first, second in id_columns, [pd.DataFrame({"id": x, "site": "a"}) for x in id_columns]:
        after = cb.mean(before + change, cluster=first)
        effect = cb.difference(after, cb.mean(before, cluster=second), paired=True)
        assert effect.se == pytest.approx(stats.sem(change))


@pytest.mark.parametrize("seed", range(6))
def test_difference_of_three_pairs_has_two_df(seed):
    assert fit_paired(PAIRS.sample(3, random_state=seed), c="plugin").df == pytest.approx(2)


def test_ratio_paired_mixed_batch_matches_scalar_calls():
    y = np.array([3.0, 1, 2, 9, 4, 6])
    means = cb.mean(pd.DataFrame({"y": y, "z": y + 1, "u": y > 3, "v": y > 2}))
    expected = [cb.ratio(means[a], means[b], paired=True).interval() for a, b in ("zy", "vu")]
    numerators = cb.mean(pd.DataFrame({"cost": y + 1, "event": y > 2}), cluster=range(6))
    denominators = cb.mean(pd.DataFrame({"cost": y, "event": y > 3}), cluster=range(6))
    batch = cb.ratio(numerators, denominators, paired=True)
    assert_allclose(np.transpose(batch.interval()), expected)
