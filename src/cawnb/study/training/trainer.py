"""Train one method on one dataset: on each fold, and on all the rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self

import numpy as np

from cawnb.evaluate.ranking import riskiest
from cawnb.evaluate.seeds import derive_seed, seed_from
from cawnb.evaluate.splits import Place, Splits
from cawnb.learners.methods import Variant
from cawnb.model.final import FinalModel
from cawnb.solvers.losses import sigmoid
from cawnb.study.training.blocks import Blocks
from cawnb.study.training.finishing import final_model
from cawnb.study.training.preparing import PreparedFold
from cawnb.study.training.sharing import OuterFold, SharedSplit
from cawnb.study.training.training_set import TrainingSet
from cawnb.study.training.tuning import Tuned, Tuning, fit_tuned, inner_merit
from cawnb.table.sample import Columns, Sample

# A λ, "auto" for the one that each fold chooses, or None for a method without one.
Balance = float | str | None


def final_random_state(seed: int, dataset: str) -> int:
    return derive_seed(seed, dataset, "final")


@dataclass(frozen=True)
class FoldFit:
    """The first three have a row for each reported λ; `calibrated` is the headline λ's.

    A `capacity` is the share of the test rows to flag, in place of the threshold.
    """

    probability: np.ndarray
    threshold: np.ndarray
    converged: np.ndarray
    headline_balance: float
    weights: np.ndarray
    remarks: list[str]
    calibrated: np.ndarray
    capacity: float | None = None

    @classmethod
    def at_one_setting(
        cls,
        probability: np.ndarray,
        threshold: float,
        calibrated: np.ndarray,
        capacity: float | None,
        remarks: list[str],
    ) -> Self:
        """For predictions that no learner made here."""
        rows = probability[None], np.array([threshold]), np.array([True])
        return cls(*rows, 1.0, np.empty(0), remarks, calibrated, capacity)

    def decide(self, row: int, weight: np.ndarray) -> tuple[float, np.ndarray]:
        """At one λ: the threshold, and each test row's flag, which is a fraction on a tied cut."""
        if self.capacity:
            return riskiest(self.probability[row], weight, self.capacity)
        return float(self.threshold[row]), self.probability[row] >= self.threshold[row]

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self, probability=self.probability[:, rows], calibrated=self.calibrated[rows]
        )


@dataclass(frozen=True)
class FinalFit:
    """The model of all the rows. `variant` has the settings that a `search` chose."""

    final: FinalModel
    variant: Variant
    remarks: list[str]


@dataclass(frozen=True)
class Trained:
    """One method's fits. `folds` may be read more than once. `holdout` predicts the test rows."""

    folds: Iterable[FoldFit]
    final: FinalFit | None
    holdout: FoldFit | None


@dataclass(frozen=True)
class Trainer:
    """No seed holds the method's name, so all methods get the same inner folds."""

    dataset: str
    variant: Variant
    grid: list[float]
    headline: Balance
    seed: int

    @classmethod
    def restore(cls, stored: dict[str, Any], sample: Sample) -> Self:
        return replace(cls(**stored), variant=Variant(**stored["variant"]).on(sample))

    @property
    def reported_balances(self) -> list[Balance]:
        """The grid, with the headline λ and with 1, which is plain CAWNB."""
        if not self.variant.kind.has_lambda:
            return [None]
        if isinstance(self.headline, str | None):
            return [*sorted({*self.grid, 1.0}), "auto"]
        return [*sorted({*self.grid, 1.0, self.headline})]

    @property
    def _tuning(self) -> Tuning:
        candidates = [1.0]
        if self.variant.kind.has_lambda:
            candidates = self.grid if isinstance(self.headline, str | None) else [self.headline]
        return Tuning(candidates, self.variant.goal, self.variant.threshold_rule)

    def all_rows(self, sample: Sample) -> TrainingSet:
        """Seeded as an estimator would be, so that a clone of the final model refits to it."""
        random_state = np.random.RandomState(final_random_state(self.seed, self.dataset))
        return TrainingSet(sample, seed_from(random_state))

    def fit_folds(
        self,
        sample: Sample,
        splits: Splits,
        places: Iterable[Place],
        prepared: Iterable[PreparedFold],
    ) -> Iterator[FoldFit]:
        """No fold's result depends on which other `places` are asked for."""
        preparation, remaining = self.variant.learner.preparation, iter(prepared)
        for repeat, own in groupby(places, key=lambda place: place.repeat):
            blocks = Blocks.of(sample, splits, repeat)
            shared = blocks and SharedSplit(
                blocks, derive_seed(self.seed, self.dataset, repeat, "inner")
            )
            for place, ready in zip(own, remaining, strict=False):
                train, test = map(sample.with_columns(ready.words).take, splits.rows(*place))
                seed = derive_seed(self.seed, self.dataset, *place)
                rows = TrainingSet(train, seed, {preparation: ready.own})
                if shared and not ready.words:
                    shared.take_prepared(preparation, ready.inner)
                    rows = OuterFold(train, seed, rows.cache, split=shared, fold=place.fold)
                yield self.fit_fold(rows, test.columns)

    def fit_fold(self, train: TrainingSet, test: Columns) -> FoldFit:
        """Tune and fit at every λ on `train`, and predict `test`."""
        reported = self.reported_balances
        fitted = [balance for balance in reported if not isinstance(balance, str | None)] or [1.0]
        variant, remarks = self._searched(train)
        tuned = fit_tuned(variant.learner, train, self._tuning, fitted, calibrates=True)
        fit, choice = tuned.fit, tuned.choice
        rows = [choice.best if isinstance(b, str | None) else fitted.index(b) for b in reported]
        log_odds = fit.model.log_odds(test)
        probability = sigmoid(log_odds)[rows]
        if np.isnan(probability).any():
            raise ValueError("the method gave a probability that is not a number")
        remarks += [*fit.remarks, *choice.remarks]
        if tuned.inner:
            calibrated = tuned.inner.calibrated(log_odds[choice.best])
        else:
            calibrated = sigmoid(log_odds[choice.best])
            remarks.append("could not hold out rows of both classes to calibrate on")
        return FoldFit(
            probability,
            choice.thresholds[rows],
            fit.converged[rows],
            float(fit.balances[choice.best]),
            self._learned_weights(tuned),
            remarks,
            calibrated,
            self.variant.capacity,
        )

    def fit_final(self, rows: TrainingSet) -> FinalFit | None:
        """None for a method whose model cannot be saved."""
        if not self.variant.kind.family:
            return None
        variant, choices = self._searched(rows)
        final, remarks = final_model(variant.learner, rows, self._tuning, calibrates=True)
        if not final.converged:
            remarks.append("did not converge")
        return FinalFit(final, variant, choices + remarks)

    def _searched(self, rows: TrainingSet) -> tuple[Variant, list[str]]:
        """The best combination of its `search`, with a remark. Ties go to the first."""
        if "search" not in self.variant.settings:
            return self.variant, []

        def search() -> tuple[str, Variant]:
            alternatives = self.variant.alternatives()
            return max(
                alternatives, key=lambda pair: inner_merit(pair[1].learner, rows, self._tuning)
            )

        words, best = rows.cached(repr((self.variant, self._tuning)), search)
        return best, [f"chose {words}"]

    def _learned_weights(self, tuned: Tuned) -> np.ndarray:
        """The paper's W at the chosen λ, with NaN where an attribute says nothing."""
        kind, best = self.variant.kind, tuned.choice.best
        if kind.family != "bayes" or kind.learner.weights == "none":
            return np.empty(0)
        weights = tuned.fit.details_at(best)["weights"]
        used = [feature.attribute for feature in tuned.fit.additive(best).features]
        return np.where(np.isin(np.arange(weights.shape[1]), used), weights, np.nan)
