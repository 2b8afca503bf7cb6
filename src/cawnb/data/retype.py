"""Read another file's columns the way that training read its own."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from cawnb.data.cells import Cells
from cawnb.data.dates import read_days
from cawnb.data.formats.table import Table
from cawnb.data.numerals import read_numbers, settle_numbers
from cawnb.data.recipe import Attribute, Recipe
from cawnb.data.sample import MISSING, UNSEEN, Column, Columns, code_type
from cawnb.data.spelling import category_key, name_key
from cawnb.errors import InputError, listing, quoted, suggestion


def locate(table: Table, recipe: Recipe, names: list[str]) -> list[int]:
    """Columns match by name. A file without names must have the training file's layout."""
    own = table.names
    if not table.has_names:
        attributes = [attribute.name for attribute in recipe.attributes]
        without_target = [name for name in recipe.columns if name != recipe.target]
        layouts = [recipe.columns, without_target, attributes]
        own = next((layout for layout in layouts if len(layout) == len(table.names)), [])
        if not own:
            raise InputError(
                f"it has no header and {len(table.names)} columns, where the training file had "
                f"{len(recipe.columns)}. Add a header, or match that file's columns."
            )
    positions = {name_key(name): position for position, name in enumerate(own)}
    absent = [name for name in names if name_key(name) not in positions]
    if absent:
        spare = [name for name in own if name_key(name) not in set(map(name_key, names))]
        hint = suggestion(absent[0], spare) if spare else ""
        hint = hint if hint.startswith("Did") else "Add it; its cells may be empty."
        raise InputError(
            f"it lacks the training file's column {listing(map(quoted, absent))}. {hint}"
        )
    return [positions[name_key(name)] for name in names]


def _nominal(cells: Cells, attribute: Attribute, match_case: bool) -> Column:
    marks = set(attribute.missing)
    position = {key: code for code, key in enumerate(attribute.keys)}
    # A spreadsheet turns the code 007 into the number 7.
    unpadded = {key.lstrip("0") or "0": code for key, code in position.items() if key.isdecimal()}
    gap = 1 if attribute.kind == "flag" else MISSING

    def code(text: str) -> int:
        key = category_key(text, match_case)
        if key in position:
            return position[key]
        return gap if category_key(text) in marks else unpadded.get(key.lstrip("0") or "0", UNSEEN)

    lookup = np.array(list(map(code, cells.words.texts)), code_type(len(attribute.spellings)))
    return Column(attribute.name, lookup[cells.words.codes], tuple(attribute.spellings))


def retype(
    arrays: list[pa.ChunkedArray],
    recipe: Recipe,
    place: Callable[[int], str],
    separator: str | None,
    decimal: str | None = None,
) -> Columns:
    """`arrays` follow the recipe's attributes. This file's own decimal mark beats training's."""
    every = [
        Cells(a.name, array, place) for a, array in zip(recipe.attributes, arrays, strict=True)
    ]
    numbers = {
        j: read_numbers(every[j], frozenset(attribute.missing))
        for j, attribute in enumerate(recipe.attributes)
        if attribute.kind == "numeric"
    }
    proven = {own.proven_mark for own in numbers.values()} - {None}
    if decimal is None and len(proven) == 1:
        decimal = proven.pop()
    elif decimal is None and separator == recipe.separator:
        decimal = recipe.decimal
    columns = []
    for j, (cells, attribute) in enumerate(zip(every, recipe.attributes, strict=True)):
        if attribute.kind == "numeric":
            columns.append(
                Column(attribute.name, settle_numbers(cells, numbers[j], decimal, separator))
            )
        elif attribute.kind == "date":
            columns.append(Column(attribute.name, read_days(cells, set(attribute.missing))))
        else:
            columns.append(_nominal(cells, attribute, recipe.match_case))
    return tuple(columns)
