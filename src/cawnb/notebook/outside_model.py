"""A fitted method of a study that has no model file, such as LightGBM or a user's classifier."""

import warnings
from typing import Any

import numpy as np

from cawnb.errors import DataWarning
from cawnb.estimators.columns import columns_by_name
from cawnb.model.final import Label
from cawnb.report.text.messages import note_text
from cawnb.solvers.losses import sigmoid
from cawnb.study.training.trainer import Trainer
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Columns


class OutsideModel:
    """A study's method that has no model file, fitted on all the rows.

    It reads new rows, calibrates and decides as it did in the study.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    threshold_ : float
        The calibrated risk from which a row is flagged.
    estimator_ : object or None
        The library's own fitted classifier, which takes the study's prepared features.
    """

    def __init__(self, trainer: Trainer, data: Dataset, labels: tuple[Label, Label]):
        tuned, self._rule = trainer.fit_unsaved(trainer.all_rows(data.sample))
        self._model = tuned.fit.model
        self._inner = tuned.inner.get(tuned.balance)
        self._schema = data.description.schema
        self._labels = np.array(labels)
        self._title = trainer.variant.title
        self.classes_ = np.sort(self._labels)
        self.threshold_ = self._rule.threshold
        self.estimator_ = getattr(self._model, "estimator", None)

    def _risk(self, X: Any) -> tuple[np.ndarray, Columns]:
        """Return each row's probability of the positive class, and the columns read from X."""
        columns, notes = columns_by_name(X, self._schema)
        for note in notes:
            warnings.warn(note_text(note), DataWarning, stacklevel=3)
        log_odds = self._model.log_odds(columns)[0]
        risk = self._inner.calibrated(log_odds) if self._inner else sigmoid(log_odds)
        return risk, columns

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the calibrated probability of each of `classes_`."""
        risk, _ = self._risk(X)
        return np.column_stack([1 - risk, risk])[:, np.argsort(self._labels)]

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label, by the study's decision rule."""
        risk, columns = self._risk(X)
        is_flagged = self._rule.flags(risk, self._rule.amounts(columns))
        return self._labels[is_flagged.astype(int)]

    def __repr__(self) -> str:
        return f"OutsideModel({self._title!r})"
