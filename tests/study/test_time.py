"""`time`: every fold is tested on a later period than it trains on."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from methods import entry_of
from paper import outside
from project import loans, quick_study

from cawnb.errors import InputError
from cawnb.evaluate.splits import ForwardChaining, inner_splits
from cawnb.table.sample import Sample

CV = {"folds": 3, "repeats": 4}


def dated(rows=400):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows) // 5, unit="D")
    return loans(rows=rows).assign(day=days.strftime("%Y-%m-%d"))


@given(st.integers(0, 10**6), st.integers(2, 8), st.booleans())
def test_training_ends_before_testing_and_shares_no_group_with_it(seed, folds, is_grouped):
    random = np.random.default_rng(seed)
    time = random.integers(0, random.integers(3, 60), 200) ** 2.0
    group = random.integers(0, 150, 200) if is_grouped else None
    sample = Sample((), np.arange(200) % 5 == 0, np.ones(200), group, time)
    for splits in (ForwardChaining.of(sample, folds, 1 / (folds + 1)), inner_splits(sample, 0)):
        for train, test in splits:
            assert time[train].max() < time[test].min()
            assert sample.has_both_classes(train)
            assert group is None or not set(group[train]) & set(group[test])


def test_later_rows_change_nothing_fitted_for_an_earlier_fold():
    searching = {"method": "logistic", "search": {"l2": [0.1, 30]}}
    methods = [
        "cawnb-cll",
        "cawnb-smooth",
        "cawnb-boosted",
        searching,
        entry_of("boosting-balanced"),
    ]
    table, changed = dated(), dated()
    changed.loc[300:, ["size", "site"]] = 1e6, "new"
    changed.loc[300:, "defaulted"] = changed.defaulted[300:].to_numpy()[::-1]
    before, after = (
        quick_study(t, methods, cv=CV, time="day").tables["predictions"] for t in (table, changed)
    )
    assert set(before.query("fold == 2").row) == set(range(300, 400))
    pd.testing.assert_frame_equal(before.query("fold < 2"), after.query("fold < 2"))
    assert not before.probability.equals(after.probability)


def test_periods_are_tabled_and_the_time_is_no_attribute():
    study = quick_study(dated(), ["logistic"], cv=CV, time="day")
    periods = study.tables["periods"]
    assert periods.start.tolist() == ["2020-01-21", "2020-02-10", "2020-03-01"]
    assert periods.training_rows.tolist() == [100, 200, 300]
    assert study.tables["answer"].basis.item() == "time"
    assert study.tables["columns"].set_index("column").role["day"] == "time"


def test_dropped_date_suggests_the_key():
    assert "`time`" in repr(quick_study(dated(), ["nb"]))


@pytest.mark.parametrize(
    ("day", "message"),
    [(["a", "b", "c", "d"] * 100, "dates or numbers"), ([1, 2] * 200, "two later ones")],
)
def test_unusable_time_gets_a_message(day, message):
    with pytest.raises(InputError, match=message):
        quick_study(dated().assign(day=day), ["nb"], time="day")


def test_hotel_bookings_run_by_arrival_date():
    file, keys = outside("studies/hotel.csv.gz"), {"time": "arrival_date", "drop": "booking"}
    study = quick_study(file, ["nb", "cawnb-smooth"], "family", CV, **keys)
    (row,) = study.tables["answer"].itertuples()
    assert row.basis == "time"
    assert row.score > row.baseline_score
    assert study.tables["periods"].groupby("method").start.is_monotonic_increasing.all()
