"""The estimators are as careful with a frame as `cawnb predict` is with a file."""

import io
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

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


every = pytest.mark.parametrize(
    "kind", [CAWNBClassifier, LogisticClassifier, SmoothCAWNBClassifier, BoostedCAWNBClassifier]
)


@every
def test_spellings_and_marks_of_a_gap_give_the_clean_frames_model(kind):
    X, y = mixed_table(0, 300)
    messy = pd.read_csv(io.StringIO(X.to_csv(index=False, na_rep="?")))
    messy["site"] = messy.site.mask(messy.index % 3 == 0, messy.site.str.title() + " ")
    assert {"South ", "south", "?"} <= set(messy.site) and "?" in set(messy["size"])
    expected = kind().fit(X, y).predict_proba(X)
    model = kind().fit(messy, y)
    assert (model.predict_proba(messy) == expected).all()
    assert (model.predict_proba(X) == expected).all()


def test_declared_types_are_believed():
    X, y = mixed_table(0, 300)
    genes = pd.Categorical(np.where(y, "Aa", "AA"))
    X = pd.DataFrame({"gene": genes, "zip": (X.age // 20).astype(int).astype(str), "one": 1.0})
    with pytest.warns(DataWarning, match="alone predicts"):
        model = LogisticClassifier(l2=1).fit(X.assign(one=X.one.mask(y)), y)
    assert model.coef_.shape == (1, 2 + X.zip.nunique() + 1)
    assert model.score(X, y) == 1


def test_coefficients_follow_the_categories_sorted_as_text():
    words = ["apple", "Zebra", "apple", "Zebra", "Zebra"]
    model = LogisticClassifier(l2=1).fit(pd.DataFrame({"word": words}), [1, 0, 1, 0, 0])
    assert model.coef_[0, 0] < 0 < model.coef_[0, 1]


@pytest.mark.parametrize(
    ("cells", "message", "is_numeric"),
    [
        ([f"C{n:04}" for n in range(150)], "unique ids", False),
        (np.arange(150), "row numbers or ids", True),
        (pd.date_range("2024-01-01", periods=150).strftime("%d %b %Y"), "dates", True),
        (["01/02/2024", "03/04/2024"] * 75, "day or the month", False),
        ([f"the customer called us {n} times" for n in range(150)], "free text", False),
        ([f"{n % 41}.5" for n in range(150)], r"numbers as text.*pd\.to_numeric", False),
        ([*(f"{n % 41}" for n in range(149)), "few"], "because of 'few'", False),
        (["1,234", "2,345"] * 75, "thousands", False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_doubtful_column_is_kept_with_a_warning(cells, message, is_numeric):
    X, y = mixed_table(0)
    X["odd"] = cells
    with pytest.warns(DataWarning, match=f"'odd' .*{message}") as caught:
        model = CAWNBClassifier(discretizer="quantile").fit(X, y)
    assert caught[0].filename == __file__
    cuts = model.cut_points_[4]
    assert (cuts is not None and len(cuts) > 0) == is_numeric
    assert len(model.predict(X)) == 150
    CAWNBClassifier(nominal=["odd"]).fit(X, y)


@pytest.mark.parametrize(
    "model",
    [
        LogisticClassifier(scoring="f1"),
        LogisticClassifier("minibatch", epochs=100),
        CAWNBClassifier(balance="auto", calibrate=True),
        SmoothCAWNBClassifier(scoring="cost=5"),
        BoostedCAWNBClassifier(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("has_groups", [False, True])
def test_order_of_the_rows_changes_nothing(model, has_groups):
    X, y = mixed_table(0, 1200)
    weight, group = 1 + np.arange(1200) % 2, np.arange(1200) // 3
    found = []
    for rows in (np.arange(1200), np.random.default_rng(0).permutation(1200)):
        model.fit(X.iloc[rows], y[rows], weight[rows], group[rows] if has_groups else None)
        found.append((model.threshold_, model.predict_proba(X).tolist()))
    assert found[0] == found[1]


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
        assert [a.kind for a in model._schema.attributes[:5]] == ["numeric"] * 2 + [
            "nominal"
        ] * 2 + ["date"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"site": "NORD"}, "never met: 150 rows of 'site'"),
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
    with pytest.raises(ValueError, match=f"column '{next(iter(change))}'.*(held|is not a)"):
        LogisticClassifier().fit(X, y).predict(X.assign(**change))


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
    X, labels = X[["age"]].add(np.arange(len(y)) / 1e4, axis=0), np.where(y, "fraud", "ok")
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


@pytest.mark.parametrize(
    "held",
    [
        lambda s: s.astype(pd.SparseDtype(int)),
        lambda s: s.astype(">i4"),
        lambda s: s.astype(object),
        lambda s: pd.Series([Decimal(n) if n % 2 else n for n in s], dtype=object),
        lambda s: pd.Series([Fraction(n) if n % 2 else float(n) for n in s], dtype=object),
        lambda s: pd.Series([timedelta(days=n) for n in s], dtype=object),
    ],
)
def test_numbers_in_any_container_give_the_same_model(held):
    X, y = mixed_table(0)
    X["age"] = X.age.astype(int)
    expected = LogisticClassifier().fit(X, y).predict_proba(X)
    odd = X.assign(age=held(X.age))
    assert (LogisticClassifier().fit(odd, y).predict_proba(odd) == expected).all()


@pytest.mark.parametrize(
    "codes",
    [
        pd.Series([2**60, 2**60 + 1], dtype=object),
        pd.Series([2**70, 2**70 + 1], dtype=object),
        pd.Series([date(2020, 1, 1), pd.Timestamp(2020, 1, 2, 5)], dtype=object),
        pd.Series(pd.to_timedelta([5, 6], unit="h")),
        pd.Series([[1], [2]]),
        pd.Series([True, False]).astype(pd.SparseDtype(bool)),
    ],
    ids=lambda codes: str(codes[0]),
)
def test_anything_can_be_a_category(codes):
    y = np.arange(20) % 4 == 0
    X = pd.DataFrame({"code": codes.take(y * 1).reset_index(drop=True)})
    assert CAWNBClassifier(nominal="all").fit(X, y).score(X, y) == 1


def test_few_codes_with_a_letter_stay_categories():
    X = pd.DataFrame({"network": ["2G", "3G", "4G", "5G"] * 5})
    model = CAWNBClassifier().fit(X, X.network == "3G")
    assert model.predict(pd.DataFrame({"network": ["3G", "LTE"]})).tolist() == [True, False]


def test_weights_that_sum_to_one_are_scaled_and_counts_are_not():
    X, y = mixed_table(0)
    plain, shares, counts = (
        LogisticClassifier(l2=5).fit(X, y, np.full(150, weight)).coef_
        for weight in (1, 1 / 150, 20)
    )
    assert (shares == plain).all()
    assert counts == pytest.approx(LogisticClassifier(l2=5 / 20).fit(X, y).coef_, abs=1e-5)
