from typing import Any

import numpy as np

from cawnb.data.dataset import Dataset
from cawnb.evaluate.results import DatasetFacts, DatasetResult
from cawnb.evaluate.scoring import score_method, settings_of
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
) -> None:
    """`fits` holds the batches of each of `variants`."""
    data, assignments = Dataset.load(dataset), np.load(folds)
    sample, methods = data.sample, [Variant(**variant) for variant in variants]
    scores = [
        score_method(
            method,
            settings_of(method, grid, headline, thresholds),
            read_fits(own),
            sample,
            assignments,
        )
        for method, own in zip(methods, fits, strict=True)
    ]
    attributes, positives = [column.name for column in sample.columns], int(sample.label.sum())
    result = DatasetResult(
        name,
        DatasetFacts(attributes, data.missing_cells, positives, len(sample) - positives),
        data.description,
        methods,
        thresholds,
        summaries=[summary for own in scores for summary in own.summaries()],
        weights={own.variant.name: own.weights.tolist() for own in scores if own.weights.size},
        notes=[note for own in scores for note in own.notes],
    )
    with atomic(output) as folder:
        result.save(folder / "result.json")
        rows = (row for own in scores for row in metrics_rows(name, own))
        write_csv(folder / "metrics.csv", METRICS_HEADER, rows)
