"""A points card adds up by hand, and is what the model computes."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from by_hand import borrowers, holds, totals
from hypothesis import given, settings
from hypothesis import strategies as st
from project import quick_study, tables_of, write_config
from scipy.stats import binomtest

from cawnb import ScorecardClassifier, load_model, save_model
from cawnb.learners.scorecard.search import round_cuts

CARD = "cawnb-scorecard"


@pytest.fixture(scope="module")
def study():
    return quick_study(borrowers(), ["logistic", CARD], numeric="opened")


def test_the_file_adds_up_by_hand_to_the_models_totals_and_decisions(study, tmp_path):
    borrowers().to_csv(tmp_path / "t.csv", index=False)
    entry = {"t": {"path": "t.csv", "target": "defaulted", "numeric": "opened"}}
    card = pd.read_csv(tables_of(write_config(tmp_path, entry, methods=[CARD])) / "scorecard.csv")
    model, new = study.models[CARD], borrowers(1)
    new.loc[:20, "purpose"], new.loc[10:30, "age"], new.loc[40:50, "age"] = "moon", np.nan, 70
    by_hand = totals(new, card)
    assert by_hand.tolist() == model.predict_points(new).tolist()
    assert (by_hand >= model.threshold_points_).tolist() == (model.predict(new) == 1).tolist()
    assert len(np.unique(model.predict_proba(new)[:, 1])) == len(np.unique(by_hand))
    shares = [holds(borrowers(), *line).mean() for line in card[["attribute", "condition"]].values]
    assert card.share.tolist() == pytest.approx(shares)


def test_conditions_are_few_round_and_as_a_person_writes_them(study):
    card = study.tables["scorecard"]
    assert len(card) <= 10
    assert {"purpose is boat or car", "income is missing", "age > 70"} <= set(card.condition)
    assert card.condition.str.fullmatch(r"rate [>≤] \d+(\.5)?%").any()
    assert card.condition.str.fullmatch(r"opened > 202\d-\d\d-\d\d").any()
    assert card.set_index("condition").points["income is missing"] > 0
    for name, lines in card.groupby("attribute"):
        assert np.ptp(lines.index) == len(lines) - 1
        assert sum(holds(borrowers(), name, own) for own in lines.condition).max() == 1


@given(st.integers(0, 99), st.sampled_from([1e-9, 1.0, 37.0, 1e12]), st.sampled_from([0, -5, 1000]))
@settings(max_examples=30, derandomize=True, deadline=None)
def test_cuts_are_round_at_any_scale_and_each_parts_the_rows_anew(seed, scale, shift):
    values = scale * (shift + np.random.default_rng(seed).normal(size=2000))
    cuts = round_cuts(values, np.ones(2000))
    below = [np.mean(values <= cut) for cut in cuts]
    assert len(cuts) >= 20
    assert 0 < np.diff([0, *below, 1]).min() <= np.diff([0, *below, 1]).max() < 0.11
    assert all(float(f"{cut:.{6 if shift == 1000 else 3}g}") == cut for cut in cuts)


def test_risks_are_optimistic_unless_a_test_file_has_the_same_totals(study):
    later = borrowers(2)
    tested = quick_study(borrowers(), [CARD], numeric="opened", test=later)
    for own, rows in ((study, borrowers()), (tested, later)):
        risks = own.tables["scorecard-risks"].set_index("total")
        counted = rows.groupby(totals(rows, own.tables["scorecard"])).defaulted.agg(["size", "sum"])
        seen = risks[risks.rows > 0]
        assert seen[["rows", "positives"]].values.tolist() == counted.values.tolist()
        assert seen.observed.tolist() == pytest.approx((seen.positives / seen.rows).tolist())
        assert (np.diff(risks.risk) > 0).all()
        size, positives = counted.loc[0]
        wilson = binomtest(positives, size).proportion_ci(method="wilson")
        assert risks.loc[0, ["low", "high"]].tolist() == pytest.approx(wilson, abs=1e-4)
    assert "optimistic" in str(study.models[CARD])


def test_the_answer_says_what_it_costs(study):
    other = quick_study(borrowers(), ["cawnb-boosted", {"method": CARD, "size": 2}])
    pair = other.tables["comparisons"].set_index("metric").loc["f1"]
    gap = [f"{-100 * pair[key]:.1f}" for key in ("difference", "high", "low")]
    assert "it loses {} percentage points (95% interval {} to {})".format(*gap) in repr(other)
    assert other.answer["method"] == "cawnb-boosted"
    assert study.answer["method"] == CARD
    assert "loses nothing here" in repr(study)


def test_declared_directions_hold_even_against_the_data():
    X = borrowers()
    model = ScorecardClassifier(decreasing=["age"], increasing=["rate"]).fit(X, X.pop("defaulted"))
    points = model.predict_points(X)
    assert (model.predict_points(X.assign(age=X.age + 15)) <= points).all()
    assert (model.predict_points(X.assign(rate="19%")) >= points).all()
    assert "rate" in set(model.card_.attribute)


def test_weights_count():
    X = borrowers()
    y, z = X.pop("defaulted"), 1 * (X.age < 30)
    both, labels = pd.concat([X, X]), pd.concat([y, z])
    for weights, sign in (([1.0, 0.05], 1), ([0.05, 1.0], -1)):
        model = ScorecardClassifier(3).fit(both, labels, np.repeat(weights, len(X)))
        young, old = (model.predict_points(X.assign(age=age)).mean() for age in (20, 80))
        assert sign * (old - young) > 0


@pytest.mark.parametrize("keys", [{"time": "opened"}, {"group": "who"}])
@pytest.mark.parametrize("scoring", ["recall>=0.9", "cost=20", "top=10%"])
def test_it_pursues_a_goal_under_time_and_groups(keys, scoring):
    table = borrowers().assign(who=np.arange(1500) // 3)
    cv = {"folds": 3, "repeats": 1}
    study = quick_study(table, [CARD], cv=cv, scoring=scoring, drop="who", **keys)
    found = study.tables["summary"].query("headline").iloc[0]
    assert found.recall > 0.8 if scoring != "top=10%" else found.precision > 0.45


def test_printing_shows_the_card_and_so_does_a_stored_model(study, tmp_path):
    model = study.models[CARD]
    save_model(model, tmp_path / "m.json")
    for own in (load_model(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert str(own) == str(model)
        assert own.card_.equals(model.card_)
    assert re.search(r"purpose is boat or car +\+\d", str(model))
    assert f"total is {model.threshold_points_} or more" in str(model)
    assert "age &gt; 70" in model._repr_mimebundle_()["text/html"]
    assert str(ScorecardClassifier(5)) == "ScorecardClassifier(size=5)"


def test_nothing_to_learn_gives_an_empty_card():
    model = ScorecardClassifier().fit(np.ones((40, 2)), np.arange(40) < 10)
    assert model.card_.empty
    assert model.predict_points(np.zeros((2, 2))).tolist() == [0, 0]
    assert "any" in str(model)


def test_a_column_whose_categories_are_all_rare_gets_no_line():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=120), "town": [f"t{k // 3}" for k in range(120)]})
    # Three rows have each town, so a training fold can be left with too few of every one.
    X.loc[3:, "town"] = [f"t{k // 2}" for k in range(4, 121)]
    model = ScorecardClassifier(nominal=["town"]).fit(X, X["x"] > 0.8)
    assert set(model.card_["attribute"]) == {"x"}
