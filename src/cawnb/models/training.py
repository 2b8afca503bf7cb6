"""Train one method on one fold, across the λ grid, and predict the rows held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.data.sample import Columns, Sample
from cawnb.models.bayes import BayesModel
from cawnb.models.learner import aiming
from cawnb.models.losses import sigmoid
from cawnb.models.methods import Variant
from cawnb.models.tuning import Choice, choose, inner_predictions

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


def candidates(variant: Variant, grid: list[float], headline: Balance) -> list[float]:
    """The values from which the headline λ is chosen."""
    if not variant.kind.has_lambda:
        return [1.0]
    return grid if isinstance(headline, str | None) else [headline]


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
    learner, goal, rule = variant.learner, variant.goal, variant.threshold_rule
    choices = candidates(variant, grid, headline)
    if aimer := aiming(learner, choices, goal, rule):
        model = aimer.fit(train, prepared, fitted, seed, goal)
        fitted = model.balances.tolist()
        choice = Choice(np.full(len(fitted), rule), len(fitted) - 1, [])
    else:
        is_tuned = len(choices) > 1 or isinstance(rule, str)
        inner = inner_predictions(learner, train, fitted, seed) if is_tuned else None
        choice = choose(inner, fitted, choices, goal, rule)
        model = learner.fit(train, prepared, fitted, seed)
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
        np.array(fitted[choice.best]),
        weights,
        remarks,
    )
