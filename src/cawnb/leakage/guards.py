"""Read a training table under the automatic guards against leakage, and note what was done.

The rows of one entity stay in one fold, as do duplicate rows. Id columns are not used as
attributes.
"""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cawnb.errors import counted
from cawnb.leakage.copies import is_table_of_counts
from cawnb.leakage.duplicates import Duplicates, find_duplicates
from cawnb.leakage.entities import FEWEST_ENTITIES, Entities, find_entities
from cawnb.notes import Note, advice, info, warning
from cawnb.table.columns.cells import cell_text
from cawnb.table.columns.design import is_off_scale, with_mean_of_one
from cawnb.table.dataset import Dataset
from cawnb.table.formats.opening import open_table
from cawnb.table.formats.table import RawTable
from cawnb.table.incumbent import IncumbentScorer
from cawnb.table.options import ReadingOptions, Roles
from cawnb.table.ordering import order_by_values
from cawnb.table.privacy import (
    FEWEST_INDIVIDUALS,
    individuals,
    pooled_subgroups,
    without_individuals,
)
from cawnb.table.reading import label_table
from cawnb.table.sample import UNSEEN, Column, Columns, Sample
from cawnb.table.serials import FEWEST_FOR_IDS, could_be_ids, looks_like_an_id

_IDENTIFIES = "it only identifies entities"


def guarded(data: Dataset, roles: Roles, dropped: Columns) -> Dataset:
    """Return the data with entities and duplicates grouped, ids dropped and rare values pooled.

    `dropped` are the columns that the user left out, which may still identify entities. Columns
    that the user listed in `keep`, `numeric` or `nominal` are `vouched`, and are not dropped.
    """
    vouched = set(data.description.vouched)
    if roles.group is None and (entities := find_entities(data.sample, dropped)):
        data = _with_entities(data, entities, vouched)
    elif len(data.group_names) >= FEWEST_ENTITIES:
        # Fewer groups are sites, each of which holds many individuals.
        data = _with_sample_fields(data, entity=data.sample.group)
    data = _without_identifiers(data, vouched)
    if roles.group is not False and (duplicates := find_duplicates(data.sample)):
        data = _with_duplicates(data, duplicates)
    if data.sample.entity is None and roles.weight is not None:
        if is_table_of_counts(data.sample):
            data = data.noting(warning("weights_are_counts"))
        else:
            data = _with_sample_fields(data, entity=np.arange(len(data.sample)))
    return _with_rare_pooled(data, vouched)


def _with_sample_fields(data: Dataset, **arrays: Any) -> Dataset:
    return replace(data, sample=replace(data.sample, **arrays))


def _has_user_folds(data: Dataset) -> bool:
    """Return whether the user's `fold` or `time` column determines the folds."""
    return data.fold is not None or data.sample.time is not None


def _without(data: Dataset, names: Iterable[str], reason: str) -> Dataset:
    """Drop these attributes, and add a note for each."""
    for name in names:
        data = data.without(name).with_role(name, "dropped", reason)
        data = data.noting(advice("dropped_columns", reasons={name: reason}))
    return data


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


def _with_entities(data: Dataset, entities: Entities, vouched: Set[str]) -> Dataset:
    """Record the entities and, if they share their outcome, keep each in one fold.

    A key that is only an id is dropped. If the user set the folds, they stay, with a warning.
    """
    data = _with_sample_fields(data, entity=entities.codes)
    if not entities.share_the_outcome:
        return data
    key, sample = entities.key[0], data.sample
    is_attribute = any(column.name == key.name for column in sample.columns)
    is_id = len(entities.key) == 1 and _only_identifies(key, entities, sample.label)
    is_dropped = is_id and is_attribute and key.name not in vouched and len(sample.columns) > 1
    if _has_user_folds(data):
        if is_dropped:
            data = _without(data, [key.name], _IDENTIFIES)
        return data.noting(_entity_overlap_warning(data, entities))
    if (is_dropped or not is_attribute) and not key.is_absent.any():
        group, names = _numbered_by_name(key, entities)
        data = replace(_with_sample_fields(data, group=group), group_names=names).without(key.name)
        data = data.with_role(key.name, "group", f"{counted(len(names), 'group')}, detected")
        data = data.with_schema(replace(data.description.schema, group=key.name))
    else:
        data = data.grouped(entities.codes, entities.rows_description)
        if is_dropped:
            data = _without(data, [key.name], _IDENTIFIES)
    return data.noting(warning("repeated_entities", finding=entities.finding))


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


def _without_identifiers(data: Dataset, vouched: Set[str]) -> Dataset:
    """Drop the columns that give nearly every entity or group a separate category."""
    sample = data.sample
    unit = sample.group if sample.entity is None else sample.entity
    if unit is None or unit.max() + 1 < FEWEST_FOR_IDS:
        return data
    names = []
    for column, attribute in zip(sample.columns, data.description.schema.attributes, strict=True):
        size = len(attribute.keys)
        if attribute.kind == "nominal" and column.name not in vouched and size > 0.9 * unit.max():
            holders = individuals(column.values, replace(sample, entity=unit), size)
            if np.mean(holders == 1) > 0.9:
                names.append(column.name)
    if len(names) == len(sample.columns):
        return data
    return _without(data, names, _IDENTIFIES)


def _with_duplicates(data: Dataset, duplicates: Duplicates) -> Dataset:
    """Keep duplicate rows in one fold, and reweight a class that was oversampled.

    If a fold, time or group already determines the folds, warn of the duplicates that it separates.
    """
    sample = data.sample
    partition = next(
        (key for key in (data.fold, sample.time, sample.group) if key is not None), None
    )
    if partition is None:
        data = data.grouped(duplicates.codes, "Identical rows")
        data = data.noting(warning("duplicates_grouped", rows=int(duplicates.rows)))
    elif separated_rows := int(duplicates.are_split_across(partition).sum()):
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


def _with_rare_pooled(data: Dataset, vouched: Set[str]) -> Dataset:
    """Pool the categories that too few individuals have, and drop columns left with none."""
    sample, schema = without_individuals(data.sample, data.description.schema)
    original_columns = data.sample.columns
    data = replace(data, sample=sample).with_schema(schema)
    subgroups = tuple(pooled_subgroups(subgroup, sample) for subgroup in data.subgroups)
    data = replace(data, subgroups=subgroups)
    useless = []
    for original, column in zip(original_columns, sample.columns, strict=True):
        if not (column.is_pooled and (column.values == UNSEEN).any()):
            continue
        total, kept = len(original.categories or ()), len(column.categories or ())
        reason = (
            f"{total:,} categories; the {total - kept:,} that fewer than {FEWEST_INDIVIDUALS} "
            "individuals have are pooled"
        )
        data = data.with_role(column.name, "nominal", reason)
        if not kept and column.name not in vouched:
            useless.append(column.name)
    if len(useless) == len(sample.columns):
        return data
    return _without(data, useless, "each value belongs to one or two individuals")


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
        data, dropped = label_table(table, options, model_in_use)
    data = _with_scaled_weights(data)
    checked = guarded(data, options, dropped)
    if options.guards == "report":
        found = checked.description.notes[len(data.description.notes) :]
        data = data.noting(*(note.concerning("guards") for note in found))
    else:
        data = checked
    data = data.noting(*suspicious_columns(data.sample))
    return data.take(order_by_values(data.sample, data.fold, data.subgroups, data.in_use))


def _similar_categories(column: Column) -> tuple[str, str] | None:
    """Return two categories that differ by trailing punctuation, or None."""
    seen: dict[str, str] = {}
    for category in column.categories or ():
        first = seen.setdefault(category.casefold().rstrip(".,;:"), category)
        if first.casefold() != category.casefold():
            return first, category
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


def suspicious_columns(sample: Sample) -> Iterator[Note]:
    """Yield advice on attributes that look like ids, dates or misspelt categories."""
    non_text = [column for column in sample.columns if not column.is_of_text]
    ids = [column.name for column in non_text if looks_like_an_id(column.name)]
    if ids and sample.group is None:
        yield advice("named_like_an_id", columns=ids)
    for column in non_text:
        if _looks_like_serial_dates(column):
            yield advice("serial_dates", column=column.name)
        if pair := _similar_categories(column):
            yield advice("similar_categories", column=column.name, first=pair[0], second=pair[1])
