"""The logistic model's equation, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from by_hand import borrowers
from paper import outside
from project import loans, quick_study


def equation(table, method="logistic", target="defaulted", **keys):
    return quick_study(table, [method], target, **keys).tables["coefficients"]


def assert_as_statsmodels(found, table, y):
    design = {}
    for name, term in found[["attribute", "term"]].values[1:]:
        if term.startswith("for each"):
            design[name, term] = table[name].fillna(table[name].mean())
        elif not term.endswith("(reference)"):
            design[name, term] = 1.0 * (table[name].astype(object) == term)
    fit = sm.Logit(y, sm.add_constant(np.column_stack(list(design.values())))).fit(disp=False)
    own = found.set_index(["attribute", "term"]).loc[list(design)]
    assert found.coefficient[0] == pytest.approx(fit.params.iloc[0], abs=1e-3)
    assert own.coefficient.tolist() == pytest.approx(fit.params[1:].tolist(), rel=1e-2, abs=1e-9)
    expected = np.exp(np.column_stack([fit.params, fit.conf_int()]))[1:]
    assert own[["odds_ratio", "low", "high"]].to_numpy() == pytest.approx(expected, rel=1e-3)


def test_odds_ratios_and_intervals_match_on_a_field_task():
    credit = pd.read_parquet(outside("field/credit.parquet"))
    found = equation(credit, target="y")
    assert "owner (reference)" in set(found.term)
    assert_as_statsmodels(found, credit, credit.y)


def test_a_percentage_goes_by_the_point():
    table = borrowers().drop(columns="opened")
    found = equation(table)
    assert found.set_index("attribute").term["rate"] == "for each percentage point"
    assert_as_statsmodels(
        found, table.assign(rate=table.rate.str[:-1].astype(float)), table.defaulted
    )


@pytest.mark.parametrize(
    ("method", "keys"),
    [
        ({"method": "logistic", "l2": 1}, {}),
        ("logistic-balanced", {}),
        ({"method": "logistic-minibatch", "epochs": 5}, {}),
        ("logistic", {"group": "k"}),
        ("logistic", {"weight": "k"}),
    ],
)
def test_there_are_no_intervals_where_they_would_not_hold(method, keys):
    found = equation(loans().assign(k=1 + np.arange(120) % 30), method, **keys)
    assert found.odds_ratio[1:].notna().all()
    assert found.low.isna().all()


def test_a_separating_category_and_copies_have_none_while_the_rest_do():
    table = loans(rows=400).assign(twice=lambda t: 2 * t.age)
    table.loc[[1, 2, 3], "site"] = "moon"
    found = equation(table).set_index(["attribute", "term"]).low
    assert found[["age", "twice"]].isna().all()
    assert np.isnan(found["site", "moon"])
    assert found["size", "for each unit"] > 1
