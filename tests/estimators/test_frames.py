"""The estimators are as careful with a frame as `cawnb predict` is with a file."""

import io
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from paper import mixed_table

from cawnb import (
    BoostedCAWNBClassifier,
    CAWNBClassifier,
    DataWarning,
    LogisticClassifier,
    SmoothCAWNBClassifier,
)

pytestmark = pytest.mark.filterwarnings("error::cawnb.DataWarning")


@pytest.mark.parametrize("gap", [" ", "?"])
def test_numbers_held_as_text_are_warned_of_and_stay_categories(gap):
    X, y = mixed_table(0)
    X = pd.read_csv(io.StringIO(X[["size", "colour"]].to_csv(index=False, na_rep=gap)))
    with pytest.warns(DataWarning, match=r"'size' holds numbers as text.*pd\.to_numeric") as caught:
        assert CAWNBClassifier().fit(X, y).cut_points_[0] is None
    assert caught[0].filename == __file__
    CAWNBClassifier(nominal=["size"]).fit(X, y)


@pytest.mark.parametrize("kind", [LogisticClassifier, BoostedCAWNBClassifier])
def test_pandas_arrow_and_polars_frames_give_the_same_model(kind):
    X, y = mixed_table(0)
    days = [date(2020, 1, 1) + timedelta(days=int(age)) for age in X.age[:-1]] + [
        date(9999, 12, 31)
    ]
    X = X.assign(day=days, flag=X.age > 40, wait=pd.to_timedelta(X.age, unit="h"))
    sizes = [None if np.isnan(size) else Decimal(f"{size:.2f}") for size in X["size"]]
    table = pa.Table.from_pandas(X).set_column(0, "size", pa.array(sizes))
    expected = kind().fit(X, y).explain(X)
    for frame in (table.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow(table), table):
        model = kind().fit(frame, pl.Series(y))
        pd.testing.assert_frame_equal(model.explain(frame), expected, atol=1e-6)
        assert [a.kind for a in model._recipe.attributes[:5]] == ["numeric"] * 2 + [
            "nominal"
        ] * 2 + ["date"]
        assert model._recipe.attributes[4].span[1] == (date(9999, 12, 31) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"site": "NORD"}, "none of the categories in 'site'"),
        ({"age": np.nan}, "missing in 'age'"),
        ({"site": None}, "missing in 'site'"),
    ],
)
def test_column_that_says_nothing_at_predict_is_warned_of(change, message):
    X, y = mixed_table(0)
    model = SmoothCAWNBClassifier().fit(X, y)
    model.predict(X[:1].assign(age=np.nan))
    with pytest.warns(DataWarning, match=message):
        model.predict(X.assign(**change))


@pytest.mark.parametrize(
    "change",
    [{"site": 3.0}, {"age": "old"}, {"age": pd.Timestamp(2020, 1, 1)}, {"day": 18000.0}],
    ids=str,
)
def test_column_of_another_kind_at_predict_is_refused(change):
    X, y = mixed_table(0)
    X["day"] = pd.date_range("2020-01-01", periods=len(X))
    with pytest.raises(ValueError, match=f"'{next(iter(change))}' held .* in training"):
        CAWNBClassifier().fit(X, y).predict(X.assign(**change))


def test_refit_that_fails_leaves_the_old_model():
    X, y = mixed_table(0)
    model = CAWNBClassifier().fit(X, np.where(y, "bad", "good"))
    before = model.predict(X)
    with pytest.raises(ValueError, match="infinity"):
        model.fit(X.assign(extra=np.inf), np.where(y, "z", "a"))
    assert (model.predict(X) == before).all()
    assert model.n_features_in_ == 4


def test_even_classes_after_smote_ask_for_the_positive_label():
    X, y = mixed_table(0)
    X, labels = X[["age"]], np.where(y, "fraud", "ok")
    with pytest.warns(DataWarning, match="'ok' was taken.*pos_label"):
        make_pipeline(SMOTE(random_state=0), CAWNBClassifier(scoring="recall>=0.9")).fit(X, labels)
    for settled in (CAWNBClassifier(), CAWNBClassifier(balance=0.5, pos_label="fraud")):
        make_pipeline(SMOTE(random_state=0), settled).fit(X, labels)


def test_moved_threshold_parts_predict_from_the_sign_as_the_docstring_says():
    X, y = mixed_table(0)
    model = LogisticClassifier(scoring="recall>=0.99").fit(X, y)
    assert (model.predict(X) != (model.decision_function(X) > 0)).any()
    assert (model.predict(X) == (model.predict_proba(X)[:, 1] >= model.threshold_)).all()
    assert "disagrees with `predict`" in model.decision_function.__doc__


def test_groups_keep_a_persons_rows_from_flattering_the_calibration():
    random, person = np.random.default_rng(0), np.arange(600) // 6
    X, y = (
        random.normal(size=(100, 4))[person] + 0.01 * random.normal(size=(600, 4)),
        person % 4 == 0,
    )
    spreads = [
        SmoothCAWNBClassifier(calibrate=True)
        .fit(X, y, groups=groups)
        .predict_calibrated_proba(X)[:, 1]
        .std()
        for groups in (None, [f"p{n}" for n in person])
    ]
    assert spreads[1] < spreads[0] / 3
