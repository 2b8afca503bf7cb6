"""Score one method's folds at each of its settings."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cawnb.data.sample import Sample
from cawnb.evaluate.curves import Curves, CurveTally
from cawnb.evaluate.intervals import Jackknife
from cawnb.evaluate.metrics import Tallies, defined_mean, tally_fold
from cawnb.evaluate.results import Setting
from cawnb.models.methods import Variant
from cawnb.models.training import Balance, FoldFit, reported_balances
from cawnb.prepare.splits import Splits


@dataclass(frozen=True)
class MethodScores:
    """The tallies' axes are (quantity, setting, repeat, fold). `chosen` counts each fold's λ."""

    variant: Variant
    settings: list[Setting]
    tallies: Tallies
    weights: np.ndarray
    curves: Curves
    chosen: Counter[float]
    notes: list[str]

    @cached_property
    def jackknife(self) -> Jackknife:
        """Axes (metric, setting, …)."""
        return Jackknife.of(self.tallies)

    @property
    def headline(self) -> Jackknife:
        return self.jackknife[:, _headline_place(self.settings)]

    @property
    def headline_counts(self) -> np.ndarray:
        """Axes (cell, repeat, fold)."""
        return self.tallies.sums[:4, _headline_place(self.settings)]


def _headline_place(settings: list[Setting]) -> int:
    return [setting.headline for setting in settings].index(True)


def equivalent_threshold(balance: float) -> float:
    """Weighting the negatives by λ, in a model free to follow, is this threshold at λ = 1."""
    return balance / (1 + balance)


def settings_of(
    variant: Variant, grid: list[float], headline: Balance, thresholds: list[float]
) -> list[Setting]:
    """Every λ at the method's own threshold; and, at λ = 1 or none, the threshold controls."""
    threshold, kind = variant.threshold, variant.kind
    settings = [
        Setting(variant.name, balance, threshold, balance in (None, headline))
        for balance in reported_balances(variant, grid, headline)
    ]
    if threshold == 0.5 and (kind.sweeps_thresholds or kind.has_lambda) and not kind.is_extension:
        controls = map(
            equivalent_threshold, grid if isinstance(headline, str | None) else [headline]
        )
        cutoffs = {round(t, 12): t for t in [*controls, *thresholds * kind.sweeps_thresholds]}
        plain = 1.0 if kind.has_lambda else None
        settings += [
            Setting(variant.name, plain, t, False) for t in sorted(cutoffs.values()) if t != 0.5
        ]
    return settings


def balances_of(settings: Iterable[Setting]) -> list[Balance]:
    """What the rows of a fit stand for."""
    return list(dict.fromkeys(setting.balance for setting in settings))


def tally_settings(
    settings: list[Setting],
    probability: np.ndarray,
    tuned: np.ndarray,
    label: np.ndarray,
    weight: np.ndarray,
) -> Tallies:
    balances = balances_of(settings)
    source = [balances.index(setting.balance) for setting in settings]
    cutoffs = [
        tuned[row] if s.threshold == "auto" else s.threshold
        for s, row in zip(settings, source, strict=True)
    ]
    return tally_fold(probability, np.array(cutoffs), label, weight, source)


def score_method(
    variant: Variant,
    settings: list[Setting],
    fits: Iterable[FoldFit],
    sample: Sample,
    splits: Splits,
) -> MethodScores:
    """Takes the folds one at a time, so that their predictions never pile up in memory."""
    balances = balances_of(settings)
    shown = balances.index(settings[_headline_place(settings)].balance)
    tallies, weights, curves, unmoved = [], [], CurveTally(), 0
    remarks: Counter[str] = Counter()
    chosen: Counter[float] = Counter()
    for fit, (_, rows) in zip(fits, splits, strict=True):
        label, weight = sample.label[rows], sample.weight[rows]
        tallies.append(tally_settings(settings, fit.probability, fit.threshold, label, weight))
        curves.add(fit.probability[shown], label, weight)
        weights.append(fit.weights)
        chosen[float(fit.headline_balance)] += 1
        remarks.update(fit.remarks.tolist())
        if not fit.converged.all():
            remarks["did not converge"] += 1
        called = fit.probability >= fit.threshold[:, None]
        unmoved += bool((called == called[0]).all())
    folds = len(tallies)
    notes = [
        f"In {count} of {folds} folds, {variant.name} {remark}."
        for remark, count in remarks.items()
    ]
    if len(balances) > 1 and 2 * unmoved >= folds:
        notes.append(f"λ changes no prediction of {variant.name} in {unmoved} of {folds} folds.")
    shape = (-1, len(settings), *splits.shape)
    stacked = Tallies(
        np.stack([fold.sums for fold in tallies], axis=-1).reshape(shape),
        np.stack([fold.ranking for fold in tallies], axis=-1).reshape(shape),
    )
    mean_weights = defined_mean(np.array(weights), 0)
    return MethodScores(variant, settings, stacked, mean_weights, curves.curves(), chosen, notes)
