"""Read a training table under the automatic guards against leakage, and note what was done."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cawnb.errors import InputError
from cawnb.leakage.copies import is_table_of_counts
from cawnb.leakage.duplicates import find_duplicates
from cawnb.leakage.entities import (
    FEWEST_ENTITIES,
    is_identifier,
)
from cawnb.leakage.grouping import IDENTIFIES, with_duplicates, with_entities
from cawnb.notes import Note, advice, info, warning
from cawnb.table.columns.design import is_off_scale, with_mean_of_one
from cawnb.table.dataset import Dataset
from cawnb.table.formats.opening import open_table
from cawnb.table.formats.table import RawTable
from cawnb.table.horizon import uncensored_rows
from cawnb.table.incumbent import IncumbentScorer
from cawnb.table.options import ReadingOptions, Roles
from cawnb.table.privacy import (
    FEW_CATEGORIES,
    FEWEST_INDIVIDUALS,
    individuals,
    pooled_subgroups,
    without_individuals,
)
from cawnb.table.reading import LeftOut, label_table
from cawnb.table.sample import Column, Sample
from cawnb.table.serials import looks_like_an_id


def guarded(data: Dataset, roles: Roles, left_out: LeftOut) -> Dataset:
    """Return the data with entities and duplicates grouped, ids dropped and rare values pooled.

    Columns that the user has listed in `keep` are vouched for, and are not dropped.
    """
    vouched, sample = set(data.description.vouched), data.sample
    ids = [c for c in sample.columns if c.name not in vouched and is_identifier(c)]
    if roles.group is None:
        data = with_entities(data, ids, left_out)
    elif len(data.group_names) >= FEWEST_ENTITIES:
        # Fewer groups are sites, each of which holds many individuals.
        data = data.with_sample(entity=sample.group)
    data = data.dropping([column.name for column in ids], IDENTIFIES)
    if roles.group is not False and (duplicates := find_duplicates(data.sample)):
        data = with_duplicates(data, duplicates, is_group_given=roles.group is not None)
    if data.sample.entity is None and roles.weight is not None:
        if is_table_of_counts(data.sample):
            data = data.noting(warning("weights_are_counts"))
        else:
            data = data.with_sample(entity=np.arange(len(data.sample)))
    return _with_rare_pooled(data, spared=0 if roles.is_tuned else FEW_CATEGORIES)


def _with_rare_pooled(data: Dataset, spared: int) -> Dataset:
    """Pool the categories that too few individuals have, and drop columns left with none."""
    original = data.description.schema.attributes
    sample, schema = without_individuals(data.sample, data.description.schema, spared)
    subgroups = tuple(pooled_subgroups(subgroup, sample) for subgroup in data.subgroups)
    data = replace(data, sample=sample, subgroups=subgroups).with_schema(schema)
    useless = []
    for before, attribute, column in zip(original, schema.attributes, sample.columns, strict=True):
        total, kept = len(before.keys), len(attribute.keys)
        if attribute.kind == "flag" and not spared:
            kept = int(individuals(column.values, sample, 2)[0] >= FEWEST_INDIVIDUALS)
        if kept < total:
            reason = (
                f"{total:,} categories; the {total - kept:,} that fewer than {FEWEST_INDIVIDUALS} "
                "individuals have are pooled"
            )
            data = data.with_role(column.name, "nominal", reason)
            if not kept and (
                attribute.kind == "flag" or column.name not in data.description.vouched
            ):
                useless.append(column.name)
    return data.dropping(useless, "each value belongs to one or two individuals")


def _by_horizon(data: Dataset) -> Dataset:
    """Return the rows whose outcome by any horizon can be used, weighted for censoring."""
    horizon = data.description.schema.horizon
    if not (horizon and data.cohort):
        return data
    cohort = data.cohort.of_cases(data.sample)
    rows, weight, notes = uncensored_rows(horizon, cohort)
    if not cohort.sample.has_both_classes(rows):
        raise InputError(f"`horizon`: too few rows were followed for {horizon.text}. Shorten it.")
    return replace(data, cohort=cohort).take(rows).with_sample(weight=weight).noting(*notes)


def _with_scaled_weights(data: Dataset) -> Dataset:
    """Rescale the weights to a mean of 1 if they are far from it, unless they count cases."""
    weight = data.sample.weight
    if is_off_scale(weight) and is_table_of_counts(data.sample):
        return data
    data = data.with_schema(replace(data.description.schema, scales_weights=True))
    if not is_off_scale(weight):
        return data
    data = replace(data, sample=replace(data.sample, weight=with_mean_of_one(weight)))
    return data.noting(info("weights_scaled", mean=weight.mean()))


def read_dataset(
    source: Path | RawTable,
    options: ReadingOptions,
    shown_as: str | None = None,
    model_in_use: IncumbentScorer | None = None,
) -> Dataset:
    """Read a training table, apply the leakage guards, and sort the rows by their values."""
    with open_table(source, options, shown_as) as table:
        data, left_out = label_table(table, options, model_in_use)
    data = _with_scaled_weights(data)
    as_read = data.sample
    checked = guarded(data, options, left_out)
    if options.guards == "report":
        found = checked.description.notes[len(data.description.notes) :]
        data = data.noting(*(note.concerning("guards") for note in found))
    else:
        data = checked
    data = data.noting(*suspicious_columns(data.sample, as_read))
    return _by_horizon(data.in_order())


def _similar_categories(column: Column, spellings: Sequence[str]) -> tuple[str, str] | None:
    """Return a category, and one of the spellings that differs from it by trailing punctuation."""
    by_stem = {
        category.casefold().rstrip(".,;:"): category
        for category in reversed(column.categories or ())
    }
    for spelling in spellings:
        category = by_stem.get(spelling.casefold().rstrip(".,;:"), spelling)
        if category.casefold() != spelling.casefold():
            return category, spelling
    return None


def _looks_like_serial_dates(column: Column) -> bool:
    """Return whether a numeric column seems to hold a spreadsheet's date serial numbers.

    Spreadsheets count days from 1900, so 1982 to 2050 is 30,000 to 55,000.
    """
    values = column.values
    if column.categories is not None or not 30_000 < np.fmin.reduce(values) < 55_000:
        return False
    is_named = re.search(r"date|day|time", column.name, re.IGNORECASE)
    is_narrow = np.nanmax(values) - np.nanmin(values) < 4000 and not np.nansum(values % 1)
    return bool(np.nanmax(values) < 55_000 and (is_named or is_narrow))


def suspicious_columns(sample: Sample, as_read: Sample) -> Iterator[Note]:
    """Yield advice on attributes that look like ids, dates or misspelt categories."""
    spellings = {column.name: column.categories or () for column in as_read.columns}
    non_text = [column for column in sample.columns if not column.is_of_text]
    ids = [column.name for column in non_text if looks_like_an_id(column.name)]
    if ids and sample.group is None:
        yield advice("named_like_an_id", columns=ids)
    for column in non_text:
        if _looks_like_serial_dates(column):
            yield advice("serial_dates", column=column.name)
        if pair := _similar_categories(column, spellings[column.name]):
            yield advice("similar_categories", column=column.name, first=pair[0], second=pair[1])
