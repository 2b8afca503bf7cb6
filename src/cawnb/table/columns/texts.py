"""Read a column of free text, before any word weights are learned."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from cawnb.table.columns.cells import Cells
from cawnb.table.columns.kinds import TypedColumn, word_marks
from cawnb.table.options import FileOptions
from cawnb.table.privacy import FEWEST_INDIVIDUALS
from cawnb.table.sample import MISSING, Column
from cawnb.table.schema import Attribute
from cawnb.table.words import as_read

# If repeated values cover more than this proportion of the rows, the column is categorical too.
REPEATING_PROPORTION = 0.3


def raw_column(cells: Cells, marks: Set[str], name: str) -> Column:
    """Return a column whose categories are the distinct texts, normalised and sorted."""
    texts = [as_read(text) for text in cells.words.texts]
    distinct = sorted(set(texts) - marks)
    code_by_text = {text: code for code, text in enumerate(distinct)}
    codes = np.array([code_by_text.get(text, MISSING) for text in texts], np.int32)
    return Column(name, codes[cells.words.codes], tuple(distinct), is_of_text=True)


def text_parts(cells: Cells, options: FileOptions) -> list[TypedColumn]:
    """Return a text column's attributes: a word score and, if values repeat, the whole value."""
    marks = word_marks(cells, options)
    raw = raw_column(cells, marks, cells.name)
    parts = [TypedColumn(raw, Attribute(cells.name, "text", sorted(marks), unit="word score"))]
    row_counts = np.bincount(raw.values[~raw.is_absent])
    if row_counts[row_counts >= FEWEST_INDIVIDUALS].sum() > REPEATING_PROPORTION * row_counts.sum():
        whole = Attribute(f"{cells.name}: as a whole", "wording", sorted(marks), source=cells.name)
        parts.append(TypedColumn(replace(raw, name=whole.name), whole))
    return parts
