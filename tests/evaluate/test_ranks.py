"""The tests over many datasets agree with SciPy, baycomp and Demšar's paper."""

import baycomp
import numpy as np
import pytest
from scipy import stats

from cawnb.evaluate.ranks import (
    cliques,
    critical_difference,
    rank_methods,
    signed_rank_probabilities,
    wilcoxon_p_value,
)


def test_critical_difference_is_demsars_for_four_methods_on_fourteen_datasets():
    ranking = rank_methods(np.random.default_rng(0).random((14, 4)) + np.arange(4) / 5)
    assert critical_difference(14, 4) == pytest.approx(1.25, abs=0.005)
    statistic = 12 * 14 / (4 * 5) * ((ranking.mean_ranks**2).sum() - 4 * 5**2 / 4)
    assert ranking.p_value == pytest.approx(stats.chi2.sf(statistic, 3))


@pytest.mark.parametrize("methods", [3, 7, 25])
def test_ranks_with_ties_match_scipy(methods):
    table = np.random.default_rng(methods).integers(0, 4, (9, methods))
    ranking = rank_methods(table)
    np.testing.assert_allclose(ranking.mean_ranks, stats.rankdata(-table, axis=1).mean(axis=0))
    assert ranking.p_value == pytest.approx(stats.friedmanchisquare(*table.T).pvalue)
    assert rank_methods(np.ones((9, methods))).p_value == 1


def test_gaps_rank_last_and_tie_with_each_other():
    table = np.array([[np.nan, 0.1, np.nan], [0.3, 0.2, np.nan]])
    assert rank_methods(table).mean_ranks.tolist() == [1.75, 1.5, 2.75]


@pytest.mark.parametrize("datasets", [5, 9, 13, 14, 60])
@pytest.mark.parametrize("decimals", [0, 6])
def test_wilcoxon_matches_scipy_with_ties_and_without(datasets, decimals):
    differences = np.random.default_rng(datasets).normal(0.8, 2, datasets).round(decimals)
    assert wilcoxon_p_value(differences) == pytest.approx(stats.wilcoxon(differences).pvalue)
    assert wilcoxon_p_value(0 * differences) == 1


@pytest.mark.parametrize(("datasets", "shift", "spread"), [(6, 1, 3), (30, 1, 1), (20, -1, 2)])
def test_bayesian_signed_rank_test_matches_baycomp(datasets, shift, spread):
    # In whole points, so that some sums lie exactly on the edge of the region.
    points = np.random.default_rng(datasets).normal(shift, spread, datasets).round()
    expected = baycomp.two_on_multiple(points, 0 * points, rope=1, random_state=0)
    assert signed_rank_probabilities(points / 100) == pytest.approx(expected, abs=0.015)


def test_a_bar_joins_only_methods_of_which_no_two_differ():
    differs = np.zeros((5, 5), bool)
    for i, j in ((0, 2), (0, 3), (0, 4), (1, 4), (2, 4), (3, 4)):
        differs[i, j] = differs[j, i] = True
    assert cliques(differs) == [range(2), range(1, 4)]
