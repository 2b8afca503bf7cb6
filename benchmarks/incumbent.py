"""How often an incumbent is declared beaten, and how often the gain's interval holds the truth."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

import cawnb
from benchmarks.coverage import FRESH_POSITIVES, METHODS, SAMPLES, cases
from cawnb.evaluate.confusion import confusion
from cawnb.evaluate.goals import Goal
from cawnb.study.incumbent import Rule
from cawnb.table.dataset import Incumbent
from cawnb.table.sample import Sample

# The noise that is added to the true log-odds, whose own spread is about 1.4.
INCUMBENTS = {"The true risk": 0.0, "A noisy score": 1.5}
SETTINGS = [*product(INCUMBENTS, ["f1"], (60, 300)), ("The true risk", "roc_auc", 300)]


def _scored(positives: int, seed: int, noise: float) -> pd.DataFrame:
    rows, random = cases(positives, seed), np.random.default_rng([seed, 1])
    log_odds = rows[list("abc")] @ [1.0, 0.7, 0.4] + np.log(7 / 3) * rows.code.astype(int)
    return rows.assign(in_use=log_odds + noise * random.normal(size=len(rows)))


def _score(goal: Goal, flags: np.ndarray, risk: np.ndarray, label: np.ndarray) -> float:
    weight = np.ones(len(label))
    if goal.is_threshold_free:
        return float(goal.score_probabilities(risk[None], label, weight)[0])
    return float(goal.score(confusion(flags, label, weight)))


def _trial(sample: pd.DataFrame, fresh: pd.DataFrame, goal: Goal) -> list[float]:
    """The gain's ends, and the true gain of the two as they were fitted on the whole sample."""
    study = cawnb.run(
        sample, "y", methods=METHODS, repeats=1, n_jobs=1, incumbent="in_use", scoring=str(goal)
    )
    model, label = study.models[study.answer["method"]], fresh.y.to_numpy()
    rows = Sample((), sample.y.to_numpy(), np.ones(len(sample)))
    rule = Rule.learn(Incumbent("in_use", "score"), sample.in_use.to_numpy(), rows, goal, None)
    in_use = fresh.in_use.to_numpy()
    ours = _score(goal, model.predict(fresh), model.predict_proba(fresh)[:, 1], label)
    theirs = _score(goal, rule.flags(in_use), rule.direction * in_use, label)
    return [study.answer["gain_low"], study.answer["gain_high"], ours - theirs]


def lines() -> Iterator[str]:
    yield "| In use | Goal | Positives | True gain | Declared beaten | The interval covers |"
    yield "|---|---|--:|--:|--:|--:|"
    for name, scoring, positives in SETTINGS:
        noise, goal = INCUMBENTS[name], Goal.parse(scoring)
        fresh = _scored(FRESH_POSITIVES, 0, noise)
        trials = [_trial(_scored(positives, seed, noise), fresh, goal) for seed in range(SAMPLES)]
        low, high, truth = np.transpose(trials)
        beaten, covered = np.mean(low > 0), np.mean((low <= truth) & (truth <= high))
        yield (
            f"| {name} | {goal.title} | {positives} | {100 * truth.mean():+.1f} | {beaten:.1%} "
            f"| {covered:.1%} |"
        )
