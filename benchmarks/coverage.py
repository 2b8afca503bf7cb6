"""How often the answer's interval holds the recommended model's F1 on a large fresh sample."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import cawnb
from benchmarks.measuring import Row

SAMPLES, FRESH_POSITIVES, NEGATIVES_EACH = 200, 10_000, 5
METHODS = ["nb", "logistic", "cawnb-cll", "cawnb-smooth"]


def _draw(positives: int, seed: int) -> pd.DataFrame:
    """Four numbers, of falling worth, and a category."""
    random = np.random.default_rng([positives, seed])
    label = np.arange(positives * (1 + NEGATIVES_EACH)) < positives
    numbers = random.normal(size=(4, len(label))) + np.outer([1.0, 0.7, 0.4, 0], label)
    code = pd.Categorical(random.binomial(2, 0.3 + 0.2 * label))
    return pd.DataFrame(numbers.T, columns=list("abcd")).assign(code=code, y=label)


def _trial(sample: pd.DataFrame, fresh: pd.DataFrame) -> list[float]:
    """The answer, its interval, the uncorrected score and the truth."""
    study = cawnb.run(sample, "y", methods=METHODS, repeats=1)
    answer = study.answer
    truth = f1_score(fresh.y, study.models[answer["method"]].predict(fresh))
    plain = study.tables["operating-points"].set_index("method").score[answer["method"]]
    return [answer["score"], answer["low"], answer["high"], plain, truth]


def measure(folder: Path) -> Iterator[Row]:
    fresh = _draw(FRESH_POSITIVES, 0)
    for positives in (60, 300):
        trials = [_trial(_draw(positives, seed), fresh) for seed in range(SAMPLES)]
        score, low, high, plain, truth = np.transpose(trials)
        covered, error = np.mean((low <= truth) & (truth <= high)), 100 * np.mean(score - truth)
        title = f"{positives} positives"
        result = f"{covered:.1%}, at a mean width of {100 * np.mean(high - low):.1f} points"
        yield Row(f"{title}: the interval covers", result)
        result = f"{error:+.1f} points; {100 * np.mean(plain - truth):+.1f} without the correction"
        yield Row(f"{title}: mean error", result)
