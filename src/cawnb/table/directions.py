"""`increasing` and `decreasing`: the attributes in which the risk may move only one way."""

from collections.abc import Iterable
from dataclasses import replace

from cawnb.errors import InputError, quoted
from cawnb.table.sample import Columns

DIRECTIONS = {"increasing": 1, "decreasing": -1}


def with_directions(columns: Columns, declared: Iterable[tuple[str, str]]) -> Columns:
    """`declared` pairs a key with a column's name."""
    numeric = {column.name for column in columns if column.categories is None}
    found: dict[str, int] = {}
    for key, name in declared:
        if name not in numeric:
            raise InputError(
                f"`{key}`: {quoted(name)} is not a numeric attribute. Take it out of `{key}`, or "
                "give it as numbers."
            )
        if name in found and found[name] != DIRECTIONS[key]:
            raise InputError(f"{quoted(name)} is in both `increasing` and `decreasing`. Keep one.")
        found[name] = DIRECTIONS[key]
    return tuple(replace(column, direction=found.get(column.name, 0)) for column in columns)
