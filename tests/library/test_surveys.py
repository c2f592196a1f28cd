"""Stratified sampling, with weights, clusters, groups and contrasts, against R's survey."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import coarsened as cb
from tests.helpers.errors import raises_data_error, raises_mentioning
from tests.helpers.paths import DATA_DIRECTORY

pytestmark = pytest.mark.filterwarnings("ignore::coarsened.PriorWarning")

# RAND's costs under a synthetic design: eight clusters in each site, and weights from the plan.
RAND = pd.read_csv(DATA_DIRECTORY / "rand_year1.csv").query("person % 7 == 0")
RAND = RAND.assign(w=1 + RAND["plan"] % 4, psu=RAND["person"] // 7 % 8, child=RAND["age"] < 18)
RAND = RAND.assign(id=10 * RAND["site"] + RAND["psu"])
DESIGNS = {
    "weights": {"weights": "w"},
    "clusters": {"weights": "w", "cluster": "id"},
    "strata": {"strata": "site"},
    "weighted strata": {"weights": "w", "strata": "site"},
    "all": {"weights": "w", "cluster": "psu", "strata": "site"},
}
# Standard errors from survey 4.5, for those designs in order. D is, for the last,
#   svydesign(~psu, strata = ~site, weights = ~w, nest = TRUE, data = RAND)
R_STANDARD_ERRORS = {
    # svymean(~meddol, D)
    "mean": [27.04923568, 25.10495545, 26.44138605, 27.06088493, 25.18540379],
    # sexes <- svyby(~meddol, ~sex, D, svymean, covmat = TRUE)
    "women": [53.08069215, 51.13980412, 49.33029679, 53.09702512, 51.37888435],
    # svycontrast(sexes, c(1, -1)) and svycontrast(sexes, quote(female / male))
    "difference": [55.39136411, 54.63110503, 53.38974157, 55.39710952, 54.69054555],
    "ratio": [0.6495547006, 0.644323543, 0.6478298071, 0.6491743699, 0.6347909048],
    # health <- svyby(~meddol, ~health, D, svymean, covmat = TRUE), where 12 people are "poor"
    "poor": [55.2077046, 56.26847098, 80.69561371, 55.33550161, 59.46338278],
    # svycontrast(health, quote(fair - poor))
    "fair less poor": [142.7286448, 135.9198697, 170.6120385, 142.6003228, 133.7306298],
    # svycontrast(svymean(~meddol + outpdol, D), c(1, -1))
    "paired": [26.28795752, 24.28469627, 25.846449, 26.31020639, 24.55428142],
    # svycontrast(svyby(~meddol, ~sex + child, D, svymean, covmat = TRUE), c(1, -1, -1, 1))
    "interaction": [90.7100247, 85.54775051, 88.02097723, 90.76599597, 85.94511321],
}
parametrize_design = pytest.mark.parametrize("design", DESIGNS)


def fit_mean(design, y="meddol", data=RAND, **extra_columns):
    """Return the mean of `data[y]` under `DESIGNS[design]`.

    `extra_columns` maps further arguments of `mean` to column names.
    """
    column_names = DESIGNS[design] | extra_columns
    columns = {argument: data[name] for argument, name in column_names.items()}
    return cb.mean(data[y], **columns)


def fit_contrast(contrast, design, a, b):
    """Return `contrast(a, b)`, paired if `design` has clusters, which all groups share."""
    return contrast(a, b, paired="cluster" in DESIGNS[design])


def get_r_standard_error(name, design):
    """Return R's standard error of the statistic `name` under `design`."""
    return R_STANDARD_ERRORS[name][list(DESIGNS).index(design)]


@parametrize_design
def test_mean_and_paired_difference_se_match_r(design):
    assert fit_mean(design).se == pytest.approx(get_r_standard_error("mean", design))
    means = fit_mean(design, ["meddol", "outpdol"])
    paired = cb.difference(means["meddol"], means["outpdol"], paired=True)
    assert paired.se == pytest.approx(get_r_standard_error("paired", design))


@parametrize_design
def test_group_and_contrast_se_match_r(design):
    sex, health, cells = (fit_mean(design, by=by) for by in ("sex", "health", ["sex", "child"]))
    differences = [
        fit_contrast(cb.difference, design, cells["female", child], cells["male", child])
        for child in (False, True)
    ]
    results = {
        "women": sex["female"],
        "difference": fit_contrast(cb.difference, design, sex["female"], sex["male"]),
        "ratio": fit_contrast(cb.ratio, design, sex["female"], sex["male"]),
        "poor": health["poor"],
        "fair less poor": fit_contrast(cb.difference, design, health["fair"], health["poor"]),
        "interaction": fit_contrast(cb.difference, design, *differences),
    }
    for name, posterior in results.items():
        relative_error = posterior.se / get_r_standard_error(name, design) - 1
        if "strata" in DESIGNS[design]:
            assert abs(relative_error) < 1e-8, name
        else:  # the factor K / (K − 1) counts the group's PSUs here, and all PSUs in R
            assert -1e-8 < relative_error < (0.05 if "poor" in name else 0.002), name


@pytest.mark.parametrize("design", ["clusters", "all"])
@pytest.mark.parametrize(("contrast", "name"), [(cb.difference, "difference"), (cb.ratio, "ratio")])
def test_contrast_matches_cluster_ids_across_calls(design, contrast, name):
    women, men = (fit_mean(design, data=data[::-1]) for _, data in RAND.groupby("sex"))
    sex = fit_mean(design, by="sex")
    separate = contrast(women, men, paired=True)
    assert separate.se == pytest.approx(get_r_standard_error(name, design))
    assert_allclose(
        separate.interval(), contrast(sex["female"], sex["male"], paired=True).interval()
    )
    assert "48 clusters shared" in repr(separate)


def test_mean_counts_cluster_with_only_missing_values():
    cost = RAND["meddol"].mask((RAND["psu"] == 0) | (RAND["age"] > 55))
    design = {key: RAND[name] for key, name in DESIGNS["all"].items()}
    # svymean(~cost, D, na.rm = TRUE)
    assert cb.mean(cost, nan_policy="omit", **design).se == pytest.approx(30.85810644)


def test_proportion_and_difference_se_match_r():
    sex = fit_mean("all", "visited", RAND.assign(visited=RAND["mdvis"] > 0), by="sex")
    # svyby(~as.numeric(mdvis > 0), ~sex, D, svymean, covmat = TRUE), and its svycontrast
    assert_allclose(sex.se, [0.02278887073, 0.02337006342])
    assert cb.difference(sex["female"], sex["male"], paired=True).se == pytest.approx(0.03507924336)


def test_mean_nests_clusters_in_strata():
    nested = fit_mean("all")
    assert "n = 825 in 48 clusters, stratified, weighted" in repr(nested)
    assert_allclose(nested.interval(), fit_mean("all", cluster="id").interval())


def test_mean_with_one_stratum_matches_unstratified():
    stratified = cb.mean(RAND["meddol"], strata=np.ones(len(RAND)))
    assert_allclose(stratified.interval(), cb.mean(RAND["meddol"]).interval())


def test_mean_raises_on_singleton_stratum():
    strata = np.where(RAND["id"] == 13, "island", "mainland")
    with raises_data_error("lonely_stratum", "strata", "'island'"):
        cb.mean(RAND["meddol"], strata=strata, cluster=RAND["id"])


def test_difference_raises_when_only_one_group_has_strata():
    with raises_mentioning(ValueError, "a", "b", "strata"):
        cb.difference(fit_mean("all"), fit_mean("clusters", "outpdol"))


# Ten strata of two PSUs, with tails so light that the influence values alone would give ν = 19.
STRATUM = np.arange(20) // 2
LIGHT_TAILED = STRATUM + np.tile([0, 1], 10)


def test_mean_df_is_at_most_psus_minus_strata():
    result = cb.mean(LIGHT_TAILED, strata=STRATUM)
    assert (result.se, result.df) == pytest.approx((np.sqrt(10) / 20, 10))
    means = cb.mean(
        pd.DataFrame({"a": 3 * LIGHT_TAILED[::-1], "b": LIGHT_TAILED % 7}), strata=STRATUM
    )
    assert cb.difference(means["a"], means["b"], paired=True).df == 10


def test_mean_df_counts_only_strata_containing_group():
    regions = cb.mean(LIGHT_TAILED, strata=STRATUM, by=STRATUM < 4)
    assert list(regions.df) == [6, 4]


def test_mean_df_counts_all_psus_of_strata_containing_group():
    # The group has rows in 18 of the 30 PSUs, and in all 15 strata. R's degf would give 18 − 15.
    row_index = np.arange(30)
    y = 1 + row_index % 4 // 2 + row_index / 90
    in_group = (row_index % 2 == 0) | (row_index < 6)
    groups = cb.mean(y, strata=row_index // 2, by=in_group)
    # Satterthwaite's formula, for 3 strata with two of the group's rows and 12 with one.
    assert groups[True].df == pytest.approx((3 * 2 + 12) ** 2 / (3 * 2**2 + 12))


def test_mean_df_is_limited_by_small_stratum_with_half_the_weight():
    y = np.tile([1.0, 2, 3], 34)[:100]
    is_small = np.arange(100) < 3
    mean = cb.mean(y + 0.01 * np.arange(100), strata=is_small, weights=np.where(is_small, 97, 3))
    assert mean.df <= (1 / 3 + 1 / 97) ** 2 / (1 / 3**2 / 2 + 1 / 97**2 / 96) + 1e-9


def test_difference_df_is_shared_by_groups_in_same_strata():
    groups = cb.mean(LIGHT_TAILED, by=np.arange(20) % 2, strata=STRATUM)
    assert list(groups.df) == [9, 9]
    assert cb.difference(groups[1], groups[0]).df == 10
