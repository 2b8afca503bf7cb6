"""A finished comparison, as Python objects."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin
from threadpoolctl import threadpool_limits

from cawnb.analyses.analysis import DatasetResult
from cawnb.errors import DataWarning, InputError, suggestion
from cawnb.estimators.arguments import columns_by_name
from cawnb.estimators.base import BinaryEstimator
from cawnb.estimators.saving import as_estimator
from cawnb.learners.methods import Variant
from cawnb.model.decision import DecisionRule
from cawnb.model.final import Label
from cawnb.report.page.render import render_page, render_summary
from cawnb.report.tables.csv_files import TidyTable, cell
from cawnb.report.tables.parquet_files import fold_predictions, holdout_predictions
from cawnb.report.tables.tidy import tidy_tables
from cawnb.report.text.messages import note_text
from cawnb.report.text.terminal import terminal_answer
from cawnb.solvers.losses import sigmoid
from cawnb.storage import write_text
from cawnb.study.fitted import FittedStudy
from cawnb.study.saving import labels_of, saved_model
from cawnb.study.training.trainer import Trainer
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Columns


class OutsideModel(ClassifierMixin, BaseEstimator):
    """A study's method that has no model file, fitted on all the rows.

    It reads new rows, calibrates and decides as it did in the study.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    threshold_ : float
        The calibrated risk from which a row is flagged. Set it to move the decision rule.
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
        self.estimator_ = getattr(self._model, "estimator", None)

    def fit(self, X: Any, y: Any) -> Self:
        """Refuse to be fitted again. scikit-learn's tools only check that this exists."""
        raise InputError(f"Only a study can fit {self!r}. Call cawnb.run on the new rows.")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def __sklearn_clone__(self) -> Self:
        return self

    @property
    def threshold_(self) -> float:
        return self._rule.threshold

    @threshold_.setter
    def threshold_(self, threshold: float) -> None:
        self._rule = DecisionRule.plain(threshold)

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

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"OutsideModel({self._title!r})"


class Study:
    """One dataset's comparison of methods. `cawnb.run` makes it, and printing it gives its answer.

    Attributes
    ----------
    answer : Series
        The row of answer.csv: the recommended `method`, and its `score` from `low` to `high`.
    tables : mapping of str to DataFrame
        The result tables by the names of their files, such as "summary" or "predictions".
    models : mapping of str to estimator
        Each method, fitted on all the rows. `save_model` keeps one of cawnb's own. Any other has
        `predict` and `predict_proba`, and is fitted when it is first asked for.
    best_model : estimator or None
        The best of cawnb's own `models`, which the workflow saves as best.json.

    References
    ----------
    docs/results.md describes the tables.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> import cawnb
    >>> frame = load_breast_cancer(as_frame=True).frame
    >>> study = cawnb.run(frame, "target", methods=["nb", "logistic"], repeats=1)
    >>> study.tables["summary"].query("headline")["method"].tolist()
    ['nb', 'logistic']
    >>> study.best_model.predict(frame[:2]).tolist()
    [0, 0]
    >>> study.save_report("report.html")
    """

    def __init__(self, result: DatasetResult, fitted: FittedStudy, sha256: str | None):
        self._result, self._fitted, self._sha256 = result, fitted, sha256

    @property
    def answer(self) -> pd.Series:
        return self.tables["answer"].iloc[0].rename(None)

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        tables, fitted = tidy_tables([self._result]), self._fitted
        makers = {name: partial(_as_frame, table) for name, table in tables.items()}
        makers["predictions"] = partial(_batches_as_frame, fold_predictions, fitted)
        if fitted.test:
            makers["holdout-predictions"] = partial(_batches_as_frame, holdout_predictions, fitted)
        return _Lazy("table", makers)

    @cached_property
    def models(self) -> Mapping[str, Any]:
        variants = self._result.variants
        return _Lazy("model", {variant.name: partial(self._model, variant) for variant in variants})

    def _model(self, variant: Variant) -> BinaryEstimator | OutsideModel:
        """Return a method's final model as an estimator, or fit one if the study kept none."""
        if fit := self._result.final_fits.get(variant.name):
            packages = {"cawnb": metadata.version("cawnb")}
            return as_estimator(saved_model(self._result, fit, self._sha256, packages))
        data, trainer = self._fitted.data, self._fitted.design.trainer(variant)
        with threadpool_limits(1):
            return OutsideModel(trainer, data, labels_of(data.description))

    @property
    def best_model(self) -> BinaryEstimator | None:
        best = self._result.answer.saved
        return self.models[best.name] if best else None

    def save_report(self, path: str | Path) -> None:
        """Write the HTML report, which `cawnb run` saves as report.html.

        Parameters
        ----------
        path : str or Path
            The file. An existing one is replaced once the new one is complete.
        """
        path = Path(path).expanduser()
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file, such as report.html.")
        results = [self._result]
        provenance = {
            "Seed": self._result.design.seed,
            "Packages": f"cawnb {metadata.version('cawnb')}",
        }
        if self._sha256:
            provenance[f"SHA-256 of {self._result.name}"] = self._sha256
        name = self._result.name
        write_text(path, render_page(name, results, provenance))

    def __repr__(self) -> str:
        return terminal_answer([self._result])

    def _repr_html_(self) -> str:
        return render_summary(self._result)


class _Lazy(Mapping[str, Any]):
    """A mapping that makes each value on first access, as it may be large or slow to fit."""

    def __init__(self, noun: str, makers: Mapping[str, Callable[[], Any]]):
        self._noun, self._makers = noun, makers
        self._made: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._makers:
            raise KeyError(f"There is no {self._noun} {name!r}. {suggestion(name, self._makers)}")
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"{self._noun.capitalize()}s: {', '.join(self)}"


def _as_frame(table: TidyTable) -> pd.DataFrame:
    """Return a result table as pandas would read it from its CSV file.

    A column such as `lambda` is therefore text if any of its cells is "auto".
    """
    frame = pd.DataFrame(list(table.rows), columns=table.header, dtype=object)
    for name, values in frame.items():
        if any(isinstance(value, str) for value in values):
            frame[name] = [cell(value) if isinstance(value, float) else value for value in values]
    return frame.where(frame.notna(), np.nan).infer_objects()


def _batches_as_frame(
    batches_of: Callable[[FittedStudy], Iterable[pa.RecordBatch]], study: FittedStudy
) -> pd.DataFrame:
    """Concatenate Arrow batches into a DataFrame, with dictionary columns as plain strings."""
    table = pa.Table.from_batches(batches_of(study))
    decoded_fields = [
        field.with_type(pa.string()) if pa.types.is_dictionary(field.type) else field
        for field in table.schema
    ]
    return table.cast(pa.schema(decoded_fields)).to_pandas()
