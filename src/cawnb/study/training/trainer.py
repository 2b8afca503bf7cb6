"""Train one method on one dataset: on each fold, and on all the rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from time import process_time

import numpy as np

from cawnb.evaluate.folds import derive_seed, seed_from
from cawnb.evaluate.predictions import Balance, Predictions, Setting
from cawnb.learners.learner import Fit
from cawnb.learners.methods import Variant
from cawnb.model.decision import DecisionRule
from cawnb.model.final import FinalModel
from cawnb.notes import Note, advice, info
from cawnb.solvers.losses import sigmoid
from cawnb.study.training.finishing import NOT_CALIBRATED, final_model
from cawnb.study.training.tuning import (
    TrainingSet,
    Tuned,
    Tuning,
    choose_lambda,
    fit_tuned,
    inner_merit,
)
from cawnb.table.sample import Columns, Sample


def final_random_state(seed: int, dataset: str) -> int:
    return derive_seed(seed, dataset, "final")


def _notes_on(searched: str | None) -> list[Note]:
    return [info("settings_chosen", settings=searched)] if searched else []


@dataclass(frozen=True)
class FoldFit:
    """A method's predictions for one test fold, at each of its trainer's settings.

    `balance` is the λ that the fold chose, and `balance_at_half` the one that serves the goal best
    at the paper's threshold of 0.5. `weights` is the paper's W, for a method that learns it.
    `searched` describes the settings that a `search` chose. `seconds` are the processor time to
    tune and fit, and to predict.
    """

    points: dict[Setting, Predictions]
    balance: float = 1.0
    balance_at_half: Balance = None
    weights: np.ndarray | None = None
    notes: Sequence[Note] = ()
    searched: str | None = None
    seconds: tuple[float, float] = (0.0, 0.0)

    @property
    def headline(self) -> Predictions:
        return next(point for setting, point in self.points.items() if setting.headline)

    @property
    def by_balance(self) -> dict[Balance, Predictions]:
        """The first predictions at each λ, which are those at the method's own threshold."""
        by_balance: dict[Balance, Predictions] = {}
        for setting, point in self.points.items():
            by_balance.setdefault(setting.balance, point)
        return by_balance

    def at(self, settings: list[Setting]) -> list[Predictions]:
        """Return the predictions at these settings, which may apply other thresholds to a λ."""
        models = self.by_balance
        if "auto" in models:
            models["auto"] = models[self.balance_at_half]
        points = []
        for setting in settings:
            if setting in self.points:
                points.append(self.points[setting])
            else:
                model, threshold = models[setting.balance], np.array(setting.threshold)
                flagged = model.probability >= threshold
                point = Predictions(
                    model.probability, model.risk, flagged, threshold, setting=setting
                )
                points.append(point)
        return points


@dataclass(frozen=True)
class FinalFit:
    """A model fitted on all the rows. `variant` has the settings that a `search` chose."""

    final: FinalModel
    variant: Variant
    notes: list[Note]


@dataclass(frozen=True)
class Trained:
    """One method's fits. `folds` may be read more than once. `holdout` predicts the test rows."""

    folds: Iterable[FoldFit]
    final: FinalFit | None
    holdout: FoldFit | None


@dataclass(frozen=True)
class Trainer:
    """Trains one method on one dataset.

    No seed depends on the method's name, so all methods get the same inner folds.
    """

    dataset: str
    variant: Variant
    grid: list[float]
    headline: Balance
    seed: int

    @property
    def headline_balance(self) -> Balance:
        """Return the headline λ. It is "auto" if λ is only a threshold and a rule is fitted."""
        if not self.variant.kind.has_lambda:
            return None
        is_replaced = self.variant.kind.lambda_is_threshold and self.variant.threshold == "auto"
        return "auto" if is_replaced else self.headline

    @property
    def reported_balances(self) -> list[Balance]:
        """Return the values of λ to report: the grid, the headline λ and 1 (plain CAWNB)."""
        if not self.variant.kind.has_lambda:
            return [None]
        fixed = [] if isinstance(self.headline, str | None) else [self.headline]
        chosen = ["auto"] if self.headline_balance == "auto" else []
        return [*sorted({*self.grid, 1.0, *fixed}), *chosen]

    @property
    def _tuning(self) -> Tuning:
        variant, kind = self.variant, self.variant.kind
        candidates = [1.0]
        if kind.has_lambda:
            candidates = self.grid if isinstance(self.headline, str | None) else [self.headline]
        return Tuning(candidates, variant.goal, variant.threshold, kind.lambda_is_threshold)

    def all_rows(self, sample: Sample) -> TrainingSet:
        """Return the training set of the final model.

        It is seeded as an estimator would be, so that refitting a clone gives the same model.
        """
        random_state = np.random.RandomState(final_random_state(self.seed, self.dataset))
        return TrainingSet(sample, seed_from(random_state))

    @property
    def settings(self) -> list[Setting]:
        """Return the settings at which a fold is predicted: each λ at the method's threshold.

        If that is fixed, the headline λ with a fitted rule follows, so that the method can be
        compared fairly with those that have one.
        """
        threshold, headline = self.variant.threshold, self.headline_balance
        settings = [Setting(each, threshold, each == headline) for each in self.reported_balances]
        if threshold != "auto":
            return [*settings, Setting(headline, "auto", headline=False)]
        if self.variant.kind.lambda_is_threshold:
            # Here λ only moves the threshold, so a fitted rule would make every λ the same.
            return [each if each.headline else each._replace(threshold=0.5) for each in settings]
        return settings

    def fit_fold(self, train: TrainingSet, test: Columns) -> FoldFit:
        """Tune and fit at every λ on `train`, and predict `test`."""
        reported, tuning = self.reported_balances, self._tuning
        grid = [balance for balance in reported if not isinstance(balance, str | None)] or [1.0]
        if import_libraries := getattr(self.variant.learner, "import_libraries", None):
            import_libraries()
        started = process_time()
        variant, searched = self._search_settings(train)
        tuned = fit_tuned(variant.learner, train, tuning, grid)
        fitted = process_time()
        log_odds = self._log_odds(tuned, test)
        seconds = fitted - started, process_time() - fitted
        fit, inner = tuned.fit, tuned.inner.get(tuned.balance)
        best = fit.balances.index(tuned.balance)
        if tuning.lambda_is_threshold:
            at_half = grid[0]
            points, risk = self._predict_extension(tuned, log_odds, train.sample, test)
        else:
            at_half = choose_lambda(tuned.inner, tuning.candidates, tuning.goal, 0.5)
            models = [best if isinstance(b, str | None) else grid.index(b) for b in reported]
            points, risk = self._predict(tuned, log_odds, models, train.sample, test)
        if any(np.isnan(point.probability).any() for point in points):
            raise ValueError("the method gave a probability that is not a number")
        if self.variant.threshold != "auto":
            rule = replace(tuning, threshold="auto").rule(inner, train.sample)
            headline = points[reported.index(self.headline_balance)]
            points.append(replace(headline, flagged=rule.flags(risk, rule.amounts(test))))
        by_setting = {}
        for setting, point in zip(self.settings, points, strict=True):
            # Only the headline λ is calibrated.
            point_risk = risk if setting.balance == self.headline_balance else None
            by_setting[setting] = replace(point, setting=setting, risk=point_risk)
        notes = [*_notes_on(searched), *fit.notes, *([] if inner else [NOT_CALIBRATED])]
        if not fit.converged.all():
            notes.append(advice("not_converged"))
        weights = self._learned_weights(fit, best)
        return FoldFit(by_setting, tuned.balance, at_half, weights, notes, searched, seconds)

    def _log_odds(self, tuned: Tuned, test: Columns) -> np.ndarray:
        """Return the log-odds with axes (λ, row) or, of an extension, its calibrated ones."""
        if not self._tuning.lambda_is_threshold:
            return tuned.fit.model.log_odds(test)
        model, inner = tuned.fit.additive(), tuned.inner.get(tuned.balance)
        if not inner:
            return model.log_odds(test)
        return inner.calibration.curve(model.calibrated(inner.calibration.line).log_odds(test))

    def _predict(
        self, tuned: Tuned, log_odds: np.ndarray, models: list[int], train: Sample, test: Columns
    ) -> tuple[list[Predictions], np.ndarray]:
        """Return the predictions of the fit's `models`, and the calibrated risks of the best.

        Thresholds are reported on the scale of each model's uncalibrated probabilities.
        """
        balances = tuned.fit.balances
        probabilities, points = sigmoid(log_odds), []
        for index in models:
            inner = tuned.inner.get(balances[index]) if self.variant.threshold == "auto" else None
            rule = self._tuning.rule(inner, train)
            risk = inner.calibrated(log_odds[index]) if inner else probabilities[index]
            point = Predictions.of(rule, risk, rule.amounts(test), self.variant.capacity)
            if inner:
                threshold = np.asarray(inner.calibration.uncalibrated(point.threshold))
                point = replace(point, probability=probabilities[index], threshold=threshold)
            points.append(point)
        best_log_odds = log_odds[balances.index(tuned.balance)]
        inner = tuned.inner.get(tuned.balance)
        return points, inner.calibrated(best_log_odds) if inner else sigmoid(best_log_odds)

    def _predict_extension(
        self, tuned: Tuned, log_odds: np.ndarray, train: Sample, test: Columns
    ) -> tuple[list[Predictions], np.ndarray]:
        """Predict with the one calibrated model. A fixed λ is reported as dividing its odds."""
        risk, inner = sigmoid(log_odds), tuned.inner.get(tuned.balance)
        threshold = 0.5 if isinstance(self.variant.threshold, str) else self.variant.threshold
        balances = [b for b in self.reported_balances if not isinstance(b, str | None)]
        probabilities = (risk / (risk + balance * (1 - risk)) for balance in balances)
        points = [Predictions.of(DecisionRule(threshold), each) for each in probabilities]
        if self.headline_balance == "auto":
            rule = self._tuning.rule(inner, train)
            points.append(Predictions.of(rule, risk, rule.amounts(test), self.variant.capacity))
        return points, risk

    def fit_final(self, rows: TrainingSet) -> FinalFit | None:
        """Fit the final model on all the rows, or return None if it could not be saved."""
        if not self.variant.kind.family:
            return None
        variant, searched = self._search_settings(rows)
        final, notes = final_model(variant.learner, rows, self._tuning, calibrates=True)
        if not final.converged:
            notes.append(advice("not_converged"))
        return FinalFit(final, variant, _notes_on(searched) + notes)

    def fit_unsaved(self, rows: TrainingSet) -> tuple[Tuned, DecisionRule]:
        """Fit a method that has no model file, and return it with its rule on calibrated risks."""
        tuned = fit_tuned(self._search_settings(rows)[0].learner, rows, self._tuning)
        return tuned, self._tuning.rule(tuned.inner.get(tuned.balance), rows.sample)

    def _search_settings(self, rows: TrainingSet) -> tuple[Variant, str | None]:
        """Return the variant with the best settings of its `search`, and their description.

        Ties go to the first combination.
        """
        if "search" not in self.variant.settings:
            return self.variant, None

        def search() -> tuple[str, Variant]:
            alternatives = self.variant.alternatives()
            return max(
                alternatives, key=lambda pair: inner_merit(pair[1].learner, rows, self._tuning)
            )

        description, best = rows.cached(repr((self.variant, self._tuning)), search)
        return best, description

    def _learned_weights(self, fit: Fit, best: int) -> np.ndarray | None:
        """Return the paper's weights W at the chosen λ, with axes (class, attribute).

        An attribute that the model does not use has NaN.
        """
        kind = self.variant.kind
        if kind.family != "bayes" or kind.learner.weights == "none":
            return None
        weights = fit.details_at(best)["weights"]
        used = [feature.attribute for feature in fit.additive(best).features]
        return np.where(np.isin(np.arange(weights.shape[1]), used), weights, np.nan)
