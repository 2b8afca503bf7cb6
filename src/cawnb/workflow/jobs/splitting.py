"""The jobs that split a dataset, and that pick the tutorial's columns."""

from dataclasses import replace

import numpy as np

from cawnb.errors import InputError, quoted, suggestion
from cawnb.evaluate.splits import effort, outer_splits
from cawnb.report.tables.parquet_files import write_folds
from cawnb.storage import write_json
from cawnb.table.dataset import Dataset
from cawnb.workflow.job import Job, write_records


def split_folds(job: Job) -> None:
    data, params = Dataset.load(job.input.dataset), job.params
    folds, repeats = effort(data.sample, **params.cv)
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
    numeric = {c.name.casefold(): c for c in data.sample.columns if c.categories is None}
    picked = []
    for reference in columns:
        is_position = isinstance(reference, int) and -len(all_names) <= reference < len(all_names)
        name = all_names[int(reference)] if is_position else str(reference).strip()
        if name.casefold() not in numeric:
            hint = suggestion(name, [c.name for c in numeric.values()]) if numeric else ""
            raise InputError(
                f"`tutorial` needs numeric columns, and {quoted(name)} is not one. {hint}"
            )
        picked.append(numeric[name.casefold()])
    rows = np.flatnonzero(~np.isnan(picked[0].values + picked[1].values))
    sample = replace(data.sample, columns=tuple(picked)).take(rows)
    if len(set(sample.label)) < 2:
        raise InputError("`tutorial` needs both classes among the rows that have both columns.")
    return Dataset(sample, data.row[rows], data.description)
