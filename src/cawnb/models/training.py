"""Train one method on one fold, across the λ grid, and predict the rows held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cawnb.data.sample import Columns, Sample
from cawnb.models.bayes import BayesModel
from cawnb.models.losses import sigmoid
from cawnb.models.methods import Variant
from cawnb.models.tuning import choose_balance

Balance = float | str | None


@dataclass(frozen=True)
class FoldFit:
    """`probability` has a row for each of `reported_balances`, and a column for each test row."""

    probability: np.ndarray
    converged: np.ndarray
    headline_balance: np.ndarray
    weights: np.ndarray


def reported_balances(variant: Variant, grid: list[float], headline: Balance) -> list[Balance]:
    """The grid, with the headline λ and with 1, which is plain CAWNB. None stands for no λ."""
    if not variant.kind.has_lambda:
        return [None]
    if isinstance(headline, str | None):
        return [*sorted({*grid, 1.0}), "auto"]
    return [*sorted({*grid, 1.0, headline})]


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
    chosen = headline if variant.kind.has_lambda else 1.0
    if isinstance(chosen, str | None):
        chosen = choose_balance(variant.learner, train, grid, variant.scoring, seed)
    model = variant.learner.fit(train, prepared, fitted, seed)
    rows = [fitted.index(chosen if isinstance(b, str | None) else b) for b in reported]
    weights: np.ndarray = np.empty(0)
    if isinstance(model, BayesModel) and variant.kind.learner.weights != "none":
        weights = np.full(model.weights.shape[1:], np.nan)
        used = model.tables.informative
        weights[:, used] = model.weights[fitted.index(chosen)][:, used]
    probability = sigmoid(model.log_odds(test))[rows]
    return FoldFit(probability, model.converged[rows], np.array(chosen), weights)
