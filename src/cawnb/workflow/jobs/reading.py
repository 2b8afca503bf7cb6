"""The jobs that download, read and split a dataset, and that pick the tutorial's columns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from cawnb.errors import InputError, quoted, suggestion
from cawnb.evaluate.splits import effort, outer_splits
from cawnb.report.tables.parquet_files import write_folds, write_rows
from cawnb.storage import write_json
from cawnb.study.reading import LeakError, read_for_a_study, read_test_for_a_study
from cawnb.table.dataset import Dataset
from cawnb.table.fetch import fetch
from cawnb.table.formats.folder import source_checksum
from cawnb.table.formats.table import position_of
from cawnb.workflow.job import Job, changed_meanwhile, read_records, write_records


def fetch_source(job: Job) -> None:
    write_records(job.output.notes, fetch(**job.params.source, output=job.output.table))


def label_dataset(job: Job) -> None:
    try:
        data = _read(job, read_for_a_study)
    except LeakError as error:
        if len(job.run.load_plan().datasets) == 1:
            raise
        remedy = "To run a published benchmark as it is, set `defaults: {guards: report}`."
        raise InputError(f"{error} {remedy}") from None
    data.save(job.output.dataset)
    write_rows(job.output.rows, data)


def label_test(job: Job) -> None:
    training = Dataset.load(job.input.dataset)
    test = _read(job, partial(read_test_for_a_study, training))
    test.save(job.output.dataset)


def _read(job: Job, reader: Callable[..., Dataset]) -> Dataset:
    """Read the job's table, and check that neither it nor an incumbent's model has changed."""
    pa.set_cpu_count(job.threads)
    sources = job.params.sources
    table, model = sources["table"], sources.get("model")
    options = replace(job.params.options, limits=job.params.limits)
    data = reader(Path(table.file), options, table.url or table.file, model and model.file)
    checksums = {source.title: source_checksum(Path(source.file)) for source in sources.values()}
    for source in sources.values():
        if source.sha256 not in (None, checksums[source.title]):
            raise changed_meanwhile(source.file)
    write_json(job.output.checksums, checksums)
    return data.noting(*(note for file in job.files("notes") for note in read_records(file)))


def split_folds(job: Job) -> None:
    data, params = Dataset.load(job.input.dataset), job.params
    folds, repeats = effort(data, **params.cv)
    splits = outer_splits(data, params.name, params.seed, folds, repeats)
    write_records(job.output.splits, [splits])
    write_folds(job.output.folds, data, splits)
    repeats, made = splits.shape
    # Under `time`, periods can merge, so asking for as many as were made would give others.
    asked = made if data.sample.time is None else folds
    design = {"name": params.name, "folds": asked, "repeats": repeats, "made": made}
    write_json(job.output.design, design)


def pick_tutorial_columns(job: Job) -> None:
    data = Dataset.load(job.input.dataset)
    with_two_columns(data, job.params.columns).save(job.output.dataset)


def with_two_columns(data: Dataset, columns: list[str | int]) -> Dataset:
    """Keep two numeric attributes, and the rows that have both."""
    all_names = [role.column for role in data.description.roles]
    numeric = [column for column in data.sample.columns if column.categories is None]
    names = [column.name for column in numeric]
    picked = []
    for reference in columns:
        is_position = isinstance(reference, int) and -len(all_names) <= reference < len(all_names)
        name = all_names[int(reference)] if is_position else str(reference).strip()
        if (position := position_of(name, names)) is None:
            hint = suggestion(name, names) if numeric else ""
            raise InputError(
                f"`tutorial` needs numeric columns, and {quoted(name)} is not one. {hint}"
            )
        picked.append(numeric[position])
    rows = np.flatnonzero(~np.isnan(picked[0].values + picked[1].values))
    sample = replace(data.sample, columns=tuple(picked)).take(rows)
    if len(set(sample.label)) < 2:
        raise InputError("`tutorial` needs both classes among the rows that have both columns.")
    return Dataset(sample, data.row[rows], data.description)
