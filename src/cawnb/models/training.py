"""Train one method on one fold, across the λ grid, and predict the rows held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.data.sample import Columns, Sample
from cawnb.models.bayes import BayesModel
from cawnb.models.decision.tuning import Aim, fit_tuned
from cawnb.models.methods import Variant
from cawnb.solvers.losses import sigmoid

Balance = float | str | None


@dataclass(frozen=True)
class FoldFit:
    """The first three have a row for each of `reported_balances`."""

    probability: np.ndarray
    threshold: np.ndarray
    converged: np.ndarray
    headline_balance: np.ndarray
    weights: np.ndarray
    remarks: np.ndarray


def reported_balances(variant: Variant, grid: list[float], headline: Balance) -> list[Balance]:
    """The grid, with the headline λ and with 1, which is plain CAWNB. None stands for no λ."""
    if not variant.kind.has_lambda:
        return [None]
    if isinstance(headline, str | None):
        return [*sorted({*grid, 1.0}), "auto"]
    return [*sorted({*grid, 1.0, headline})]


def aim_of(variant: Variant, grid: list[float], headline: Balance) -> Aim:
    candidates = [1.0]
    if variant.kind.has_lambda:
        candidates = grid if isinstance(headline, str | None) else [headline]
    return Aim(candidates, variant.goal, variant.threshold_rule)


def train_fold(
    variant: Variant,
    train: Sample,
    prepared: Any,
    test: Columns,
    grid: list[float],
    headline: Balance,
    seed: int,
) -> FoldFit:
    reported = reported_balances(variant, grid, headline)
    fitted = [balance for balance in reported if not isinstance(balance, str | None)] or [1.0]
    aim = aim_of(variant, grid, headline)
    tuned = fit_tuned(variant.learner, train, prepared, aim, seed, fitted)
    model, choice = tuned.model, tuned.choice
    rows = [choice.best if isinstance(b, str | None) else fitted.index(b) for b in reported]
    weights: np.ndarray = np.empty(0)
    if isinstance(model, BayesModel) and variant.kind.learner.weights != "none":
        weights = np.full(model.weights.shape[1:], np.nan)
        used = model.tables.informative
        weights[:, used] = model.weights[choice.best][:, used]
    probability = sigmoid(model.log_odds(test))[rows]
    if np.isnan(probability).any():
        raise ValueError("the method gave a probability that is not a number")
    remarks = np.array([*getattr(model, "remarks", []), *choice.remarks], str)
    return FoldFit(
        probability,
        choice.thresholds[rows],
        model.converged[rows],
        np.array(tuned.balances[choice.best]),
        weights,
        remarks,
    )
