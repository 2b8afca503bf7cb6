"""The jobs that prepare features and train."""

import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from typing import Any

from cawnb.evaluate.splits import Place
from cawnb.study.training.failures import MethodError
from cawnb.study.training.teams import prepare_each, weigh_each
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import Job, read_record, read_records, write_records

SECONDS_BETWEEN_PROGRESS = 20


def weigh_words(job: Job) -> None:
    data = Dataset.load(job.input.dataset, with_texts=True)
    write_records(job.output.words, weigh_each(data, read_record(job.input.splits)))


def prepare_folds(job: Job) -> None:
    sample, splits = Dataset.load(job.input.dataset).sample, read_record(job.input.splits)
    places = splits.places(job.params.batch)
    all_words = (words for file in job.files("words") for words in read_records(file))
    words = (
        each for place, each in zip(splits.places(), all_words, strict=False) if place in places
    )
    features = prepare_each(job.params.preparation, sample, splits, places, words)
    write_records(job.output.features, features)


def train_folds(job: Job) -> None:
    sample, splits = Dataset.load(job.input.dataset).sample, read_record(job.input.splits)
    team, places = job.params.team.on(sample), splits.places(job.params.batch)
    folder = job.output.fits
    folder.mkdir()
    fits = team.fit_folds(sample, splits, places, read_records(job.input.features))
    finals: dict[str, Any] = {}
    try:
        write_records(folder / "folds.pickle", _announced(job, fits, places))
        if job.params.batch.is_last:
            rows = team.all_rows(sample)
            finals = team.fit_finals(rows)
            # So that a `test` file needs no second tuning.
            write_records(folder / "cache.pickle", [rows.cache])
    except MethodError as error:
        finals = _recorded(job, error)
    write_records(folder / "finals.pickle", [finals])


def _recorded(job: Job, error: MethodError) -> dict[str, MethodError]:
    """Return the error in place of each method's fit, or raise it if the run stops at failures."""
    # Not a param, so that setting it after a failure trains nothing else again.
    if job.run.load_plan().config.on_failure == "stop":
        raise error
    traceback.print_exception(error.__cause__, file=sys.stdout)
    return dict.fromkeys(job.params.team.names, error)


def _announced(job: Job, fits: Iterable[Any], places: list[Place]) -> Iterator[Any]:
    """Pass the folds on, and tell the console now and then that a long job is alive."""
    subject, last_news = "{dataset}, {method}".format(**job.wildcards), time.monotonic()
    for (repeat, fold), fit in zip(places, fits, strict=True):
        yield fit
        print(news := f"{subject}: finished repeat {repeat}, fold {fold}.")
        if time.monotonic() - last_news > SECONDS_BETWEEN_PROGRESS:
            print(news, file=sys.stderr, flush=True)
            last_news = time.monotonic()


def predict_test(job: Job) -> None:
    sample, test = Dataset.load(job.input.dataset).sample, Dataset.load(job.input.test).sample
    team = job.params.team.on(sample)
    rows = team.all_rows(sample)
    cache = job.files("fits")[-1] / "cache.pickle"
    fits: dict[str, Any] = {}
    # There is none if the method has already failed.
    if cache.exists():
        rows.cache = read_record(cache)
        try:
            fits = team.predict(rows, test.columns)
        except MethodError as error:
            fits = _recorded(job, error)
    write_records(job.output.fits, [fits])
