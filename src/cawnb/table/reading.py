"""From a file or a frame to a labelled dataset."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from cawnb.errors import InputError, counted, listing, quoted
from cawnb.table.columns.cautions import cautions
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.design import read_amounts, read_memberships, read_times, read_weights
from cawnb.table.columns.learning import learn_recipe
from cawnb.table.columns.retype import Retyper, locate, options_like
from cawnb.table.columns.subgroups import read_subgroups
from cawnb.table.columns.target import LEFT_OUT, Classes, match_classes, merge_classes
from cawnb.table.dataset import ColumnRole, Dataset, Description
from cawnb.table.directions import DIRECTIONS, with_directions
from cawnb.table.formats.opening import open_table
from cawnb.table.formats.table import RawTable, find_column
from cawnb.table.guards import guards
from cawnb.table.options import ReadingOptions
from cawnb.table.ordering import in_order, order_by_values
from cawnb.table.sample import Sample

_DESIGN_KEYS = ("target", "group", "fold", "time", "weight")


class _Rows:
    """A table's columns, narrowed as rows are left out."""

    def __init__(self, table: RawTable, options: ReadingOptions):
        self.table, self.arrays = table, dict(enumerate(table.columns()))
        self.total = len(self.arrays[0])
        options.limits.enforce_shape(self.total, len(self.arrays))
        self.source_row = np.arange(self.total)

    def place(self, row: int) -> str:
        return self.table.place(int(self.source_row[row]))

    def pop(self, j: int) -> Cells:
        cells = self.cells(j)
        del self.arrays[j]
        return cells

    def cells(self, j: int) -> Cells:
        array = self.arrays[j]
        if len(self.source_row) < self.total:
            array = array.take(pa.array(self.source_row))
        return Cells(self.table.names[j], array, self.place, self.table.declared.get(j))

    def labelled(
        self, classes: Classes, weights: int | None, options: ReadingOptions
    ) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Keep the rows that count, and return their labels and weights, with notes."""
        self.source_row = np.flatnonzero(classes.side != LEFT_OUT)
        weight, notes = np.ones(len(self.source_row)), list(classes.notes)
        if weights is not None:
            weight = read_weights(self.cells(weights), self.table.separator, options)
            if not weight.all():
                notes.append(f"Left out {counted(int((weight == 0).sum()), 'row')} of weight 0.")
                self.source_row, weight = self.source_row[weight > 0], weight[weight > 0]
        if not len(weight):
            raise InputError("no row has both a label and a weight above 0.")
        return classes.side[self.source_row] == 1, weight, notes


def _assigned_roles(names: list[str], options: ReadingOptions) -> dict[int, str]:
    """What the config says about each column that it mentions."""
    assigned: dict[int, str] = {}
    for key in (*_DESIGN_KEYS, "drop", "numeric", "nominal"):
        given = getattr(options, key)
        if given is None or (key, given) == ("nominal", "all"):
            continue
        for reference in given if isinstance(given, list) else [given]:
            j = find_column(reference, names, key)
            earlier = assigned.setdefault(j, key)
            is_harmless = (
                (key == "nominal" and earlier != "numeric")
                or (earlier, key) == ("time", "numeric")
                or (key == "drop" and earlier != "target")
            )
            if earlier != key and not is_harmless:
                raise InputError(
                    f"column {quoted(names[j])} is in both `{earlier}` and `{key}`. Keep one."
                )
    return assigned


def _label(table: RawTable, options: ReadingOptions) -> Dataset:
    assigned = _assigned_roles(table.names, options)
    special = {key: j for j, key in assigned.items() if key in _DESIGN_KEYS}
    rows = _Rows(table, options)
    classes = merge_classes(rows.cells(special["target"]), options)
    label, weight, notes = rows.labelled(classes, special.get("weight"), options)
    if label.all() or not label.any():
        raise InputError("every row of one class has weight 0, and two classes are needed.")
    roles = {j: ("dropped", "listed in `drop`") for j, key in assigned.items() if key == "drop"}
    unused = {j for j, kind in table.declared.items() if kind == "unused"} - assigned.keys()
    roles |= dict.fromkeys(unused, ("dropped", "not among the file's @inputs"))
    roles[special["target"]] = "target", f"positive: {listing(classes.positive)}"
    amount, subgroups, bands = None, [], {}
    if options.amount:
        cells = rows.cells(find_column(options.amount, table.names, "scoring"))
        amount, amount_name = read_amounts(cells, label, table.separator, options), cells.name
    for j in dict.fromkeys(find_column(s, table.names, "subgroups") for s in options.subgroups):
        column, bands[table.names[j]] = read_subgroups(rows.cells(j), table.separator, options)
        subgroups.append(column)
    memberships, time, time_is_date = {}, None, False
    for key, j in special.items():
        if key in ("group", "fold"):
            memberships[key], names = read_memberships(rows.pop(j), key, options)
            numbered = f", from 0: {listing(names)}" if key == "fold" else ""
            roles[j] = key, counted(len(names), key) + numbered
        elif key == "time":
            time, time_is_date = read_times(rows.pop(j), table.separator, options)
            roles[j] = key, counted(len(np.unique(time)), "date" if time_is_date else "value")
        elif key == "weight":
            roles[j] = key, f"from {weight.min():g} to {weight.max():g}"
    others = {j: rows.pop(j) for j in list(rows.arrays) if j not in roles}
    wanted = dict.fromkeys(others, "nominal") if options.nominal == "all" else {}
    wanted |= {j: key for j, key in assigned.items() if j in others}
    typed, recipe = learn_recipe(table, others, wanted, rows.total, options)
    for j, outcome in typed.items():
        kind = "numeric" if outcome.column and outcome.column.categories is None else "nominal"
        roles[j] = kind if outcome.column else "dropped", outcome.reason
    dropped = [
        f"{quoted(table.names[j])} ({t.reason.split(';')[0]})"
        for j, t in typed.items()
        if not t.column
    ]
    columns = tuple(outcome.column for outcome in typed.values() if outcome.column)
    if not columns:
        cause = f"Dropped: {listing(dropped)}." if dropped else "Check `separator` and `drop`."
        raise InputError(f"no column is left to learn from. {cause}")
    directed = (
        (key, table.names[find_column(reference, table.names, key)])
        for key in DIRECTIONS
        for reference in getattr(options, key)
    )
    columns = with_directions(columns, directed)
    sample = Sample(columns, label, weight, memberships.get("group"), time, amount)
    if dropped:
        notes.append(f"Dropped {listing(dropped)}.")
    notes += [outcome.doubt for outcome in typed.values() if outcome.doubt]
    dates = [quoted(table.names[j]) for j, outcome in typed.items() if outcome.could_be_time]
    if dates and not special.keys() & {"time", "fold"}:
        notes.append(
            f"Every row has a date in {listing(dates)}. To learn how a model does on a later "
            "period, name that column in `time`."
        )
    kept = {table.names[j] for j, key in assigned.items() if key in ("numeric", "nominal")}
    fold = memberships.get("fold")
    # Side by side, as each takes a tenth of a long file's time.
    with ThreadPoolExecutor(1) as pool:
        order = pool.submit(order_by_values, sample, fold, subgroups)
        warnings = list(guards(sample, fold, kept))
        notes += [*table.warnings, *cautions(sample), *warnings]
    target = table.names[special["target"]]
    description = Description(
        classes.positive,
        classes.negative,
        [ColumnRole(table.names[j], *roles[j]) for j in sorted(roles)],
        table.notes,
        notes,
        replace(recipe, target=target),
        warnings,
        time_is_date,
        amount_name if options.amount else None,
        bands,
        labels_are_text=table.declared.get(special["target"]) == "string",
    )
    dataset = Dataset(sample, rows.source_row, description, fold, tuple(subgroups))
    return in_order(dataset, order.result())


def read_dataset(
    source: Path | RawTable, options: ReadingOptions, shown_as: str | None = None
) -> Dataset:
    with open_table(source, options, shown_as) as table:
        return _label(table, options)


def read_test(
    source: Path | RawTable,
    options: ReadingOptions,
    trained: Description,
    shown_as: str | None = None,
) -> Dataset:
    """A second file, read as the first was. Its own dialect is detected anew."""
    recipe = trained.recipe
    names = recipe.names
    weights = [role.column for role in trained.roles if role.role == "weight"]
    header = options.header if isinstance(options.header, bool) else None
    like_training = options_like(recipe, replace(options, member=None, header=header))
    assert recipe.target is not None
    with open_table(source, like_training, shown_as) as table:
        target, *positions = locate(table, recipe, [recipe.target, *names, *weights])
        rows = _Rows(table, options)
        classes = match_classes(rows.pop(target), trained.positive, trained.negative, options)
        label, weight, notes = rows.labelled(classes, positions.pop() if weights else None, options)
        amount = None
        for j in locate(table, recipe, [trained.amount] if trained.amount else []):
            amount = read_amounts(rows.cells(j), label, table.separator, options)
        subgroups = tuple(
            replace(read_subgroups(rows.cells(j), table.separator, options, cuts)[0], name=name)
            for name, cuts in trained.subgroups.items()
            for j in locate(table, recipe, [name])
        )
        arrays = [rows.pop(j).array for j in positions]
        retyper = Retyper(recipe, table, options)
        columns = retyper.read(arrays, rows.place)
    notes += [*table.warnings, *retyper.warnings()]
    description = replace(trained, reading=table.notes, notes=notes)
    sample = Sample(columns, label, weight, amount=amount)
    dataset = Dataset(sample, rows.source_row, description, None, subgroups)
    return in_order(dataset, order_by_values(sample, None, subgroups))
