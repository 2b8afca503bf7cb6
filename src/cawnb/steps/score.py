from typing import Any

from cawnb.data.dataset import Dataset
from cawnb.evaluate.attainment import attainment
from cawnb.evaluate.comparisons import compare_methods
from cawnb.evaluate.evidence import gather_evidence
from cawnb.evaluate.results import DatasetFacts, DatasetResult, FinalFacts
from cawnb.evaluate.scoring import score_method, settings_of
from cawnb.evaluate.summaries import cross_validated, on_test_file
from cawnb.models.effects import Effect
from cawnb.models.methods import Variant
from cawnb.models.training import Balance
from cawnb.prepare.splits import Splits
from cawnb.report.csv_tables import METRICS_HEADER, metrics_rows, write_csv
from cawnb.steps.train import read_final, read_fits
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
    output: str,
) -> None:
    """`fits` holds the batches of each of `variants`. `test` holds one file or none."""
    data, methods = Dataset.load(dataset), [Variant(**variant) for variant in variants]
    sample, splits = data.sample, Splits.load(folds)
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
    notes = data.description.notes + [note for scored in scores for note in scored.notes]
    finals, holdout = {}, []
    for method, batches in zip(methods, fits, strict=True):
        if final := read_final(batches[-1]):
            effects, model = [Effect(**effect) for effect in final["effects"]], final["model"]
            finals[method.name] = FinalFacts(model["lambda"], model["threshold"], effects)
            notes += [f"The final {method.name} {remark}." for remark in final["remarks"]]
    for later in map(Dataset.load, test):
        notes += [f"In the test file: {note}" for note in later.description.notes]
        for scored, fit in zip(scores, read_fits(test_fits), strict=True):
            holdout += on_test_file(scored.settings, fit, later.sample)
    attributes, positives = [column.name for column in sample.columns], int(sample.label.sum())
    result = DatasetResult(
        name,
        DatasetFacts(attributes, data.missing_cells, positives, len(sample) - positives),
        data.description,
        methods,
        thresholds,
        summaries=[summary for scored in scores for summary in cross_validated(scored, sample)],
        holdout=holdout,
        comparisons=compare_methods(scores),
        evidence=gather_evidence(scores, thresholds),
        weights={
            scored.variant.name: scored.weights.tolist() for scored in scores if scored.weights.size
        },
        curves={scored.variant.name: scored.curves for scored in scores},
        chosen={scored.variant.name: scored.chosen for scored in scores},
        attained={s.variant.name: attainment(s) for s in scores if "scoring" in s.variant.settings},
        finals=finals,
        notes=notes,
    )
    with atomic(output) as folder:
        result.save(folder)
        rows = (row for scored in scores for row in metrics_rows(name, scored))
        write_csv(folder / "metrics.csv", METRICS_HEADER, rows)
