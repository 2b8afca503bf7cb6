"""Friedman's test and Nemenyi's critical difference, over many datasets (Demšar, 2006)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from cawnb.analyses.analysis import DatasetResult
from cawnb.evaluate.metrics import METRICS

MIN_DATASETS = 3
MIN_METHODS = 3


@dataclass(frozen=True)
class Ranking:
    """The methods' mean ranks over the datasets, with shape (methods,), and Friedman's p-value.

    Rank 1 is the best. Mean ranks further apart than `critical_difference` differ at the 5% level.
    """

    mean_ranks: np.ndarray
    p_value: float
    critical_difference: float

    def alike(self) -> list[tuple[float, float]]:
        """Return the first and last rank of each maximal run of methods that do not differ."""
        ranks = np.sort(self.mean_ranks)
        if self.p_value >= 0.05:
            return [(ranks[0], ranks[-1])]
        ends = np.searchsorted(ranks, ranks + self.critical_difference, side="right") - 1
        runs = []
        for start, end in enumerate(ends):
            previous_end = ends[start - 1] if start > 0 else 0
            # Skip a single method, and a run that lies inside the previous one.
            if end > max(start, previous_end):
                runs.append((ranks[start], ranks[end]))
        return runs


def rank_methods(table: np.ndarray) -> Ranking:
    """Rank the methods by a `table` with axes (dataset, method), in which higher is better."""
    from scipy.stats import studentized_range

    datasets, methods = table.shape
    table = np.round(table, 10)
    net_wins = np.sign(table[:, :, None] - table[:, None, :]).sum(axis=2)
    statistic = (methods - 1) * (net_wins.sum(axis=0) ** 2).sum() / max((net_wins**2).sum(), 1)
    q = studentized_range.ppf(0.95, methods, np.inf) / np.sqrt(2)
    critical_difference = q * np.sqrt(methods * (methods + 1) / (6 * datasets))
    ranks = ((methods + 1 - net_wins) / 2).mean(axis=0)
    return Ranking(ranks, float(special.chdtrc(methods - 1, statistic)), float(critical_difference))


def rankings(results: list[DatasetResult]) -> dict[str, Ranking]:
    """Return the rankings by F1 and average precision, given enough datasets and methods."""
    variants = results[0].variants
    if len(results) < MIN_DATASETS or len(variants) < MIN_METHODS:
        return {}
    # One protocol for all datasets: tuned thresholds if any dataset has a goal.
    is_tuned = any(result.has_goal for result in results)
    summaries = []
    for result in results:
        summary_of = result.tuned if is_tuned else result.headline
        summaries.append([summary_of(variant.name) for variant in variants])
    by_metric = {}
    for metric in ("f1", "average_precision"):
        table = np.array([[summary.metrics[metric].value for summary in row] for row in summaries])
        by_metric[metric] = rank_methods(METRICS[metric].direction * table)
    return by_metric
