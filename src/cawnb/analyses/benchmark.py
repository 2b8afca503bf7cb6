"""The comparison of methods across datasets: their scores, their ranks, and the tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from cawnb.analyses.analysis import METHOD, DatasetResult, Row
from cawnb.analyses.gaps import variants_of
from cawnb.evaluate.evaluation import Summary
from cawnb.evaluate.intervals import holm
from cawnb.evaluate.metrics import COUNTS, METRICS, PLACE, defined_mean, defined_variance
from cawnb.evaluate.ranks import (
    DECIMALS,
    Ranking,
    cliques,
    critical_difference,
    rank_methods,
    signed_rank_probabilities,
    wilcoxon_p_value,
)
from cawnb.learners.methods import Variant

# Below these numbers of datasets, ranks say nothing, and no paired test can reject.
DATASETS_FOR_RANKS, DATASETS_FOR_TESTS = 3, 5
PROTOCOLS = ("fixed", "tuned")
SIGNIFICANCE = 0.05
_HEADERS = {
    "scores": (*METHOD, "protocol", "metric", "mean", "sd"),
    "ranks": ("metric", "method", "mean_rank", "p_value", "critical_difference", "protocol"),
    "tests": (
        *("protocol", "metric", "method", "baseline", "wins", "ties", "losses", "difference"),
        *("p_value", "p_unadjusted", "p_better", "p_equivalent", "p_worse"),
    ),
}


def over_folds(result: DatasetResult, method: str, summary: Summary, metric: str) -> np.ndarray:
    """Return a metric in each test fold of every repeat, at the setting of one summary.

    A metric that is undefined only because of the method's own decisions, such as the precision of
    flagging nobody, is 0, as in scikit-learn. Leaving that fold out would reward the method.
    """
    setting = [each.setting for each in result.of(method)].index(summary.setting)
    by_fold = result.methods[method].by_fold[setting].reshape(result.repeats * result.folds, -1)
    tp, fp, fn, tn = by_fold[:, COUNTS].T
    values = by_fold[:, COUNTS.stop + PLACE[metric]]
    if METRICS[metric].of_counts is None:
        return values
    return np.where((tp + fn > 0) & (fp + tn > 0), np.nan_to_num(values), values)


@dataclass(frozen=True)
class Duel:
    """A `method` against a `baseline`, on the datasets where both have a score.

    `gains` holds the differences, signed so that more is better. `p_value` has Holm's adjustment.
    """

    method: Variant
    baseline: Variant
    gains: np.ndarray
    p_value: float
    p_unadjusted: float

    @property
    def record(self) -> list[int]:
        """The method's wins, ties and losses."""
        return [int((np.sign(self.gains) == sign).sum()) for sign in (1, 0, -1)]

    @property
    def is_clear(self) -> bool:
        return self.p_value < SIGNIFICANCE

    @cached_property
    def probabilities(self) -> list[float]:
        """The probabilities that the method is better, equivalent and worse."""
        return signed_rank_probabilities(self.gains)


@dataclass(frozen=True)
class Standings:
    """One metric under one protocol. `mean` and `sd` are over the folds, with NaN for a gap.

    Their axes are (dataset, method). `reference` is the index of the method that is tested against
    the others.
    """

    metric: str
    protocol: str
    variants: list[Variant]
    reference: int
    mean: np.ndarray
    sd: np.ndarray

    @cached_property
    def merit(self) -> np.ndarray:
        """The means, signed so that more is better."""
        return METRICS[self.metric].direction * self.mean

    @cached_property
    def ranking(self) -> Ranking:
        return rank_methods(self.merit)

    @property
    def order(self) -> list[int]:
        """The methods' indices, from the best mean rank to the worst."""
        return np.argsort(self.ranking.mean_ranks, stable=True).tolist()

    @property
    def overall(self) -> np.ndarray:
        """Each method's mean over the datasets on which it has a score."""
        return defined_mean(self.mean, axis=0)

    @property
    def covered(self) -> np.ndarray:
        return np.sum(~np.isnan(self.mean), axis=0)

    @cached_property
    def duels(self) -> dict[tuple[int, int], Duel]:
        """Every pair, by the indices of its method and its baseline, never the reference."""
        listed = sorted(range(len(self.variants)), key=lambda j: j == self.reference)
        gains = {}
        for baseline, method in combinations(listed, 2):
            gain = (self.merit[:, method] - self.merit[:, baseline]).round(DECIMALS)
            gains[method, baseline] = gain[~np.isnan(gain)]
        unadjusted = np.array(list(map(wilcoxon_p_value, gains.values())))
        return {
            (i, j): Duel(self.variants[i], self.variants[j], gains[i, j], float(p), float(raw))
            for (i, j), p, raw in zip(gains, holm(unadjusted), unadjusted, strict=True)
        }

    def against_reference(self, method: int) -> Duel | None:
        return self.duels.get((self.reference, method))

    @cached_property
    def differs(self) -> np.ndarray:
        """Whether each two methods differ by Wilcoxon's test, with axes (method, method)."""
        differs = np.zeros((len(self.variants),) * 2, bool)
        for (i, j), duel in self.duels.items():
            differs[i, j] = differs[j, i] = duel.is_clear
        return differs

    @property
    def alike(self) -> list[list[int]]:
        """The groups of methods, neighbours in rank, of which no two differ."""
        order = self.order
        return [order[run.start : run.stop] for run in cliques(self.differs[np.ix_(order, order)])]


@dataclass(frozen=True)
class Benchmark:
    """The results of all the datasets, with the config's `metrics` and `reference`."""

    results: list[DatasetResult]
    metrics: list[str]
    reference: str

    headers: ClassVar = _HEADERS

    @cached_property
    def variants(self) -> list[Variant]:
        return variants_of(self.results)

    @property
    def has_ranks(self) -> bool:
        return len(self.results) >= DATASETS_FOR_RANKS and len(self.variants) > 1

    @property
    def is_large(self) -> bool:
        """Whether it has enough datasets for a journal's tables, and for a page of its own."""
        return len(self.results) >= DATASETS_FOR_TESTS

    @property
    def has_tests(self) -> bool:
        return self.is_large and self.has_ranks

    @cached_property
    def standings(self) -> list[Standings]:
        return [self._standings(m, protocol) for m in self.metrics for protocol in PROTOCOLS]

    def under(self, protocol: str) -> list[Standings]:
        return [standings for standings in self.standings if standings.protocol == protocol]

    def _standings(self, metric: str, protocol: str) -> Standings:
        names = [variant.name for variant in self.variants]
        mean, sd = np.full((2, len(self.results), len(names)), np.nan)
        for i, result in enumerate(self.results):
            summary_of = result.tuned if protocol == "tuned" else result.untuned
            for variant in result.variants:
                values = over_folds(result, variant.name, summary_of(variant.name), metric)
                place = i, names.index(variant.name)
                mean[place], sd[place] = defined_mean(values), np.sqrt(defined_variance(values))
        reference = names.index(self.reference)
        return Standings(metric, protocol, self.variants, reference, mean, sd)

    @cached_property
    def seconds(self) -> np.ndarray:
        """A fold's mean processor time, with axes (dataset, method, to fit and to predict)."""
        seconds = np.full((len(self.results), len(self.variants), 2), np.nan)
        for i, j in np.ndindex(seconds.shape[:2]):
            if method := self.results[i].methods.get(self.variants[j].name):
                seconds[i, j] = method.seconds
        return seconds

    def along_lambda(self, variant: Variant, metric: str) -> dict[Any, float]:
        """Return a method's mean over the datasets at each λ that they all have."""
        by_dataset: list[dict[Any, np.ndarray]] = [
            {
                summary.setting.balance: defined_mean(over_folds(r, variant.name, summary, metric))
                for summary in r.along_lambda(variant.name)
            }
            for r in self.results
            if variant.name in r.methods
        ]
        shared = set.intersection(*map(set, by_dataset)) if by_dataset else set()
        return {
            balance: float(defined_mean(np.array([means[balance] for means in by_dataset])))
            for balance in sorted(shared)
        }

    def rows(self) -> Iterator[tuple[str, Row]]:
        """Yield each row of its tables, after the name of the table."""
        for i, result in enumerate(self.results if len(self.results) > 1 else ()):
            for j, variant in enumerate(self.variants):
                for each in self.standings:
                    names = result.name, variant.name, each.protocol, each.metric
                    yield "scores", [*names, each.mean[i, j], each.sd[i, j]]
        if self.has_ranks:
            nemenyi = critical_difference(len(self.results), len(self.variants))
            for each in self.standings:
                ranks, p_value = each.ranking
                for variant, rank in zip(self.variants, ranks, strict=True):
                    yield (
                        "ranks",
                        [each.metric, variant.name, rank, p_value, nemenyi, each.protocol],
                    )
        for each in self.standings if self.has_tests else ():
            for duel in each.duels.values():
                names = each.protocol, each.metric, duel.method.name, duel.baseline.name
                difference = METRICS[each.metric].direction * float(defined_mean(duel.gains))
                tests = duel.p_value, duel.p_unadjusted, *duel.probabilities
                yield "tests", [*names, *duel.record, difference, *tests]
