"""Read a training table under the automatic guards against leakage, and note what was done.

The rows of one entity stay in one fold, as do duplicate rows. Id columns are not used as
attributes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cawnb.errors import InputError, counted
from cawnb.leakage.copies import is_table_of_counts
from cawnb.leakage.duplicates import Duplicates, find_duplicates
from cawnb.leakage.entities import (
    FEWEST_ENTITIES,
    LARGEST_PROPORTION,
    Entities,
    find_entities,
    is_identifier,
    repeated,
)
from cawnb.notes import Note, advice, info, warning
from cawnb.table.columns.cells import cell_text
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
from cawnb.table.sample import Column, Sample, row_hashes
from cawnb.table.serials import could_be_ids, looks_like_an_id

_IDENTIFIES, _TO_KEEP = "it only identifies entities", "list it in `keep` to use it"
LEAST_REPEATED = 0.1


def guarded(data: Dataset, roles: Roles, left_out: LeftOut) -> Dataset:
    """Return the data with entities and duplicates grouped, ids dropped and rare values pooled.

    Columns that the user has listed in `keep` are vouched for, and are not dropped.
    """
    vouched, sample = set(data.description.vouched), data.sample
    ids = [c for c in sample.columns if c.name not in vouched and is_identifier(c)]
    if roles.group is None:
        data = _with_entities(data, ids, left_out)
    elif len(data.group_names) >= FEWEST_ENTITIES:
        # Fewer groups are sites, each of which holds many individuals.
        data = _with_sample_fields(data, entity=sample.group)
    data = _without(data, [column.name for column in ids], _IDENTIFIES)
    if roles.group is not False and (duplicates := find_duplicates(data.sample)):
        data = _with_duplicates(data, duplicates, is_group_given=roles.group is not None)
    if data.sample.entity is None and roles.weight is not None:
        if is_table_of_counts(data.sample):
            data = data.noting(warning("weights_are_counts"))
        else:
            data = _with_sample_fields(data, entity=np.arange(len(data.sample)))
    return _with_rare_pooled(data, spared=0 if roles.is_tuned else FEW_CATEGORIES)


def _with_sample_fields(data: Dataset, **arrays: Any) -> Dataset:
    return replace(data, sample=replace(data.sample, **arrays))


def _has_user_folds(data: Dataset) -> bool:
    """Return whether the user's `fold` or `time` column determines the folds."""
    return data.fold is not None or data.sample.time is not None


def _without(data: Dataset, names: Iterable[str], reason: str) -> Dataset:
    """Drop those of these columns that are attributes, except a last one, with a note for each."""
    for name in names:
        if name in data.description.schema.names and len(data.sample.columns) > 1:
            data = data.without(name).with_role(name, "dropped", f"{reason}; {_TO_KEEP}")
            data = data.noting(advice("dropped_columns", reasons={name: reason}))
    return data


def _grouped(data: Dataset, codes: np.ndarray, description: str) -> Dataset:
    """Keep the rows with one code together, as well as those of any earlier group.

    If together they would chain much of the table into one group, only the earlier ones hold.
    """
    if (group := data.sample.group) is not None:
        links = coo_array((np.ones(len(codes)), (group, codes))).tocsr()
        codes = connected_components(links @ links.T, directed=False)[1][group]
        if codes.max() == group.max() or np.bincount(codes).max() > LARGEST_PROPORTION * len(codes):
            return data
        # The groups are no longer those of one column.
        data = replace(data, group_names=[]).with_schema(
            replace(data.description.schema, group=None)
        )
    return data.grouped(codes, description)


def _only_identifies(key: Column, entities: Entities, label: np.ndarray) -> bool:
    """Return whether a key column is only an id, and measures nothing.

    A number such as an age or an income may identify entities too, but is a useful attribute. Whole
    numbers count as an id if they look like one or show no trend with the risk.
    """
    if key.categories is not None:
        return True
    first = np.unique(entities.codes, return_index=True)[1]
    first = first[~key.is_absent[first]]
    values = key.values[first]
    if (values % 1).any():
        return False
    entity_risk = np.bincount(entities.codes, label) / np.bincount(entities.codes)
    risk = entity_risk[entities.codes[first]]
    ranks = np.argsort(np.argsort(values))
    # The correlation of rank and risk, in standard errors.
    trend = np.cov(ranks, risk)[0, 1] * np.sqrt(len(values)) / (ranks.std() * risk.std() or 1)
    return could_be_ids(key.name, values) or abs(trend) < 3


def _numbered_by_name(key: Column, entities: Entities) -> tuple[np.ndarray, list[str]]:
    """Return each row's group number, and the group names.

    Entities are numbered as the config key `group` would number them, so both give the same folds.
    """
    first = np.unique(entities.codes, return_index=True)[1]
    if key.categories is not None:
        return entities.codes, [key.categories[code] for code in key.values[first]]
    names = np.array([cell_text(value) for value in key.values[first].tolist()])
    order = np.argsort(names)
    return np.argsort(order).astype(np.int32)[entities.codes], names[order].tolist()


def _with_entities(data: Dataset, ids: list[Column], left_out: LeftOut) -> Dataset:
    """Keep together the rows of each entity that shares its outcome, or that an id names.

    If the user set the folds, they stay, with a warning.
    """
    found = find_entities(data.sample, left_out.listed)
    is_attribute = found and found.key[0].name in data.description.schema.names
    if found and is_attribute and found.is_ordinary_column:
        found = None
    # A few repeats in a column that the user has dropped say nothing of entities.
    listed = [c for c in left_out.listed if is_identifier(c) and repeated(c) >= LEAST_REPEATED]
    keys = [found.key] if found else []
    repeating = sorted(filter(repeated, [*ids, *listed, *left_out.ids]), key=repeated, reverse=True)
    keys += [(column,) for column in repeating if not found or [column.name] != found.names]
    if not keys:
        return data
    hashes = row_hashes((*data.sample.columns, Column("", data.sample.label)))
    first, *others = (Entities.of(key, hashes) for key in keys)
    data = _with_sample_fields(data, entity=first.codes)
    key, name = first.key[0], first.names[0]
    is_needed = name in data.description.vouched or data.description.schema.names == [name]
    is_id = len(first.key) == 1 and not is_needed
    if found and is_attribute:
        is_id = is_id and _only_identifies(key, first, data.sample.label)
    if _has_user_folds(data):
        data = _without(data, [name] * is_id, _IDENTIFIES)
        return data.noting(_entity_overlap_warning(data, first)) if found else data
    if is_id and not key.is_absent.any():
        group, names = _numbered_by_name(key, first)
        data = replace(_with_sample_fields(data, group=group), group_names=names).without(name)
        data = data.with_role(name, "group", f"{counted(len(names), 'group')}, detected")
        data = data.with_schema(replace(data.description.schema, group=name))
    else:
        data = _without(
            data.grouped(first.codes, first.rows_description), [name] * is_id, _IDENTIFIES
        )
    for other in others:
        data = _grouped(data, other.codes, "Rows that share an identifier")
    if found:
        return data.noting(warning("repeated_entities", finding=first.finding))
    return data.noting(advice("identifier", column=name))


def _entity_overlap_warning(data: Dataset, entities: Entities) -> Note:
    """Return a warning of how many rows have their entity in training, given `time` or `fold`."""
    entity = entities.codes
    order = data.fold if data.sample.time is None else data.sample.time
    assert order is not None
    first, last = np.full(entity.max() + 1, np.inf), np.full(entity.max() + 1, -np.inf)
    np.minimum.at(first, entity, order)
    np.maximum.at(last, entity, order)
    if data.sample.time is None:
        known, where = (first < last)[entity].sum(), "is in another fold too"
    else:
        known, where = (first[entity] < order).sum(), "has an earlier row"
    return warning(
        "entities_across_folds",
        finding=entities.finding,
        known=int(known),
        rows=len(entity),
        where=where,
    )


def _with_duplicates(data: Dataset, duplicates: Duplicates, is_group_given: bool) -> Dataset:
    """Keep duplicate rows in one fold, and reweight a class that was oversampled.

    If the user's fold, time or group determines the folds, warn of duplicates that it separates.
    """
    if not (is_group_given or _has_user_folds(data)):
        before, data = data.sample.group, _grouped(data, duplicates.codes, "Identical rows")
        if data.sample.group is not before:
            data = data.noting(warning("duplicates_grouped", rows=int(duplicates.rows)))
    sample = data.sample
    partition = next(key for key in (data.fold, sample.time, sample.group) if key is not None)
    if separated_rows := int(duplicates.are_split_across(partition).sum()):
        data = data.noting(warning("duplicates_across_folds", rows=separated_rows))
    if sample.entity is None:
        data = _with_sample_fields(data, entity=duplicates.cases)
    if duplicates.copied_class is None:
        return data
    label = "positives" if duplicates.copied_class else "negatives"
    if duplicates.weight is None:
        return data.noting(warning("duplicates_in_one_class", label=label))
    data = _with_sample_fields(data, weight=sample.weight * duplicates.weight)
    return data.noting(
        warning("oversampled", label=label, before=sample.prevalence, after=data.sample.prevalence)
    )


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
    return _without(data, useless, "each value belongs to one or two individuals")


def _by_horizon(data: Dataset) -> Dataset:
    """Return the rows whose outcome by any horizon can be used, weighted for censoring."""
    horizon = data.description.schema.horizon
    if not (horizon and data.cohort):
        return data
    cohort = data.cohort.of_cases(data.sample)
    rows, weight, notes = uncensored_rows(horizon, cohort)
    if not cohort.sample.has_both_classes(rows):
        raise InputError(f"`horizon`: too few rows were followed for {horizon.text}. Shorten it.")
    return _with_sample_fields(replace(data, cohort=cohort).take(rows), weight=weight).noting(
        *notes
    )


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
