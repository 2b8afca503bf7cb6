"""Read X with the same reader as a file. Only the choice of columns and the warnings differ."""

from dataclasses import replace
from math import prod
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse

from cawnb.errors import InputError, quoted, suggestion
from cawnb.notes import Note
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.learning import learn_schema
from cawnb.table.columns.readers import changed_type_error
from cawnb.table.formats.frame import as_pandas, frame_table, tidy_column_names
from cawnb.table.formats.opening import open_table
from cawnb.table.formats.table import require_distinct
from cawnb.table.new_data import open_new_data
from cawnb.table.options import UNLIMITED, ReadingOptions
from cawnb.table.sample import UNSEEN, Columns
from cawnb.table.schema import Schema
from cawnb.table.spelling import parse_number

MAX_SPARSE_CELLS = 100_000_000
OPTIONS = ReadingOptions(for_estimator=True, limits=UNLIMITED)


def densified(X: Any) -> Any:
    """Return a sparse X as a dense array, unless it is too large, and any other X as it is."""
    if not sparse.issparse(X):
        return X
    if prod(X.shape) > MAX_SPARSE_CELLS:
        raise InputError(
            f"X is sparse, and would fill {prod(X.shape) * 8 / 1e9:.1f} GB. Give categories as "
            "they are, not one-hot coded, or fewer columns. If that is fine, pass X.toarray()."
        )
    return X.toarray()


def positions(key: str, given: Any, names: list[str]) -> set[int]:
    """Return the positions of the columns that the parameter `key` selects.

    Its value, `given`, may be "all", names, positions or a boolean mask.
    """
    if isinstance(given, str) and given == "all":
        return set(range(len(names)))
    if given is None:
        return set()
    wanted: Any = [given] if np.isscalar(given) else list(given)
    if wanted and all(isinstance(item, bool | np.bool_) for item in wanted):
        wanted = np.flatnonzero(wanted).tolist()
    selected = set()
    for item in wanted:
        if isinstance(item, Real) and item in range(-len(names), len(names)):
            selected.add(int(float(item)) % len(names))
        elif str(item) in names:
            selected.add(names.index(str(item)))
        else:
            raise InputError(f"{key}: no column {quoted(item)}. {suggestion(item, names)}")
    return selected


def learn_columns(
    frame: pd.DataFrame, nominal: Any, text: Any = None, calendar: Any = None
) -> tuple[Columns, Schema, list[Note]]:
    """Infer each column's type, and return the columns, their schema and notes to warn of."""
    for name, kind in frame.dtypes.items():
        if kind.kind == "c":
            raise InputError(f"Complex data not supported, in column {quoted(name)}.")
    names = list(map(str, frame.columns))
    texts = positions("text", text, names)
    dates = positions("calendar", calendar, names)
    if both := texts & dates:
        raise InputError(f"{quoted(names[min(both)])} is in both `text` and `calendar`. Keep one.")
    as_nominal = positions("nominal", nominal, names) - texts - dates
    table = frame_table(frame, as_text=as_nominal)
    forced_kinds = {}
    if not table.has_names:
        # An array's numbers are taken as they are.
        forced_kinds = {j: kind for j, kind in table.declared.items() if kind == "numeric"}
    forced_kinds |= dict.fromkeys(as_nominal, "nominal") | dict.fromkeys(texts, "text")
    with open_table(table, OPTIONS, "X"):
        cells = {
            j: Cells(table.names[j], array, table.place, table.declared[j])
            for j, array in enumerate(table.columns())
        }
        typed, schema = learn_schema(table, cells, forced_kinds, len(frame), OPTIONS, dates)
    columns = tuple(part.column for outcome in typed.values() for part in outcome.parts)
    return columns, schema, [outcome.note for outcome in typed.values() if outcome.note]


def input_places(schema: Schema) -> list[int]:
    """Return, for each attribute, the position of its source column in X."""
    position_of = {name: j for j, name in enumerate(schema.inputs)}
    return [position_of[name] for name in schema.sources]


def columns_in_order(frame: pd.DataFrame, schema: Schema) -> tuple[Columns, list[Note]]:
    """Read new data by position, and return its columns and notes to warn of.

    This is for a model from `fit`. As in scikit-learn, X has exactly the training columns.
    """
    pairs = list(zip(input_places(schema), schema.attributes, strict=True))
    nominal = {j for j, attribute in pairs if attribute.kind in ("nominal", "flag")}
    table = replace(frame_table(frame, as_text=nominal), names=schema.inputs, has_names=True)
    with open_new_data(schema, table, OPTIONS, "X") as new:
        columns = new.columns()
        for column, (j, attribute) in zip(columns, pairs, strict=True):
            if j not in nominal or table.declared[j] not in ("numeric", "date"):
                continue
            # Refuse numbers or dates in a column whose training categories were all words.
            is_all_unseen = column.values.max() < 0 and UNSEEN in column.values
            if is_all_unseen and not any(map(parse_number, attribute.keys)):
                raise changed_type_error(attribute, "words", f"{table.declared[j]} values")
    return columns, list(new.reader.notes(in_cross_validation=True))


def columns_by_name(X: Any, schema: Schema) -> tuple[Columns, list[Note]]:
    """Read new data by column name, and return its columns and notes to warn of.

    This is for a model from a study. As in a file, other columns are ignored.
    """
    if isinstance(X, pd.Series) or (isinstance(X, dict) and not any(map(is_list_like, X.values()))):
        X = [dict(X)]
    table = frame_table(pd.DataFrame(as_pandas(X)))
    table.names = tidy_column_names(table)
    require_distinct(table.names, "X: its header")
    with open_new_data(schema, table, OPTIONS, "X") as new:
        return new.columns(), new.notes()
