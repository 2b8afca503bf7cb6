"""Nothing in a test fold reaches what is fitted for it."""

from dataclasses import replace

import numpy as np
import pytest
from methods import entry_of
from project import write_config

from cawnb.config.loading import load_config
from cawnb.evaluate.splits import outer_splits
from cawnb.leakage.guards import read_dataset
from cawnb.learners.methods import METHODS
from cawnb.study.training.teams import prepare_each


@pytest.mark.parametrize(
    ("method", "more"),
    [
        *((method, {}) for method in METHODS),
        ("cawnb-cll", {"threshold": 0.5}),
        ("logistic", {"search": {"l2": [0.01, 1, 100], "times": [1, 2]}}),
        ("tree-cost", {"search": {"max_depth": [1, 2, 5]}, "scoring": "log_loss"}),
    ],
    ids=str,
)
def test_nothing_in_a_test_fold_reaches_what_is_fitted(tmp_path, method, more):
    require_no_leak(tmp_path, entry_of(method, **more), folds=3)


@pytest.mark.parametrize("folds", [5, 7, 10])
@pytest.mark.parametrize(
    "entry",
    [
        "cawnb-cll",
        "cawnb-smooth",
        {"name": "searched", "method": "logistic", "search": {"l2": [0.01, 100]}},
    ],
    ids=["batched", "extension", "searched"],
)
def test_nothing_leaks_through_the_inner_fits_that_folds_share(tmp_path, entry, folds):
    require_no_leak(tmp_path, entry, folds)


def require_no_leak(tmp_path, entry, folds):
    """All the fold's rows get new labels and half get new values; the rest must not move.

    The goal is F1, so every method also tunes its λ or its threshold, and calibrates.
    """
    config = load_config([write_config(tmp_path, methods=[entry])])
    data = read_dataset(tmp_path / "loans.csv", config.options_of("loans"))
    splits, (team,) = outer_splits(data, "loans", 0, folds, 1), config.design_of("loans").teams

    def fitted(sample):
        # The first fold comes last, so that it could meet what the others have left behind.
        places = splits.places()[::-1]
        prepared = list(prepare_each(team.preparation, sample, splits, places))
        folds = team.fit_folds(sample, splits, places, prepared)
        *_, neighbour, fit = (fit for fits in folds for fit in fits.values())
        return repr(prepared[-1]), fit, neighbour

    prepared, fit, neighbour = fitted(data.sample)
    _, held_out = splits.rows(0, 0)
    data.sample.label[held_out] ^= True
    columns = []
    for column in data.sample.columns:
        column.values[held_out[::2]] = len(column.categories) if column.categories else 1e6
        categories = column.categories and (*column.categories, "new")
        columns.append(replace(column, categories=categories))
    prepared_again, refit, other = fitted(replace(data.sample, columns=tuple(columns)))

    assert prepared_again == prepared
    assert refit.balance == fit.balance
    np.testing.assert_array_equal(refit.weights, fit.weights)
    for again, first in zip(refit.points.values(), fit.points.values(), strict=True):
        assert again.threshold == first.threshold
        np.testing.assert_allclose(again.probability[1::2], first.probability[1::2], rtol=1e-12)
    np.testing.assert_allclose(refit.headline.risk[1::2], fit.headline.risk[1::2], rtol=1e-12)
    assert refit.notes == fit.notes
    assert not np.allclose(other.headline.probability, neighbour.headline.probability)
