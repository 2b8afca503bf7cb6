"""Score one method's folds at each of its settings."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cawnb.data.sample import Sample
from cawnb.evaluate.metrics import (
    METRICS,
    Tallies,
    defined_mean,
    defined_variance,
    pooled_metrics,
    tally_fold,
)
from cawnb.evaluate.results import Estimate, Setting, Summary
from cawnb.models.methods import Variant
from cawnb.models.training import Balance, FoldFit, reported_balances
from cawnb.prepare.folds import held_out_rows


@dataclass(frozen=True)
class MethodScores:
    """The tallies' axes are (quantity, setting, repeat, fold)."""

    variant: Variant
    settings: list[Setting]
    tallies: Tallies
    weights: np.ndarray
    notes: list[str]

    def summaries(self) -> list[Summary]:
        """Predictions are pooled within a repeat, and the repeats averaged."""
        by_repeat = pooled_metrics(self.tallies)
        table = np.stack([defined_mean(by_repeat), np.sqrt(defined_variance(by_repeat))], axis=-1)
        return [
            Summary(setting, dict(zip(METRICS, map(Estimate._make, row.tolist()), strict=True)))
            for setting, row in zip(self.settings, table.swapaxes(0, 1), strict=True)
        ]


def settings_of(
    variant: Variant, grid: list[float], headline: Balance, thresholds: list[float]
) -> list[Setting]:
    cutoffs = sorted({*thresholds, 0.5}) if variant.kind.sweeps_thresholds else [0.5]
    return [
        Setting(variant.name, balance, cutoff, cutoff == 0.5 and balance in (None, headline))
        for balance in reported_balances(variant, grid, headline)
        for cutoff in cutoffs
    ]


def score_method(
    variant: Variant,
    settings: list[Setting],
    fits: Iterable[FoldFit],
    sample: Sample,
    assignments: np.ndarray,
) -> MethodScores:
    """Takes the folds one at a time, so that their predictions never pile up in memory."""
    balances = list(dict.fromkeys(setting.balance for setting in settings))
    source = [balances.index(setting.balance) for setting in settings]
    thresholds = np.array([setting.threshold for setting in settings])
    tallies, weights, unconverged, unmoved = [], [], 0, 0
    for fit, rows in zip(fits, held_out_rows(assignments), strict=True):
        probability = fit.probability[source]
        tallies.append(tally_fold(probability, thresholds, sample.label[rows], sample.weight[rows]))
        weights.append(fit.weights)
        unconverged += not fit.converged.all()
        unmoved += bool(((fit.probability >= 0.5) == (fit.probability[0] >= 0.5)).all())
    notes = []
    if unconverged:
        notes.append(f"{variant.name} did not converge in {unconverged} of {len(tallies)} folds.")
    if len(balances) > 1 and 2 * unmoved >= len(tallies):
        notes.append(
            f"λ changes no prediction of {variant.name} in {unmoved} of {len(tallies)} folds."
        )
    shape = (-1, len(settings), len(assignments), len(tallies) // len(assignments))
    stacked = Tallies(
        np.stack([fold.sums for fold in tallies], axis=-1).reshape(shape),
        np.stack([fold.ranking for fold in tallies], axis=-1).reshape(shape),
    )
    return MethodScores(variant, settings, stacked, defined_mean(np.array(weights), 0), notes)
