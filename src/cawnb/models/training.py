"""Train one method on one fold, across the λ grid, and predict the rows held out."""

from dataclasses import dataclass

import numpy as np

from cawnb.data.sample import Columns
from cawnb.models.decision.fitting import TrainingSet
from cawnb.models.decision.tuning import Aim, fit_tuned, inner_merit
from cawnb.models.methods import Variant
from cawnb.solvers.losses import sigmoid

Balance = float | str | None


@dataclass(frozen=True)
class FoldFit:
    """The first three have a row for each reported λ; `calibrated` is the headline λ's."""

    probability: np.ndarray
    threshold: np.ndarray
    converged: np.ndarray
    headline_balance: np.ndarray
    weights: np.ndarray
    remarks: np.ndarray
    calibrated: np.ndarray


def reported_balances(variant: Variant, grid: list[float], headline: Balance) -> list[Balance]:
    """The grid, with the headline λ and with 1, which is plain CAWNB. None stands for no λ."""
    if not variant.kind.has_lambda:
        return [None]
    if isinstance(headline, str | None):
        return [*sorted({*grid, 1.0}), "auto"]
    return [*sorted({*grid, 1.0, headline})]


def fitted_balances(variant: Variant, grid: list[float], headline: Balance) -> list[float]:
    reported = reported_balances(variant, grid, headline)
    return [balance for balance in reported if not isinstance(balance, str | None)] or [1.0]


def aim_of(variant: Variant, grid: list[float], headline: Balance) -> Aim:
    candidates = [1.0]
    if variant.kind.has_lambda:
        candidates = grid if isinstance(headline, str | None) else [headline]
    return Aim(candidates, variant.goal, variant.threshold_rule)


def searched(variant: Variant, train: TrainingSet, aim: Aim) -> tuple[Variant, list[str]]:
    """The best combination of its `search` on these rows, with a remark. Ties go to the first."""
    if "search" not in variant.settings:
        return variant, []
    words, best = train.once(
        repr((variant, aim)),
        lambda: max(
            variant.alternatives(), key=lambda pair: inner_merit(pair[1].learner, train, aim)
        ),
    )
    return best, [f"chose {words}"]


def train_fold(
    variant: Variant,
    train: TrainingSet,
    test: Columns,
    grid: list[float],
    headline: Balance,
) -> FoldFit:
    reported = reported_balances(variant, grid, headline)
    fitted = fitted_balances(variant, grid, headline)
    aim = aim_of(variant, grid, headline)
    chosen, remarks = searched(variant, train, aim)
    tuned = fit_tuned(chosen.learner, train, aim, fitted, calibrates=True)
    model, choice = tuned.model, tuned.choice
    rows = [choice.best if isinstance(b, str | None) else fitted.index(b) for b in reported]
    weights: np.ndarray = np.empty(0)
    if variant.kind.family == "bayes" and variant.kind.learner.weights != "none":
        weights = np.full(model.weights.shape[1:], np.nan)
        used = model.tables.informative
        weights[:, used] = model.weights[choice.best][:, used]
    log_odds = model.log_odds(test)
    probability = sigmoid(log_odds)[rows]
    if np.isnan(probability).any():
        raise ValueError("the method gave a probability that is not a number")
    remarks += [*getattr(model, "remarks", []), *choice.remarks]
    if tuned.inner:
        calibrated = tuned.inner.calibrated(log_odds[choice.best])
    else:
        calibrated = sigmoid(log_odds[choice.best])
        remarks.append("had too few rows to calibrate")
    return FoldFit(
        probability,
        choice.thresholds[rows],
        model.converged[rows],
        np.array(tuned.balances[choice.best]),
        weights,
        np.array(remarks, str),
        calibrated,
    )
