"""The columns that describe a study's design: row weights, groups and folds."""

import numpy as np

from cawnb.data.columns.cells import Cells
from cawnb.data.columns.kinds import number_marks, word_marks
from cawnb.data.columns.numerals import read_numbers, settle_numbers
from cawnb.data.options import ReadingOptions
from cawnb.data.sample import MISSING
from cawnb.data.spelling import parse_number


def read_weights(cells: Cells, separator: str | None, options: ReadingOptions) -> np.ndarray:
    numbers = read_numbers(cells, number_marks(options))
    weight = settle_numbers(cells, numbers, options.decimal, separator)
    if not (weight >= 0).all():
        problem = "a `weight` must be a number, and not negative. Correct it, or remove the row."
        raise cells.mistake(int(np.argmin(weight >= 0)), problem)
    return weight


def read_memberships(
    cells: Cells, key: str, options: ReadingOptions
) -> tuple[np.ndarray, list[str]]:
    """Each row's group or fold, numbered from 0 with numbers in numeric order, and their names."""
    found = cells.categories(word_marks(cells, options), options.match_case)
    if (found.codes == MISSING).any():
        problem = f"every row needs its `{key}`. Fill this one in, or remove the row."
        raise cells.mistake(int(np.argmax(found.codes == MISSING)), problem)
    order = list(range(len(found.keys)))
    if key == "fold":
        order.sort(
            key=lambda i: (n.with_point or 0) if (n := parse_number(found.keys[i])) else np.inf
        )
    return np.argsort(order).astype(np.int32)[found.codes], [found.spellings[i] for i in order]
