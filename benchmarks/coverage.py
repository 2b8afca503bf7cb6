"""How often the answer's interval holds the recommended model's F1 on a large fresh sample."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measuring import Row
from cawnb.data.dataset import Dataset, Description
from cawnb.data.recipe import Recipe
from cawnb.data.sample import Column, Sample
from cawnb.evaluate.dataset import evaluate
from cawnb.evaluate.scoring import score_method, settings_of
from cawnb.evaluate.selection import answer_of
from cawnb.models.decision.confusion import confusion, f1
from cawnb.models.decision.fitting import TrainingSet
from cawnb.models.decision.tuning import GRID
from cawnb.models.folding import train_each
from cawnb.models.methods import Variant
from cawnb.models.training import train_fold
from cawnb.prepare.splits import KFold, effort

SAMPLES, FRESH_POSITIVES, NEGATIVES_EACH = 200, 10_000, 5
METHODS = ("nb", "logistic", "cawnb-cll", "cawnb-smooth")
VARIANTS = [Variant(name, name, {}).aimed_at("f1", is_lambda_free=True) for name in METHODS]
TOLD = Description([], [], [], [], [], Recipe([], [], None), [], False)


def _draw(positives: int, seed: int) -> Sample:
    """Four numbers, of falling worth, and a category."""
    random = np.random.default_rng([positives, seed])
    label = np.arange(positives * (1 + NEGATIVES_EACH)) < positives
    numbers = random.normal(size=(4, len(label))) + np.outer([1.0, 0.7, 0.4, 0], label)
    code = random.binomial(2, 0.3 + 0.2 * label).astype(np.int8)
    columns = (*(Column("", values) for values in numbers), Column("", code, ("a", "b", "c")))
    return Sample(columns, label, np.ones(len(label)))


def _trial(sample: Sample, fresh: Sample) -> list[float]:
    """The answer, its interval, the uncorrected score and the truth."""
    splits = KFold.stratified(sample, effort(sample, "auto", 1)[0], [0])
    scores = [
        score_method(
            variant,
            settings_of(variant, [*GRID], "auto", []),
            train_each(variant, sample, splits, np.ndindex(splits.shape), [*GRID], "auto", (0, "")),
            sample,
            splits,
        )
        for variant in VARIANTS
    ]
    result = evaluate("", Dataset(sample, np.arange(len(sample)), TOLD), splits, scores, [], "f1")
    answer = answer_of(result)
    final = train_fold(answer.best, TrainingSet(sample, 0), fresh.columns, [*GRID], "auto")
    called = final.probability[-1] >= final.threshold[-1]
    truth = float(f1(confusion(called[None], fresh.label, fresh.weight))[0])
    plain = result.achieved[answer.best.name].score
    return [answer.score.value, answer.score.low, answer.score.high, plain, truth]


def measure(folder: Path) -> Iterator[Row]:
    fresh = _draw(FRESH_POSITIVES, 0)
    for positives in (60, 300):
        with threadpool_limits(1):
            trials = [_trial(_draw(positives, seed), fresh) for seed in range(SAMPLES)]
        score, low, high, plain, truth = np.transpose(trials)
        covered, error = np.mean((low <= truth) & (truth <= high)), 100 * np.mean(score - truth)
        title = f"{positives} positives"
        result = f"{covered:.1%}, at a mean width of {100 * np.mean(high - low):.1f} points"
        yield Row(f"{title}: the interval covers", result, "at least 90%", bool(covered >= 0.9))
        result = f"{error:+.1f} points; {100 * np.mean(plain - truth):+.1f} without the correction"
        yield Row(f"{title}: mean error", result, "within 2 points", bool(abs(error) <= 2))
