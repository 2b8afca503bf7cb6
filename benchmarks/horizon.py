"""The boosted model against Cox regression, for death within ten years in two cohorts."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from statsmodels.duration.hazard_regression import PHReg

import cawnb
from cawnb.leakage.guards import read_dataset
from cawnb.table.options import ReadingOptions

HORIZON, FOLDS = 3652, 5
# Each file's time, event and columns to leave out. The year of entry decides who is censored.
COHORTS = {
    "rotterdam-survival.csv": ("dtime", "death", ["pid", "year"]),
    "liver.csv.gz": ("futime", "status", []),
}


def _boosted(train: pd.DataFrame, test: pd.DataFrame, time: str, event: str) -> np.ndarray:
    keys = {"follow_up": time, "horizon": HORIZON, "positive": 1, "folds": 2, "repeats": 1}
    model = cawnb.run(train, event, methods=["cawnb-boosted"], n_jobs=1, **keys).best_model
    assert model is not None
    return model.predict_proba(test)[:, 1]


def _cox(train: pd.DataFrame, test: pd.DataFrame, time: str, event: str) -> np.ndarray:
    """Fit on every row's whole follow-up, with skewed counts as logarithms, as an analyst would."""
    both = pd.concat([train, test]).drop(columns=[time, event])
    features = pd.get_dummies(both, drop_first=True, dtype=float)
    skewed = features.columns[features[: len(train)].skew() > 2]
    features[skewed] = np.log1p(features[skewed])
    fitted = features[: len(train)]
    features = (features.fillna(fitted.median()) - fitted.mean()) / fitted.std()
    model = PHReg(train[time], features[: len(train)], status=train[event]).fit()
    hazard = model.baseline_cumulative_hazard_function[0](HORIZON)
    return 1 - np.exp(-hazard * np.exp(features[len(train) :].to_numpy() @ model.params))


def lines() -> Iterator[str]:
    yield "| Cohort | Method | ROC AUC | Brier score | Mean risk | Kaplan–Meier |"
    yield "|---|---|--:|--:|--:|--:|"
    for name, (time, event, dropped) in COHORTS.items():
        file = Path(os.environ["CAWNB_TEST_DATA"]) / "studies" / name
        table = pd.read_csv(file).drop(columns=dropped)
        options = ReadingOptions(event, positive=["1"], follow_up=time, horizon=HORIZON)
        known = read_dataset(file, options)
        folds = list(
            StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(table, table[event])
        )
        for title, method in (("Boosted CAWNBλ", _boosted), ("Cox regression", _cox)):
            risk = np.zeros(len(table))
            for train, test in folds:
                risk[test] = method(table.iloc[train], table.iloc[test], time, event)
            scored, weight = (known.sample.label, risk[known.row]), known.sample.weight
            yield (
                f"| {name.split('.')[0].split('-')[0]} | {title} "
                f"| {roc_auc_score(*scored, sample_weight=weight):.3f} "
                f"| {brier_score_loss(*scored, sample_weight=weight):.4f} "
                f"| {risk.mean():.1%} | {known.sample.prevalence:.1%} |"
            )
