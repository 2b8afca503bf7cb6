"""Tests that compare methods over many datasets (Demšar, 2006; Benavoli et al., 2016 and 2017)."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

# Scores that agree to so many decimals are tied.
DECIMALS = 10
# The region of practical equivalence is one point either way.
ROPE = 0.01
MOST_ENUMERATED = 13
PRIOR_STRENGTH, POSTERIOR_SAMPLES = 0.5, 20_000


class Ranking(NamedTuple):
    """The methods' mean ranks, where 1 is the best, with Friedman's p-value."""

    mean_ranks: np.ndarray
    p_value: float


def rank_methods(table: np.ndarray) -> Ranking:
    """Rank the methods by a `table` with axes (dataset, method), in which higher is better.

    A NaN ranks last.
    """
    methods = table.shape[1]
    table = np.nan_to_num(table.round(DECIMALS), nan=-np.inf)
    wins = table[:, :, None] > table[:, None, :]
    net_wins = wins.sum(axis=2) - wins.sum(axis=1)
    statistic = (methods - 1) * (net_wins.sum(axis=0) ** 2).sum() / max((net_wins**2).sum(), 1)
    ranks = ((methods + 1 - net_wins) / 2).mean(axis=0)
    return Ranking(ranks, float(special.chdtrc(methods - 1, statistic)))


def critical_difference(datasets: int, methods: int) -> float:
    """Return the distance between two mean ranks from which Nemenyi's test rejects, at 5%."""
    from scipy.stats import studentized_range

    q = studentized_range.ppf(0.95, methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(methods * (methods + 1) / (6 * datasets)))


def wilcoxon_p_value(differences: np.ndarray) -> float:
    """Return the two-sided p-value of Wilcoxon's signed-rank test, which leaves out ties."""
    from scipy.stats import rankdata, wilcoxon

    if not differences.any():
        return 1.0 if len(differences) else np.nan
    if len(differences) > MOST_ENUMERATED:
        return float(wilcoxon(differences).pvalue)
    # SciPy tries every choice of signs too if there are ties, but takes a hundred times as long.
    differences = differences[differences != 0]
    ranks, sums = rankdata(abs(differences)), np.zeros(1)
    for rank in ranks:
        sums = np.append(sums, sums + rank)
    observed = ranks[differences > 0].sum()
    return float(min(2 * np.mean(sums <= observed), 2 * np.mean(sums >= observed), 1))


def signed_rank_probabilities(differences: np.ndarray) -> list[float]:
    """Return the probabilities of better, equivalent and worse, by the Bayesian signed-rank test.

    The Dirichlet process's prior is a pseudo-observation of no difference.
    """
    if not len(differences):
        return [np.nan] * 3
    # Sorted, so that the random weights do not depend on the order of the datasets.
    values = np.append(0, np.sort(differences))
    weights = _posterior_weights(len(differences))
    sums = (values[:, None] + values).round(DECIMALS)
    better, worse = (
        np.vecdot(weights @ np.heaviside(sign * sums - 2 * ROPE, 0.5), weights) for sign in (1, -1)
    )
    likeliest = np.argmax([better, 1 - better - worse, worse], axis=0)
    return (np.bincount(likeliest, minlength=3) / POSTERIOR_SAMPLES).tolist()


@lru_cache(maxsize=4)
def _posterior_weights(datasets: int) -> np.ndarray:
    """Return draws of the weight of the prior and of each dataset, with axes (draw, value)."""
    strengths = np.append(PRIOR_STRENGTH, np.ones(datasets))
    return np.random.default_rng(0).dirichlet(strengths, POSTERIOR_SAMPLES)


def cliques(differs: np.ndarray) -> list[range]:
    """Return the longest runs of neighbouring methods in which no two differ.

    `differs` has axes (method, method), in the order of the ranks.
    """
    runs: list[range] = []
    for start in range(len(differs)):
        stop = start + 1
        while stop < len(differs) and not differs[stop, start:stop].any():
            stop += 1
        # Skip a single method, and a run that lies inside the previous one.
        if stop > max(start + 1, runs[-1].stop if runs else 0):
            runs.append(range(start, stop))
    return runs
