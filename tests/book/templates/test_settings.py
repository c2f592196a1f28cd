"""Errors in a template's settings, and the corrections that they suggest."""

import ast
import re
import textwrap

import numpy as np
import pandas as pd
import pytest

import coarsened as cb
from tests.helpers.templates import STAYS, parse_suggested_options, read_cells


@pytest.mark.parametrize("categories", [["F", "M"], ["north", "south"], ["<65", "65+"]])
def test_read_columns_suggests_factors_for_text_covariate(runner, categories):
    extra_columns = {"age": np.arange(24) % 7, "kind": categories * 12}
    with pytest.raises(ValueError, match=r"^'kind' has text.*from COVARIATES to FACTORS") as error:
        runner.run_two_groups(STAYS, STAYS, extra_columns=extra_columns, COVARIATES=["age", "kind"])
    assert "labels" not in str(error.value)
    assert not parse_suggested_options(error)  # `missing` would erase a whole category


@pytest.mark.parametrize("setting", ["OUTCOME", "ARM", "CLUSTER"])
def test_read_columns_names_only_absent_column(runner, setting):
    settings = {"CLUSTER": "id", setting: "absent"}
    with pytest.raises(ValueError, match=r"lacks \[?'absent'\]?, and"):
        runner.run_two_groups(STAYS, STAYS, extra_columns={"id": range(24)}, **settings)


@pytest.mark.parametrize(
    ("setting", "value", "correction"),
    [("CLUSTER", "person", None), ("COVARIATES", ["age", "person"], ["age"])],
)
def test_read_columns_names_setting_of_absent_column(runner, setting, value, correction):
    extra_columns = {"age": np.arange(24) % 7}
    with pytest.raises(ValueError, match=f"^{setting} names “person”") as error:
        runner.run_two_groups(STAYS, STAYS, extra_columns=extra_columns, **{setting: value})
    assert str(error.value).endswith(f"\n    {setting} = {correction}")


@pytest.mark.parametrize("setting", [{"OUTCOME": "cost"}, {"COVARIATES": ["cost"]}])
def test_read_columns_names_censored_cell(runner, setting):
    extra_columns = {"cost": [*(STAYS * 5)[:59], "<5"]}
    with pytest.raises(ValueError, match="Row 61 has '<5'") as error:
        runner.run_two_groups(STAYS * 2, STAYS * 3, extra_columns=extra_columns, **setting)
    assert not re.search("codes for no and yes|FACTORS", str(error.value))


@pytest.mark.slow
@pytest.mark.parametrize("file_name", ["data.csv", "data.xlsx"])
def test_read_columns_suggests_working_recode(runner, file_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = {"id": range(21), "died": ["0_no"] * 15 + [None] + ["1_yes"] * 5}
    with pytest.raises(ValueError, match="codes for no and yes") as error:
        runner.run_one_group(data, file_name=file_name, COLUMN="died")
    lines = textwrap.dedent(str(error.value).partition("cell:\n")[2])
    lines = lines.replace("code for no", "0_no").replace("code for yes", "1_yes")
    if file_name.endswith("xlsx"):
        lines = re.sub("(?s)table = pd.read_csv.*workbook: ", "", lines)
    output = runner.run_one_group(data, file_name=file_name, COLUMN="died", extra_code=lines)
    assert "We analysed 20 of 21 observations" in output.text
    assert "The proportion of “died” was 0.250 (" in output.text


@pytest.mark.slow
def test_read_columns_suggests_working_options(runner):
    costs = np.random.default_rng(1).integers(200, 3000, 12)
    data = {"id": range(13), "y": [*costs, costs.sum()]}
    with pytest.raises(ValueError, match="settings cell") as error:
        runner.run_one_group(data, COLUMN="y", READING={"decimal": "."})
    assert all(options["decimal"] == "." for options in parse_suggested_options(error))
    outputs = [
        runner.run_one_group(data, COLUMN="y", READING=options)
        for options in parse_suggested_options(error)
    ]
    assert sorted(output.variables["posterior"].n for output in outputs) == [12, 13]


@pytest.mark.slow
def test_normalize_label_case_requires_ignore_case(runner):
    extra_columns = {"arm": ["new"] * 8 + ["New"] * 4 + ["old"] * 12}
    with pytest.raises(ValueError, match="“new” and “New”") as error:
        runner.run_two_groups(STAYS, STAYS, extra_columns=extra_columns)
    merged, distinct = (
        runner.run_two_groups(STAYS, STAYS, extra_columns=extra_columns, READING=options)
        for options in parse_suggested_options(error)
    )
    assert (merged.rows["new"][0], distinct.rows["new"][0]) == ("12", "8")
    assert "excluded 4 rows labelled “New”" in distinct.text


@pytest.mark.slow
@pytest.mark.parametrize("last_id", [8, 6])
def test_load_dataset_requires_shared_clusters(runner, last_id):
    data = pd.DataFrame({"g": np.arange(72) // 24, "id": np.arange(72) % 8 + 1})
    data["y"] = np.random.default_rng(1).gamma(2, size=72)
    data = data.query("g < 2 or id <= @last_id")
    with pytest.raises(ValueError, match="restart") as error:
        runner.run_many_groups(data, CLUSTER="id")
    shared, separate = (
        runner.run_many_groups(data, CLUSTER="id", READING=options)
        for options in parse_suggested_options(error)
    )
    assert "The 8 clusters" in shared.text
    assert f"The {16 + last_id} clusters" in separate.text
    expected = cb.mean(data.y, cluster=10 * data.g + data.id)
    assert separate.variables["overall"].se == pytest.approx(expected.se)
    stratified = runner.run_many_groups(data, CLUSTER="id", STRATA="g")
    assert f"The {16 + last_id} clusters" in stratified.text


@pytest.mark.parametrize(
    "template", ["your-data", "two-groups", "many-groups", "cost-effectiveness"]
)
def test_settings_cell_has_valid_windows_path(template):
    source = "\n".join(cell.source for cell in read_cells(template))
    example = re.search(r"FILE = .* such as (.*)", source)[1]
    assert ast.literal_eval(example.replace("data", "Users")).startswith("C:\\Users\\")
