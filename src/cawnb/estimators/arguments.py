"""Read and check the arguments of `fit` and `predict`, with the same reader as for a file."""

import warnings
from dataclasses import replace
from math import prod
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse

from cawnb.errors import DataWarning, InputError, listing, quoted, suggestion
from cawnb.leakage.duplicates import find_duplicates
from cawnb.leakage.entities import (
    FEWEST_ENTITIES,
    MOST_ROWS,
    Entities,
    find_entities,
    is_identifier,
    repeated,
)
from cawnb.leakage.giveaways import is_follow_up, strengths
from cawnb.leakage.interpolation import interpolation_problem
from cawnb.notes import Note
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.learning import learn_schema
from cawnb.table.columns.readers import changed_type_error
from cawnb.table.formats.frame import as_pandas, frame_table, tidy_column_names
from cawnb.table.formats.opening import open_table
from cawnb.table.formats.table import require_distinct
from cawnb.table.new_data import open_new_data
from cawnb.table.options import UNLIMITED, ReadingOptions
from cawnb.table.sample import UNSEEN, Columns, Sample, row_hashes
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
        if len(wanted) != len(names):
            raise InputError(
                f"{key}: a mask needs {len(names)} values, one for each column, not {len(wanted)}."
            )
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
    notes = [outcome.note for outcome in typed.values() if outcome.note]
    return columns, schema, [*table.notes, *notes]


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


CLEAR_MAJORITY = 0.55


def rarer_class(is_second: np.ndarray, weight: np.ndarray) -> int:
    """Return the index of the rarer class, 0 or 1.

    Whole weights count as numbers of rows. Other weights, such as class-balancing ones, say
    nothing about rarity and are ignored. A tie goes to the class with fewer rows, and then to 1.
    """
    row_counts = np.bincount(is_second)
    weight_totals = np.bincount(is_second, weight)
    if (weight % 1).any() or weight_totals[0] == weight_totals[1]:
        return int(row_counts[1] <= row_counts[0])
    rarer = int(weight_totals.argmin())
    if row_counts[rarer] > row_counts[1 - rarer]:
        message = (
            "By sample_weight, the class with more rows is the rarer, and so the positive one."
        )
        warnings.warn(f"{message} Set pos_label to choose.", DataWarning, stacklevel=6)
    return rarer


def require_sound_pos_label(pos_label: Any, y: np.ndarray) -> None:
    """Refuse a `pos_label` that was probably meant for y before scikit-learn recoded it."""
    if pos_label is None or isinstance(pos_label, bool) or np.unique(y).tolist() != [0, 1]:
        return
    if pos_label not in (0, 1):
        problem = f"pos_label={pos_label!r} is not one of the classes: 0, 1."
        remedy = "Leave pos_label out, which takes the rarer class, or give y as booleans."
    elif np.mean(y == pos_label) > CLEAR_MAJORITY:
        problem = f"pos_label={pos_label!r} is the commoner class, and may not be the one you mean."
        remedy = (
            "Leave pos_label out, which takes the rarer class. If y was 0 and 1 all along, write "
            f"pos_label={bool(pos_label)}."
        )
    else:
        return
    raise InputError(
        f"{problem} cross_val_predict, voting and stacking recode the labels as 0 and 1. {remedy}"
    )


def checked_amounts(name: str, sample: Sample) -> np.ndarray:
    """Return the column that holds the cost of missing each row, after validating it."""
    (j,) = positions("scoring", [name], [column.name for column in sample.columns])
    amount = sample.columns[j].values
    if sample.columns[j].categories is not None or not (amount[sample.label] >= 0).all():
        raise InputError(f"scoring: every positive row needs a cost of 0 or more in {name!r}.")
    return amount


def checked_groups(groups: Any, rows: int) -> np.ndarray | None:
    """Return `groups` as integer codes of shape (rows,), or None if there are none."""
    if groups is None:
        return None
    values = np.asarray(groups).ravel()
    if values.shape != (rows,) or pd.isna(values).any():
        raise InputError(f"groups must give each of the {rows} rows a value that is not missing.")
    # Number them in sorted order, as for a file, so that the order of the rows does not matter.
    return pd.factorize(values.astype(str), sort=True)[0]


def checked_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """Return `sample_weight` as floats of shape (rows,), or ones if it is None."""
    if sample_weight is None:
        return np.ones(rows)
    weight = np.asarray(sample_weight, float)
    if weight.shape != (rows,):
        raise InputError(f"sample_weight has shape {weight.shape}; expected ({rows},).")
    if not np.isfinite(weight).all() or (weight < 0).any():
        raise InputError("sample_weight must be finite and not negative.")
    if not weight.any():
        raise InputError("Every sample weight is zero. At least one must be above zero.")
    return weight


_GIVE_GROUPS = (
    "Give `groups` to say which rows belong together, to your own cross-validation too, and leave "
    "any id out of X."
)
_LEAVE_OUT = "Leave out of X what is only known afterwards."


def guarded(sample: Sample, has_inner_folds: bool) -> tuple[Sample, list[str]]:
    """Return the sample with its repeated entities marked, and warnings of leakage.

    Entities, such as patients, come from `groups` or are detected. No column is dropped.
    """
    messages = []
    # Without inner folds, entities only get a warning, which must not outlast the fit.
    most_rows = MOST_ROWS if has_inner_folds else MOST_ROWS // 10
    if sample.group is not None:
        if sample.group.max() + 1 >= FEWEST_ENTITIES:
            sample = replace(sample, entity=sample.group)
    elif (entities := find_entities(sample, (), most_rows)) and not entities.is_ordinary_column:
        sample = replace(sample, entity=entities.codes, group=entities.codes)
        messages.append(f"{entities.finding} {_GIVE_GROUPS}")
    elif ids := [column for column in sample.columns if is_identifier(column) and repeated(column)]:
        codes = Entities.of((ids[0],), row_hashes(sample.columns)).codes
        sample = replace(sample, entity=codes, group=codes)
        messages.append(
            f"{quoted(ids[0].name)} has many values with few rows in each, so it is taken for an "
            f"identifier, and none of its values is learned or stored. {_GIVE_GROUPS}"
        )
    if duplicates := find_duplicates(sample):
        oversampled = ", all of one class" if duplicates.copied_class is not None else ""
        messages.append(
            f"{duplicates.rows:,} rows are duplicates of others{oversampled}, too many for chance. "
            "Copies distort the risks, and flatter a cross-validation."
        )
    if giveaways := [strength.giveaway for strength in strengths(sample) if strength.giveaway]:
        messages.append(f"{listing(giveaways)}. {_LEAVE_OUT}")
    if follow_up := next((c for c in sample.columns if is_follow_up(c, sample.label)), None):
        messages.append(
            f"{quoted(follow_up.name)} looks like a follow-up time. {_LEAVE_OUT} To predict the "
            "event by a horizon, give `follow_up` and `horizon` to cawnb.run."
        )
    if problem := interpolation_problem(sample):
        messages.append(problem)
    return sample, messages
