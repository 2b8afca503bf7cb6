"""Keep the rows of one entity in one fold, and duplicate rows too."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cawnb.errors import counted
from cawnb.leakage.duplicates import Duplicates
from cawnb.leakage.entities import (
    LARGEST_PROPORTION,
    Entities,
    find_entities,
    is_identifier,
    repeated,
)
from cawnb.notes import Note, advice, warning
from cawnb.table.columns.cells import cell_text
from cawnb.table.dataset import Dataset
from cawnb.table.reading import LeftOut
from cawnb.table.sample import Column, Sample, row_hashes
from cawnb.table.serials import could_be_ids

IDENTIFIES = "it only identifies entities"
LEAST_REPEATED = 0.1


def _has_user_folds(data: Dataset) -> bool:
    """Return whether the user's `fold` or `time` column determines the folds."""
    return data.fold is not None or data.sample.time is not None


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


def _entities(data: Dataset, left_out: LeftOut) -> Entities | None:
    """Return the entities that share their outcome, unless they are an attribute's categories."""
    found = find_entities(data.sample, left_out.listed)
    if found and found.is_ordinary_column and found.names[0] in data.description.schema.names:
        return None
    return found


def _identified(sample: Sample, ids: list[Column], left_out: LeftOut) -> list[Entities]:
    """Return the entities of each identifier that has repeats, the one with most repeats first."""
    # A few repeats in a column that the user has dropped say nothing of entities.
    listed = [c for c in left_out.listed if is_identifier(c) and repeated(c) >= LEAST_REPEATED]
    keys = sorted(filter(repeated, [*ids, *listed, *left_out.ids]), key=repeated, reverse=True)
    if not keys:
        return []
    hashes = row_hashes((*sample.columns, Column("", sample.label)))
    return [Entities.of((key,), hashes) for key in keys]


def _grouped_by_id(data: Dataset, entities: Entities) -> Dataset:
    """Make an id the `group`, just as that key would, or if it has gaps, group and drop it."""
    (key,) = entities.key
    if key.is_absent.any():
        data = data.grouped(entities.codes, entities.rows_description)
        return data.dropping([key.name], IDENTIFIES)
    group, names = _numbered_by_name(key, entities)
    data = replace(data.with_sample(group=group), group_names=names).without(key.name)
    data = data.with_role(key.name, "group", f"{counted(len(names), 'group')}, detected")
    return data.with_schema(replace(data.description.schema, group=key.name))


def with_entities(data: Dataset, ids: list[Column], left_out: LeftOut) -> Dataset:
    """Keep together the rows of each entity that shares its outcome, or that an id names.

    If the user set the folds, they stay, with a warning.
    """
    found, others = _entities(data, left_out), _identified(data.sample, ids, left_out)
    if not (found or others):
        return data
    first = found or others.pop(0)
    data = data.with_sample(entity=first.codes)
    name, attributes = first.names[0], data.description.schema.names
    is_id = len(first.key) == 1 and name not in data.description.vouched and attributes != [name]
    if found and name in attributes:
        is_id = is_id and _only_identifies(first.key[0], first, data.sample.label)
    if _has_user_folds(data):
        data = data.dropping([name], IDENTIFIES) if is_id else data
        return data.noting(_entity_overlap_warning(data, first)) if found else data
    data = (
        _grouped_by_id(data, first) if is_id else data.grouped(first.codes, first.rows_description)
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


def with_duplicates(data: Dataset, duplicates: Duplicates, is_group_given: bool) -> Dataset:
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
        data = data.with_sample(entity=duplicates.cases)
    if duplicates.copied_class is None:
        return data
    label = "positives" if duplicates.copied_class else "negatives"
    if duplicates.weight is None:
        return data.noting(warning("duplicates_in_one_class", label=label))
    data = data.with_sample(weight=sample.weight * duplicates.weight)
    return data.noting(
        warning("oversampled", label=label, before=sample.prevalence, after=data.sample.prevalence)
    )
