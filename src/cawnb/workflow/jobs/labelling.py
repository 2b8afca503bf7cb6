"""The jobs that read a dataset and its test file, and record their checksums."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from cawnb.errors import InputError
from cawnb.report.tables.parquet_files import write_rows
from cawnb.storage import write_json
from cawnb.study.reading import read_for_a_study, read_test_for_a_study
from cawnb.table.dataset import Dataset
from cawnb.table.formats.folder import source_checksum
from cawnb.workflow.job import Job, read_records


def label_dataset(job: Job) -> None:
    data = _read(job, read_for_a_study)
    data.save(job.output.dataset)
    write_rows(job.output.rows, data)


def label_test(job: Job) -> None:
    _read(job, partial(read_test_for_a_study, Dataset.load(job.input.dataset))).save(
        job.output.dataset
    )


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
            raise InputError(f"{source.file} changed after this run began. Run the workflow again.")
    write_json(job.output.checksums, checksums)
    return data.noting(*(note for file in job.files("notes") for note in read_records(file)))
