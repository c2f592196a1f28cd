"""The template cost-effectiveness.ipynb."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import coarsened as cb
import coarsened_book as book
from tests.helpers.templates import make_trial


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cost", "effect", "phrase"),
    [
        (500, 0.1, "So “1” cost an extra €5,000 per unit of “qaly” gained."),
        (-500, -0.1, "So “0” cost an extra €5,000 per unit of “qaly” gained."),
        (-500, 0.1, "“1” dominated"),
        (500, -0.1, "“0” dominated"),
    ],
)
def test_net_benefit_matches_welch(runner, cost, effect, phrase):
    costs = np.linspace(3000, 900, 15)
    effects = np.linspace(0.2, 0.8, 15)
    data = {"cost": [*costs + cost, *costs], "qaly": [*effects + effect, *effects]}
    output = runner.run_cost_effectiveness(data | {"arm": np.repeat([1, 0], 15)})
    control = 20_000 * effects - costs
    increment = 20_000 * effect - cost
    welch = stats.ttest_ind(control + increment, control, alternative="less")
    assert phrase in output.text
    assert f"cost-effective was {welch.pvalue:.2f}," in output.text
    assert output.rows["20,000"][0] == book.number(increment, ",.0f")
    net = stats.norm(increment, np.sqrt(2) * stats.sem(control))
    expected_evpi = net.expect(lambda x: x, lb=0, ub=increment + 9 * net.std()) - max(increment, 0)
    assert output.variables["curve"].loc[20_000, "EVPI"] == pytest.approx(expected_evpi)


@pytest.mark.slow
def test_net_benefit_matches_adjusted_and_unadjusted_ols(runner):
    data = make_trial().eval("net = 20000 * qaly - cost")
    output = runner.run_cost_effectiveness(data, COVARIATES=["start"])
    for row, model in ("Incremental", "arm * center(start)"), ("Unadjusted incremental", "arm"):
        expected = smf.ols(f"net ~ {model}", data).fit().params["arm"]
        cell = output.rows[f"{row} net benefit"][1]
        assert cell.replace("€", "") == book.number(expected, ",.0f")
    start = data.query("arm == 1")["start"]
    assert output.rows["start"][0] == f"{start.mean():.3f} ({start.std():.3f})"


@pytest.mark.slow
def test_cost_effectiveness_plane_has_sample_correlation(runner):
    data = make_trial()
    pooled_covariance = sum(
        arm[["cost", "qaly"]].cov().to_numpy() for _, arm in data.groupby("arm")
    )
    expected = pooled_covariance[0, 1] / np.sqrt(pooled_covariance[0, 0] * pooled_covariance[1, 1])
    output = runner.run_cost_effectiveness(data)
    correlation = np.corrcoef(output.variables["ellipse_x"], output.variables["ellipse_y"])[0, 1]
    assert correlation == pytest.approx(expected, abs=0.01)


@pytest.mark.slow
def test_pool_imputations_matches_rubins_rules(runner):
    full = make_trial()
    rng = np.random.default_rng(4)
    is_missing = full.index % 3 == 0
    imputations = [
        full.assign(qaly=full.qaly.mask(is_missing, rng.normal(0.5, 0.2, 80))) for _ in range(4)
    ]
    original = full.assign(qaly=full.qaly.mask(is_missing))
    stacked = pd.concat([original, *imputations], keys=range(5), names=["imp"]).reset_index("imp")
    output = runner.run_cost_effectiveness(stacked, IMPUTATION="imp")

    arms = [
        [20_000 * arm.qaly - arm.cost for _, arm in rows.groupby("arm")] for rows in imputations
    ]
    differences = [cb.difference(cb.mean(new), cb.mean(old)) for old, new in arms]
    within_variance = np.mean([stats.sem(new) ** 2 + stats.sem(old) ** 2 for old, new in arms])
    between_variance = np.var([new.mean() - old.mean() for old, new in arms], ddof=1)
    r = (1 + 1 / 4) * between_variance / within_variance
    complete_df = np.mean([difference.df for difference in differences])
    large_sample_df = 3 * (1 + 1 / r) ** 2
    observed_df = (complete_df + 1) / (complete_df + 3) * complete_df / (1 + r)
    assert output.variables["benefit"].se ** 2 == pytest.approx(within_variance * (1 + r))
    expected_df = 1 / (1 / large_sample_df + 1 / observed_df)
    assert output.variables["benefit"].df == pytest.approx(expected_df)
    assert "We analysed 80 patients." in output.text
    assert "We pooled 4 imputations" in output.text

    only_imputed_rows = stacked[(stacked.imp == 0) | (stacked.index % 3 == 0)]
    with pytest.raises(ValueError, match="each with every patient"):
        runner.run_cost_effectiveness(only_imputed_rows, IMPUTATION="imp")


@pytest.mark.slow
def test_cost_effectiveness_adverse_effect_with_free_comparator(runner):
    data = {"cost": [*range(100, 1100, 100), *[0] * 10], "arm": np.repeat([1, 0], 10)}
    deaths = ["yes"] * 2 + ["no"] * 8 + ["yes", "no"] * 5
    output = runner.run_cost_effectiveness(data | {"qaly": deaths}, MORE_IS_BETTER=False)
    assert "So “1” cost an extra €1,833 per unit of “qaly” avoided." in output.text
    assert "net benefit was €5,450" in output.text


@pytest.mark.slow
def test_evpi_below_one_has_two_decimals(runner):
    data = make_trial()
    benefit = runner.run_cost_effectiveness(data).variables["benefit"]
    data["cost"] -= data.arm * (4 * benefit.se - benefit.estimate)
    expected_evpi = benefit.se * stats.norm(-4).expect(lb=0)
    assert 0.005 < expected_evpi < 0.015
    assert "the EVPI was €0.01 per patient" in runner.run_cost_effectiveness(data).text


@pytest.mark.slow
def test_net_benefit_compares_within_shared_clusters(runner):
    data = make_trial().assign(site=[*range(40)] * 2)
    output = runner.run_cost_effectiveness(data, CLUSTER="site", READING={"shared_clusters": True})
    net = (20_000 * data.qaly - data.cost).to_numpy()
    assert output.variables["benefit"].se == pytest.approx(stats.sem(net[:40] - net[40:]))


@pytest.mark.slow
def test_net_benefit_allows_constant_costs(runner):
    output = runner.run_cost_effectiveness(make_trial().eval("cost = 100 + 400 * arm"))
    assert "net benefit was €" in output.text
    assert "no interval for the incremental cost, because" in output.text
    assert "Against “0”, the incremental effect of “1” on “qaly” was" in output.text


@pytest.mark.slow
def test_evpi_is_stated_as_bound_if_negligible(runner):
    output = runner.run_cost_effectiveness(make_trial().eval("qaly = qaly + arm"))
    assert "the EVPI was under €0.01 per patient" in output.text


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_cost_effectiveness_zero_threshold_gives_one_row(runner):
    output = runner.run_cost_effectiveness(make_trial(), THRESHOLD=0)
    assert list(output.variables["table_rows"]["Willingness to pay"]) == [0]
    with pytest.raises(ValueError, match="THRESHOLD must be zero or positive; got -1"):
        runner.run_cost_effectiveness(make_trial(), THRESHOLD=-1)
