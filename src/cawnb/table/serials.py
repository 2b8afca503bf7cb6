"""Tell whole numbers that were assigned, such as ids, from those that were measured."""

import re

import numpy as np

# The fewest known values with which to detect ids at all, and to detect them on weaker signs.
FEWEST_FOR_IDS = 10
FEWEST_FOR_A_PATTERN = 30
_ENTITY_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|编号)$|^id[\W_]|^(case|account|patient)[\W_]?(no\.?|num|number)$)"
    r"|[a-z](Id|ID)$"
)
_ROW_NAME = re.compile(
    r"(?i)(^|[\W_])(idx|index|key|row|序号)$|^unnamed\b|^(no|nr)\.?$|^#$"
    r"|^(row|record|serial)[\W_]?(no\.?|num|number)$"
)
_SHORT_ID_NAME = re.compile(
    r"(?i)^(\w|pat|patient|subj|subject|cust|customer|user|case|person|record|loan|order)id$"
    r"|(^|[\W_])(no|nr|num|number|seq|seqn|seqno|serial|mrn|ref)\.?$|^(patient|subject)$"
)


def names_an_entity(name: str) -> bool:
    """Return whether a column's name marks it as an id of something that may have many rows."""
    return _ENTITY_NAME.search(name) is not None


def looks_like_an_id(name: str) -> bool:
    """Return whether a column's name clearly marks it as an id or a row number."""
    return names_an_entity(name) or _ROW_NAME.search(name) is not None


def _has_possible_id_name(name: str) -> bool:
    """Return whether a column's name suggests an id, even weakly, as `custid` or `ref` do."""
    return looks_like_an_id(name) or _SHORT_ID_NAME.search(name) is not None


def _is_evenly_spread(distinct: np.ndarray) -> bool:
    """Return whether sorted distinct values are close to uniform over their range."""
    scaled = (distinct - distinct[0]) / (distinct[-1] - distinct[0])
    return bool(np.abs(scaled - np.linspace(0, 1, len(distinct))).max() < 0.1)


def are_serial_numbers(name: str, known: np.ndarray, has_missing: bool, file_rows: int) -> bool:
    """Return whether a column's non-missing values are row numbers or ids."""
    if len(known) < FEWEST_FOR_IDS or (known[:99] % 1).any():
        return False
    if len(np.unique(known[:1000])) < len(known[:1000]) / 2 or (known % 1).any():
        return False
    distinct = np.unique(known)
    repeats = len(known) - len(distinct)
    if repeats >= 0.1 * len(known):
        return False
    counts_rows = known.max() < known.min() + file_rows and not (has_missing or repeats)
    if counts_rows or looks_like_an_id(name):
        return True
    if len(known) < FEWEST_FOR_A_PATTERN:
        return False
    # A measurement repeats a value about half as often as two of its values differ by 1.
    avoids_repeats = (np.diff(distinct) == 1).sum() >= 20 * (repeats + 1)
    return bool(_has_possible_id_name(name) or avoids_repeats)


def could_be_ids(name: str, values: np.ndarray) -> bool:
    """Return whether whole numbers, one for each entity, are named or spread as ids are."""
    distinct = np.unique(values)
    is_dense = np.mean(np.diff(distinct) == 1) > 0.5
    return bool(_has_possible_id_name(name) or is_dense or _is_evenly_spread(distinct))
