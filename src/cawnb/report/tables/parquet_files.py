"""Write a study's rows, folds and predictions as Parquet files, for a researcher to open."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from cawnb.evaluate.splits import Splits
from cawnb.report.tables.csv_files import cell
from cawnb.study.fitted import FittedStudy
from cawnb.study.training.trainer import FoldFit
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Column

ROWS_PER_GROUP = 500_000
_TEXT = pa.dictionary(pa.int16(), pa.string())
SCHEMA = pa.schema(
    {
        **dict.fromkeys(("dataset", "method", "lambda"), _TEXT),
        **dict.fromkeys(("repeat", "fold"), pa.int32()),
        "row": pa.int64(),
        "label": pa.int8(),
        "probability": pa.float64(),
        "threshold": pa.float64(),
        "calibrated_probability": pa.float64(),
        "flagged": pa.float64(),
    }
)
_ENCODINGS = {
    "row": "DELTA_BINARY_PACKED",
    "probability": "BYTE_STREAM_SPLIT",
    "calibrated_probability": "BYTE_STREAM_SPLIT",
}


@lru_cache(12)
def _repeated_text(values: tuple[str, ...], repeats: int) -> pa.DictionaryArray:
    """Return a dictionary array that repeats each value `repeats` times, with "" as null."""
    positions = np.repeat(np.arange(len(values), dtype=np.int16), repeats)
    empty = np.repeat([not value for value in values], repeats)
    return pa.DictionaryArray.from_arrays(positions, pa.array(values), mask=empty)


def _batch(
    names: tuple[str, str], place: tuple[int, int], fit: FoldFit, data: Dataset, rows: np.ndarray
) -> pa.RecordBatch:
    """Return a fold's predictions at every λ. `names` are those of the dataset and the method."""
    order = np.argsort(data.row[rows], stable=True)
    by_balance = fit.by_balance
    points = [point.decided(data.sample.weight[rows]).take(order) for point in by_balance.values()]
    size = len(points) * len(rows)
    is_uncalibrated = np.repeat([point.risk is None for point in points], len(rows))
    columns = [
        *(_repeated_text((name,), size) for name in names),
        _repeated_text(tuple(map(cell, by_balance)), len(rows)),
        *(np.full(size, number, np.int32) for number in place),
        np.tile(data.row[rows[order]], len(points)),
        np.tile(data.sample.label[rows[order]].astype(np.int8), len(points)),
        np.concatenate([point.probability for point in points]),
        np.concatenate([np.broadcast_to(point.threshold, len(rows)) for point in points]),
        pa.array(np.tile(np.asarray(fit.headline.risk)[order], len(points)), mask=is_uncalibrated),
        np.concatenate([point.flagged for point in points], dtype=float),
    ]
    return pa.record_batch(columns, schema=SCHEMA)


def fold_predictions(study: FittedStudy) -> Iterator[pa.RecordBatch]:
    """Yield the out-of-fold predictions of every method, and of any incumbent."""
    for name, method in study.methods.items():
        places = product(range(method.splits.shape[0]), method.splits.fold_numbers)
        for place, fit, (_, rows) in zip(places, method.trained.folds, method.splits, strict=True):
            yield _batch((study.design.name, name), place, fit, study.data, rows)


def holdout_predictions(study: FittedStudy) -> Iterator[pa.RecordBatch]:
    """Yield any test file's predictions by every method, and by any incumbent."""
    for name, method in study.methods.items():
        if method.test and method.trained.holdout:
            rows = np.arange(len(method.test.row))
            yield _batch(
                (study.design.name, name), (0, 0), method.trained.holdout, method.test, rows
            )


def write_predictions(path: Path, batches: Iterable[pa.RecordBatch]) -> None:
    """Write the batches to Parquet, in row groups of about `ROWS_PER_GROUP` rows."""
    # Without the stored schema, readers see the three dictionary columns as plain text.
    options = {"compression": "zstd", "store_schema": False, "column_encoding": _ENCODINGS}
    repeating = [name for name in SCHEMA.names if name not in _ENCODINGS]
    with parquet.ParquetWriter(path, SCHEMA, use_dictionary=repeating, **options) as writer:
        pending, rows = [], 0
        for batch in batches:
            pending.append(batch)
            rows += batch.num_rows
            if rows >= ROWS_PER_GROUP:
                writer.write_table(pa.Table.from_batches(pending).combine_chunks())
                pending, rows = [], 0
        if pending:
            writer.write_table(pa.Table.from_batches(pending).combine_chunks())


def _array(column: Column) -> pa.Array:
    """Convert a column to Arrow, with nulls for missing values and categories as a dictionary."""
    if column.categories is None:
        return pa.array(column.values, mask=column.is_absent)
    codes = pa.array(column.values, mask=column.values < 0)
    return pa.DictionaryArray.from_arrays(codes, pa.array(column.categories, pa.string()))


def write_rows(path: str | Path, data: Dataset) -> None:
    """Write each row's number, label and design, and the attributes as the methods get them."""
    sample = data.sample
    design = {"row": data.row, "label": sample.label.astype(np.int8), "weight": sample.weight}
    columns = {name: pa.array(values) for name, values in design.items()}
    if sample.group is not None:
        columns["group"] = pa.array(sample.group)
    for column in sample.columns:
        name = column.name
        while name in columns:
            name += " (attribute)"
        columns[name] = _array(column)
    parquet.write_table(pa.table(columns).sort_by("row"), path)


def write_folds(path: str | Path, data: Dataset, splits: Splits) -> None:
    """Write the fold in which each repeat tests each row."""
    tables = []
    for repeat, fold in splits.places():
        rows = np.sort(data.row[splits.rows(repeat, fold)[1]])
        fold_columns = {"repeat": np.full(len(rows), repeat), "fold": np.full(len(rows), fold)}
        tables.append(pa.table(fold_columns | {"row": rows}))
    parquet.write_table(pa.concat_tables(tables), path)
