"""Turn a training table into a labelled dataset, with its schema."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cawnb.errors import InputError, counted, listing, quoted
from cawnb.notes import Note, advice, warning
from cawnb.table.columns.design import (
    read_amounts,
    read_memberships,
    read_possible_key,
    read_subgroups,
    read_times,
)
from cawnb.table.columns.kinds import Typed
from cawnb.table.columns.learning import learn_schema
from cawnb.table.columns.target import merge_classes
from cawnb.table.dataset import ColumnRole, Dataset, Description
from cawnb.table.formats.table import RawTable, find_column, with_columns_named
from cawnb.table.horizon import learn_cohort
from cawnb.table.incumbent import (
    IncumbentScorer,
    learn_incumbent,
    read_incumbent,
    role_reason,
    with_incumbent,
)
from cawnb.table.options import ReadingOptions
from cawnb.table.rows import Rows
from cawnb.table.sample import DIRECTIONS, Columns, Sample, with_directions

_DESIGN_KEYS = ("target", "group", "fold", "time", "weight", "counts", "incumbent", "follow_up")


def _assigned_roles(names: list[str], options: ReadingOptions) -> dict[int, str]:
    """Map the position of each column that the config assigns a role or type to its config key.

    Raise an InputError if a column is listed under two keys that conflict.
    """
    assigned: dict[int, str] = {}
    for key in (*_DESIGN_KEYS, "drop", "text", "numeric", "nominal"):
        given = getattr(options, key)
        if given is None or given is False or (key, given) == ("nominal", "all"):
            continue
        for reference in given if isinstance(given, list) else [given]:
            j = find_column(reference, names, key)
            earlier = assigned.setdefault(j, key)
            is_harmless = (
                (key == "nominal" and earlier != "numeric")
                or (earlier in ("time", "incumbent") and key == "numeric")
                or (key == "drop" and earlier != "target")
            )
            if earlier != key and not is_harmless:
                raise InputError(
                    f"column {quoted(names[j])} is in both `{earlier}` and `{key}`. Keep one."
                )
    for reference in options.keep:
        j = find_column(reference, names, "keep")
        if assigned.setdefault(j, "keep") in (*_DESIGN_KEYS, "drop"):
            raise InputError(
                f"column {quoted(names[j])} is in both `{assigned[j]}` and `keep`. Remove one."
            )
    return assigned


def _calendar(names: list[str], assigned: dict[int, str], options: ReadingOptions) -> set[int]:
    """Return the positions of the columns in `calendar`, and refuse a conflicting role."""
    positions = {find_column(reference, names, "calendar") for reference in options.calendar}
    for j in positions:
        if assigned.get(j) not in (None, "time", "numeric", "keep"):
            raise InputError(
                f"column {quoted(names[j])} is in both `{assigned[j]}` and `calendar`. Keep one."
            )
    return positions


def _offers(names: list[str], typed: dict[int, Typed], has_own_folds: bool) -> Iterator[Note]:
    """Yield advice on the keys that would make use of columns that were dropped."""
    dates = [names[j] for j, outcome in typed.items() if outcome.could_be_time]
    if dates and not has_own_folds:
        yield advice("could_be_time", columns=dates)
    if calendars := [names[j] for j, outcome in typed.items() if outcome.offer == "calendar"]:
        yield advice("could_be_calendar", columns=calendars)
    if texts := [names[j] for j, outcome in typed.items() if outcome.offer == "text"]:
        yield advice("could_be_text", columns=texts)


def label_table(
    table: RawTable, options: ReadingOptions, model_in_use: IncumbentScorer | None
) -> tuple[Dataset, Columns]:
    """Return the dataset, and the columns in `drop`, which may still identify entities."""
    options = with_columns_named(options, table.names)
    assigned = _assigned_roles(table.names, options)
    design_positions = {key: j for j, key in assigned.items() if key in _DESIGN_KEYS}
    calendar = _calendar(table.names, assigned, options)
    rows = Rows(table, options, design_positions.get("counts"))
    classes = merge_classes(rows.cells(design_positions["target"]), rows.cases, options)
    label, weight, notes = rows.labelled(classes, design_positions.get("weight"), options)
    horizon, events = None, None
    drivers: list[int] = []
    if "follow_up" in design_positions and len(label):
        cohort = learn_cohort(rows, design_positions, classes.negative, label, weight, options)
        horizon, drivers = cohort.horizon, cohort.drivers
        label, weight, events, cohort_notes = cohort.outcomes
        notes += cohort_notes
    if label.all() or not label.any():
        raise InputError(
            "every row of one class has a weight or count of 0, and two classes are needed."
        )
    in_use = model_in_use(rows, options) if model_in_use else None
    roles = {j: ("dropped", "listed in `drop`") for j, key in assigned.items() if key == "drop"}
    unused = {j for j, kind in table.declared.items() if kind == "unused"} - assigned.keys()
    roles |= dict.fromkeys(unused, ("dropped", "not among the file's @inputs"))
    roles[design_positions["target"]] = "target", f"positive: {listing(classes.positive)}"
    for j in (j for j in drivers if assigned.get(j) in (None, "keep", "numeric", "nominal")):
        if j in assigned:
            notes.append(warning("censoring_column_kept", column=table.names[j]))
        else:
            roles[j] = "dropped", "censoring depends on it; list it in `keep` to use it anyway"
            notes.append(advice("censoring_column_dropped", column=table.names[j]))
    amount = None
    if options.amount:
        cells = rows.cells(find_column(options.amount, table.names, "scoring"))
        amount = read_amounts(cells, label, table.separator, options)
        amount_name = cells.name
    subgroups = []
    subgroup_cuts = {}
    subgroup_positions = (find_column(name, table.names, "subgroups") for name in options.subgroups)
    for j in dict.fromkeys(subgroup_positions):
        column, cuts = read_subgroups(rows.cells(j), table.separator, options)
        subgroup_cuts[table.names[j]] = cuts
        subgroups.append(column)
    memberships, member_names = {}, {}
    time, time_format = None, None
    for key, j in design_positions.items():
        if key in ("group", "fold"):
            memberships[key], member_names[key] = read_memberships(rows.pop(j), key, options)
            numbered = f", from 0: {listing(member_names[key])}" if key == "fold" else ""
            roles[j] = key, counted(len(member_names[key]), key) + numbered
        elif key == "time":
            time, time_format = read_times(rows.cells(j), table.separator, options)
            roles[j] = key, counted(len(np.unique(time)), "date" if time_format else "value")
        elif key == "follow_up" and horizon:
            roles[j] = key, f"the event counts within {horizon.text}"
        elif key == "weight":
            roles[j] = key, f"from {weight.min():g} to {weight.max():g}"
        elif key == "counts":
            roles[j] = key, f"{len(rows.each_case()):,} cases in {counted(len(label), 'row')}"
    attribute_positions = [
        j for j in rows.arrays if j in calendar or j not in {*roles, *design_positions.values()}
    ]
    attribute_cells = {j: rows.pop(j) for j in attribute_positions}
    wanted: dict[int, str] = {}
    if options.nominal == "all":
        wanted = dict.fromkeys(attribute_cells.keys() - calendar, "nominal")
    wanted |= {j: key for j, key in assigned.items() if j in attribute_cells and key != "keep"}
    wanted = {j: "keep" for j, key in assigned.items() if key == "keep"} | wanted
    typed, schema = learn_schema(table, attribute_cells, wanted, rows.total, options, calendar)
    for j, outcome in typed.items():
        if j == design_positions.get("time"):
            roles[j] = "time", f"{roles[j][1]}; {outcome.explanation}"
        else:
            roles[j] = outcome.role, outcome.explanation
    if (j := design_positions.get("incumbent", -1)) >= 0:
        with_decimal = replace(options, decimal=schema.decimal)
        in_use = read_incumbent(rows, learn_incumbent(rows, j, label, with_decimal), options)
        roles[j] = "incumbent", role_reason(in_use)
    dropped = {table.names[j]: typed[j] for j in typed if roles[j][0] == "dropped"}
    columns = tuple(
        replace(part.column, dtype=None if outcome.derived else table.dtypes.get(j))
        for j, outcome in typed.items()
        for part in outcome.parts
    )
    if not columns:
        reasons = listing(
            f"{quoted(name)} ({dropped_column.explanation})"
            for name, dropped_column in dropped.items()
        )
        cause = f"Dropped: {reasons}." if dropped else "Check `separator` and `drop`."
        raise InputError(f"no column is left to learn from. {cause}")
    directed = (
        (key, table.names[find_column(reference, table.names, key)])
        for key in DIRECTIONS
        for reference in getattr(options, key)
    )
    columns = with_directions(columns, directed)
    sample = Sample(columns, label, weight, memberships.get("group"), time, amount)
    if dropped:
        notes.append(
            advice(
                "dropped_columns",
                reasons={name: dropped_column.reason for name, dropped_column in dropped.items()},
            )
        )
    notes += [outcome.note for outcome in typed.values() if outcome.note]
    notes += _offers(table.names, typed, bool(design_positions.keys() & {"time", "fold"}))
    vouched = {j for j, key in assigned.items() if key in ("numeric", "nominal")}
    vouched |= {find_column(reference, table.names, "keep") for reference in options.keep}
    design_names = {key: table.names[j] for key, j in design_positions.items()}
    schema = replace(
        schema,
        target=design_names["target"],
        weight=design_names.get("weight"),
        counts=design_names.get("counts"),
        group=design_names.get("group"),
        time=design_names.get("time"),
        time_format=time_format,
        positive=classes.positive,
        negative=classes.negative,
        ignores_other_labels=bool(options.negative),
        horizon=horizon,
    )
    description = Description(
        [ColumnRole(table.names[j], *roles[j]) for j in sorted(roles)],
        table.steps,
        [*notes, *table.notes],
        schema,
        amount_name if options.amount else None,
        subgroup_cuts,
        labels_are_text=table.declared.get(design_positions["target"]) == "string",
        fold_names=member_names.get("fold", []),
        vouched=[table.names[j] for j in sorted(vouched)],
    )
    fold, groups = memberships.get("fold"), member_names.get("group", [])
    dataset = Dataset(
        sample, rows.source_row, description, fold, tuple(subgroups), groups, events=events
    )
    dataset = with_incumbent(dataset, in_use) if in_use else dataset
    left_out = [j for j, key in assigned.items() if key == "drop" and options.group is None]
    possible_keys = tuple(read_possible_key(rows.cells(j), options) for j in left_out)
    if "counts" in design_positions:
        cases = rows.each_case()
        dataset = dataset.take(cases)
        possible_keys = tuple(key.take(cases) for key in possible_keys)
    return dataset, possible_keys
