"""What the user gets: best.json on new rows, against the other ways to choose a model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import average_precision_score

import cawnb
from benchmarks.contest import FIELD

POSITIVES, MOST_NEW_ROWS, FEWEST_NEW_POSITIVES = (50, 150, 1000), 15_000, 50
CHOICES = ("best.json", "The boosted model", "The top row by F1", "Default CatBoost")


def _catboost_risks(train: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    words = list(train.select_dtypes(exclude=["number", "bool"]))
    X, X_new = (
        rows.drop(columns="y").astype(dict.fromkeys(words, object)) for rows in (train, new)
    )
    blanks = dict.fromkeys(words, "")
    model = catboost.CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    model.fit(X.fillna(blanks), train["y"], cat_features=words)
    return model.predict_proba(X_new.fillna(blanks))[:, 1]


def _trial(file: Path, positives: int) -> list[float] | None:
    """Return each choice's average precision, and whether best.json is another than the default."""
    table = pd.read_parquet(file).sample(frac=1, random_state=0)
    if table["y"].sum() < positives + FEWEST_NEW_POSITIVES:
        return None
    rows = int(np.searchsorted(table["y"].cumsum(), positives)) + 1
    train, new = table[:rows], table[rows:][:MOST_NEW_ROWS]
    # The suite's columns are all known in advance.
    study = cawnb.run(train, "y", keep=list(train.drop(columns="y")), n_jobs=1)
    top = study.tables["operating-points"].set_index("method")["score"].idxmax()
    models: list[Any] = [study.best_model, study.models["cawnb-boosted"], study.models[top]]
    risks = [*(model.predict_proba(new)[:, 1] for model in models), _catboost_risks(train, new)]
    has_left = study.answer["method"] != "cawnb-boosted"
    return [*(average_precision_score(new["y"], risk) for risk in risks), has_left]


def lines() -> Iterator[str]:
    yield f"| Positives | Tasks | {' | '.join(CHOICES)} | Another method was recommended |"
    yield "|--:" * (len(CHOICES) + 3) + "|"
    for positives in POSITIVES:
        trials = Parallel(-1)(delayed(_trial)(file, positives) for file in FIELD.files())
        *scores, has_left = np.transpose([trial for trial in trials if trial])
        means = " | ".join(f"{each.mean():.3f}" for each in scores)
        yield f"| {positives:,} | {len(has_left)} | {means} | {has_left.sum():.0f} |"
