from typing import Any

import numpy as np

from cawnb.data.dataset import Dataset
from cawnb.data.sample import Sample
from cawnb.evaluate.results import DatasetFacts, DatasetResult
from cawnb.evaluate.scoring import MethodScores, score_method, settings_of
from cawnb.models.methods import Variant
from cawnb.models.training import Balance
from cawnb.report.csv_tables import METRICS_HEADER, metrics_rows, write_csv
from cawnb.steps.train import read_fits
from cawnb.storage import atomic


def score_dataset(
    dataset: str,
    folds: str,
    fits: list[list[str]],
    name: str,
    variants: list[dict[str, Any]],
    grid: list[float],
    headline: Balance,
    thresholds: list[float],
    output: str,
    test: str | None = None,
    test_fits: list[list[str]] | None = None,
) -> None:
    """`fits` holds the batches of each of `variants`, and `test_fits` their fits on all rows."""
    data, methods = Dataset.load(dataset), [Variant(**variant) for variant in variants]
    sample, notes = data.sample, list(data.description.notes)

    def score(files: list[list[str]], rows: Sample, assignments: np.ndarray) -> list[MethodScores]:
        settings = [settings_of(method, grid, headline, thresholds) for method in methods]
        together = zip(methods, settings, map(read_fits, files), strict=True)
        return [score_method(*parts, rows, assignments) for parts in together]

    scores, holdout = score(fits, sample, np.load(folds)), []
    if test and test_fits:
        later = Dataset.load(test)
        holdout = score(test_fits, later.sample, np.zeros((1, len(later.sample)), int))
        notes += [f"In the test file: {note}" for note in later.description.notes]
    attributes, positives = [column.name for column in sample.columns], int(sample.label.sum())
    result = DatasetResult(
        name,
        DatasetFacts(attributes, data.missing_cells, positives, len(sample) - positives),
        data.description,
        methods,
        thresholds,
        summaries=[summary for own in scores for summary in own.summaries()],
        weights={own.variant.name: own.weights.tolist() for own in scores if own.weights.size},
        holdout=[summary for own in holdout for summary in own.summaries()],
        notes=notes + [note for own in scores for note in own.notes],
    )
    with atomic(output) as folder:
        result.save(folder / "result.json")
        rows = (row for own in scores for row in metrics_rows(name, own))
        write_csv(folder / "metrics.csv", METRICS_HEADER, rows)
