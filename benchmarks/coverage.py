"""How often the answer's interval holds the recommended model's score on a large fresh sample."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import f1_score, roc_auc_score

import cawnb
from benchmarks.measuring import Row

SAMPLES, FRESH_POSITIVES, NEGATIVES_EACH = 200, 10_000, 5
METHODS = ["nb", "logistic", "cawnb-cll", "cawnb-smooth"]
ROWS_OF_A_GROUP, SITE_SIZES, TOP = 4, [413, 164, 20, 3], 0.1


def cases(positives: int, seed: int) -> pd.DataFrame:
    """Four numbers, of falling worth, and a category."""
    random = np.random.default_rng([positives, seed])
    label = np.arange(positives * (1 + NEGATIVES_EACH)) < positives
    numbers = random.normal(size=(4, len(label))) + np.outer([1.0, 0.7, 0.4, 0], label)
    code = pd.Categorical(random.binomial(2, 0.3 + 0.2 * label))
    return pd.DataFrame(numbers.T, columns=list("abcd")).assign(code=code, y=label)


def _in_groups(positives: int, seed: int) -> pd.DataFrame:
    """A group's rows share their label, and most of their values."""
    groups = cases(positives // ROWS_OF_A_GROUP, seed)
    rows = groups.loc[groups.index.repeat(ROWS_OF_A_GROUP)].reset_index(names="id")
    rows[list("abcd")] += np.random.default_rng(seed).normal(0, 0.5, (len(rows), 4))
    return rows


def _at_sites(positives: int, seed: int) -> pd.DataFrame:
    """Each site measures the best attribute with a bias of its own."""
    rows, random = cases(positives, seed), np.random.default_rng(seed)
    site = random.permutation(np.repeat(range(len(SITE_SIZES)), SITE_SIZES))
    return rows.assign(site=site, a=rows.a + random.normal(0, 0.3, len(SITE_SIZES))[site])


def _f1(model: Any, fresh: pd.DataFrame) -> float:
    return f1_score(fresh.y, model.predict(fresh))


def _roc_auc(model: Any, fresh: pd.DataFrame) -> float:
    return roc_auc_score(fresh.y, model.predict_proba(fresh)[:, 1])


def _top_precision(model: Any, fresh: pd.DataFrame) -> float:
    shuffled = fresh.sample(frac=1, random_state=0)
    order = np.argsort(-model.predict_proba(shuffled)[:, 1], kind="stable")
    return shuffled.y.iloc[order[: round(TOP * len(fresh))]].mean()


@dataclass(frozen=True)
class Scenario:
    title: str
    positives: int
    draw: Callable[[int, int], pd.DataFrame] = cases
    draw_fresh: Callable[[int, int], pd.DataFrame] = cases
    truth: Callable[[Any, pd.DataFrame], float] = _f1
    keys: dict[str, Any] = field(default_factory=dict)

    def trial(self, seed: int, fresh: pd.DataFrame) -> list[float]:
        """The answer, its interval, the uncorrected score and the truth."""
        sample = self.draw(self.positives, seed)
        study = cawnb.run(sample, "y", methods=METHODS, n_jobs=1, **self.keys)
        answer = study.answer
        truth = self.truth(study.models[answer["method"]], fresh)
        plain = study.tables["operating-points"].set_index("method").score[answer["method"]]
        return [answer["score"], answer["low"], answer["high"], plain, truth]


_top = partial(Scenario, "`top=10%`", truth=_top_precision, keys={"scoring": f"top={TOP}"})
SCENARIOS = [
    Scenario("F1", 15),
    Scenario("F1", 60),
    Scenario("F1", 300),
    _top(60),
    _top(300),
    Scenario("F1, `group`s of four rows", 120, _in_groups, _in_groups, keys={"group": "id"}),
    Scenario(
        "ROC AUC, `fold` of sites with 413, 164, 20 and 3 rows",
        100,
        _at_sites,
        truth=_roc_auc,
        keys={"fold": "site", "scoring": "roc_auc"},
    ),
]


def measure(folder: Path) -> Iterator[Row]:
    for scenario in SCENARIOS:
        fresh = scenario.draw_fresh(FRESH_POSITIVES, 0)
        trials = Parallel(-1)(delayed(scenario.trial)(seed, fresh) for seed in range(SAMPLES))
        score, low, high, plain, truth = 100 * np.transpose(trials)
        covered = np.mean((low <= truth) & (truth <= high))
        yield Row(
            f"{scenario.title}, {scenario.positives} positives",
            f"Covers {covered:.1%}, at a mean width of {np.mean(high - low):.1f} points. "
            f"Mean error {np.mean(score - truth):+.1f}; {np.mean(plain - truth):+.1f} uncorrected",
        )
