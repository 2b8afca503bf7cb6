from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.evaluate.dataset import evaluate, on_test_file, overlap_warnings
from cawnb.evaluate.periods import by_period
from cawnb.evaluate.results import FinalFacts
from cawnb.evaluate.scoring import score_method, settings_of
from cawnb.models.effects import Effects
from cawnb.models.methods import Variant
from cawnb.models.training import Balance
from cawnb.prepare.splits import Splits
from cawnb.report.csv_tables import METRICS_HEADER, metrics_rows, write_csv
from cawnb.steps.records import read_final, read_fits
from cawnb.storage import atomic


def score_dataset(
    dataset: str,
    folds: str,
    fits: list[list[str]],
    test: list[str],
    test_fits: list[str],
    name: str,
    variants: list[dict[str, Any]],
    grid: list[float],
    headline: Balance,
    thresholds: list[float],
    scoring: str | None,
    output: str,
) -> None:
    """`fits` holds the batches of each of `variants`. `test` holds one file or none."""
    data, splits = Dataset.load(dataset), Splits.load(folds)
    sample = data.sample
    methods = [Variant(**variant).on(sample) for variant in variants]
    scores = [
        score_method(
            method,
            settings_of(method, grid, headline, thresholds),
            read_fits(batches),
            sample,
            splits,
        )
        for method, batches in zip(methods, fits, strict=True)
    ]
    result = evaluate(name, data, splits, scores, thresholds, scoring)
    for scored, batches in zip(scores, fits, strict=True):
        method = scored.variant
        if final := read_final(batches[-1]):
            model = final["model"]
            effects = Effects.restore(model["profile"]["effects"])
            result.finals[method.name] = FinalFacts(model["lambda"], model["threshold"], effects)
            result.notes.extend(f"The final {method.name} {remark}." for remark in final["remarks"])
        if sample.time is not None:
            periods = by_period(scored.settings, read_fits(batches), data, splits, result.goal)
            result.periods.extend(periods)
    for later in map(Dataset.load, test):
        overlap = overlap_warnings(sample, later.sample)
        result.warnings.extend(overlap)
        result.notes.extend(
            [*(f"In the test file: {n}" for n in later.description.notes), *overlap]
        )
        for scored, fit in zip(scores, read_fits(test_fits), strict=True):
            holdout = on_test_file(scored.settings, fit, later, result)
            result.holdout[scored.variant.name] = holdout
    with atomic(output) as folder:
        result.save(folder)
        rows = (row for scored in scores for row in metrics_rows(name, scored))
        write_csv(folder / "metrics.csv", METRICS_HEADER, rows)
