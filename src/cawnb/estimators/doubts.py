"""What the estimators warn of: data that can be used, but is probably not what was meant."""

from collections.abc import Iterator, Set

import numpy as np
import pandas as pd

from cawnb.data.recipe import Recipe
from cawnb.data.sample import MISSING, Columns
from cawnb.data.spelling import parse_number, tidy
from cawnb.errors import listing, quoted

MANY_NUMBERS = 10


def numbers_as_text(frame: pd.DataFrame, columns: Columns, nominal: Set[int]) -> Iterator[str]:
    for j, (column, kind) in enumerate(zip(columns, frame.dtypes, strict=True)):
        if not column.categories or j in nominal or isinstance(kind, pd.CategoricalDtype):
            continue
        probes = column.categories[:: len(column.categories) // 500 + 1]
        words = [text for text in probes if not parse_number(tidy(text))]
        numbers = len(probes) - len(words)
        if numbers > 2 * len(words) and (numbers > MANY_NUMBERS or words):
            cause = f", because of {listing(map(quoted, words), 3)}" if words else ""
            yield (
                f"Column {quoted(column.name)} holds numbers as text{cause}, so it counts as "
                f"{len(column.categories):,} categories. Convert it with "
                'pd.to_numeric(…, errors="coerce"), or list it in `nominal`.'
            )


def without_evidence(columns: Columns, recipe: Recipe) -> Iterator[str]:
    """Columns that tell the model nothing. One row alone may well have a gap."""
    empty, unseen = [], []
    for column, like in zip(columns, recipe.attributes, strict=True):
        if column.is_absent.all():
            if len(column.values) > 1 and (like.span or like.keys):
                empty.append(quoted(like.name))
        elif column.categories is not None and np.max(column.values) <= MISSING:
            unseen.append(quoted(like.name))
    if empty:
        yield f"Every cell is missing in {listing(empty)}. Check how the table was made."
    if unseen:
        yield f"Training met none of the categories in {listing(unseen)}. Check their spelling."
