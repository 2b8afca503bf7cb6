"""The jobs that score the fits, and write the tables and the models."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path

from cawnb.analyses.benchmark import Benchmark
from cawnb.analyses.catalogue import analyse
from cawnb.persistence.model_file import write_model
from cawnb.report.tables.csv_files import write_csv
from cawnb.report.tables.parquet_files import (
    fold_predictions,
    holdout_predictions,
    write_predictions,
)
from cawnb.report.tables.tidy import timings_table, write_result_tables
from cawnb.report.text.terminal import terminal_summary
from cawnb.storage import write_text
from cawnb.study.design import StudyDesign
from cawnb.study.fitted import FittedStudy
from cawnb.study.saving import best_model_path, model_path, saved_model
from cawnb.study.training.failures import MethodError
from cawnb.study.training.trainer import FoldFit, Trained
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import Job, read_record, read_records, write_records


@dataclass(frozen=True)
class _StoredFolds:
    """One method's folds in some outputs of `train_folds`, read anew on each pass."""

    batches: list[Path]
    method: str

    def __iter__(self) -> Iterator[FoldFit]:
        for batch in self.batches:
            yield from (fits[self.method] for fits in read_records(batch / "folds.pickle"))


def _load_study(job: Job, design: StudyDesign, dataset: Path, records: bool = True) -> FittedStudy:
    """Return a study from those of the job's inputs that lie beside or below its `dataset`.

    Unless it `records` them, the error of a method that failed is raised.
    """
    data, folder = Dataset.load(dataset, with_texts=True), dataset.parent
    (splits,) = map(read_record, job.files("splits", folder))
    test = next(map(Dataset.load, job.files("test", folder)), None)
    holdouts = ChainMap(*map(read_record, job.files("holdouts", folder)))
    trained = {}
    errors: dict[str, MethodError] = {}
    for _, of_a_team in groupby(job.files("fits", folder), key=lambda batch: batch.parent):
        batches = list(of_a_team)
        for batch in batches:
            for name, final in read_record(batch / "finals.pickle").items():
                trained[name] = Trained(_StoredFolds(batches, name), final, holdouts.get(name))
                for outcome in (final, holdouts.get(name)):
                    if isinstance(outcome, MethodError):
                        errors.setdefault(name, outcome)
    study = FittedStudy(design.on(data.sample), data, splits, test, trained)
    return study.with_failures(errors, records)


def score_dataset(job: Job) -> None:
    records = job.params.on_failure == "record"
    study = _load_study(job, job.params.design, Path(job.input.dataset), records)
    write_records(job.output.scores, [analyse(study)])


def write_method_predictions(job: Job) -> None:
    study = _load_study(job, job.params.design, Path(job.input.dataset))
    without_incumbent = replace(study, data=replace(study.data, in_use=None))
    write_predictions(job.output.predictions, fold_predictions(without_incumbent))


def load_benchmark(job: Job) -> Benchmark:
    results = list(map(read_record, job.files("scores")))
    return Benchmark(results, job.params.metrics, job.params.reference)


def write_tables(job: Job) -> None:
    benchmark, folder = load_benchmark(job), job.output.part / "tables"
    write_result_tables(benchmark, folder)
    write_csv(job.output.part / "timings.csv", timings_table(benchmark))
    results = benchmark.results
    studies = list(zip(results, job.files("dataset"), strict=True))
    for name, predictions_of, applying in (
        ("predictions", fold_predictions, studies),
        (
            "holdout-predictions",
            holdout_predictions,
            [each for each in studies if each[0].has_test],
        ),
    ):
        # One at a time, as they may be large.
        loaded = (_load_study(job, result.design, dataset) for result, dataset in applying)
        if applying:
            batches = chain.from_iterable(map(predictions_of, loaded))
            write_predictions(folder / f"{name}.parquet", batches)
    write_text(job.output.part / "closing.txt", terminal_summary(benchmark))


def write_models(job: Job) -> None:
    folder, checksums = job.output.part, job.source_checksums()
    (folder / "models").mkdir(parents=True)
    for result in map(read_record, job.files("scores")):
        for name, fit in result.final_fits.items():
            saved = saved_model(result, fit, checksums[result.name], job.params.packages)
            write_model(saved, folder / model_path(result, fit.variant))
            if (best := result.answer.saved) and best.name == name:
                write_model(saved, folder / best_model_path(result, best))
