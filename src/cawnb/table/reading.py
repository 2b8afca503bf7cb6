"""Turn a training table into a labelled dataset, with its schema."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cawnb.errors import InputError, counted, listing, quoted
from cawnb.notes import Note, advice
from cawnb.table.censoring import Cohort
from cawnb.table.columns.design import (
    read_amounts,
    read_memberships,
    read_possible_key,
    read_subgroups,
    read_times,
)
from cawnb.table.columns.kinds import Typed, are_dates, categories_of
from cawnb.table.columns.learning import learn_schema
from cawnb.table.columns.target import Classes, merge_classes, rows_labelled
from cawnb.table.dataset import ColumnRole, Dataset, Description
from cawnb.table.formats.opening import open_table
from cawnb.table.formats.table import RawTable, find_column, with_columns_named
from cawnb.table.horizon import learn_cohort
from cawnb.table.incumbent import (
    IncumbentScorer,
    learn_incumbent,
    read_incumbent,
    role_reason,
    with_incumbent,
)
from cawnb.table.options import ColumnReference, ReadingOptions
from cawnb.table.rows import Rows
from cawnb.table.sample import DIRECTIONS, Columns, Sample, with_directions
from cawnb.table.schema import DateFormat, Horizon, Schema

MOST_TASKS = 200
_DESIGN_KEYS = ("target", "group", "fold", "time", "weight", "counts", "incumbent", "follow_up")


class LeftOut(NamedTuple):
    """The columns that are `listed` in `drop`, and those that were dropped as `ids`."""

    listed: Columns
    ids: Columns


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
    dates = [names[j] for j, outcome in typed.items() if outcome.days and not outcome.parts]
    if dates and not has_own_folds:
        yield advice("could_be_time", columns=dates)
    if calendars := [names[j] for j, outcome in typed.items() if outcome.offer == "calendar"]:
        yield advice("could_be_calendar", columns=calendars)
    if texts := [names[j] for j, outcome in typed.items() if outcome.offer == "text"]:
        yield advice("could_be_text", columns=texts)


def label_table(
    table: RawTable, options: ReadingOptions, model_in_use: IncumbentScorer | None
) -> tuple[Dataset, LeftOut]:
    """Return the dataset, and the columns beside it that may identify entities."""
    if options.fold is None and options.time is None:
        options = replace(options, fold=table.fold_column)
    return _Labelling(table, with_columns_named(options, table.names)).dataset(model_in_use)


def labels_in(source: Path, options: ReadingOptions, shown_as: str) -> list[str]:
    """Return the labels of a file's target, apart from those that `negative` lists."""
    with open_table(source, options, shown_as) as table:
        options = with_columns_named(options, table.names)
        assert options.target is not None
        target = find_column(options.target, table.names, "target")
        cells = Rows(table, options, None, [target]).cells(target)
        labels = categories_of(cells, options, options.negative)
        negative = set(labels.codes[rows_labelled(cells, options.negative, options)].tolist())
        if len(labels.spellings) > MOST_TASKS:
            raise InputError(
                f"column {quoted(cells.name)} has {len(labels.spellings):,} labels, too many for "
                "`positive: each`. Check `target`, or list the labels that matter."
            )
    return [label for code, label in enumerate(labels.spellings) if code not in negative]


class _Labelling:
    """The steps from a table to a dataset. Each records its columns' roles and its notes."""

    def __init__(self, table: RawTable, options: ReadingOptions):
        self._table, self._options = table, options
        self._assigned = _assigned_roles(table.names, options)
        # The position of each column of the design, by its key.
        self._design = {key: j for j, key in self._assigned.items() if key in _DESIGN_KEYS}
        self._calendar = _calendar(table.names, self._assigned, options)
        self._rows = Rows(table, options, self._design.get("counts"))
        self._roles = dict.fromkeys(self._listed_in("drop"), ("dropped", "listed in `drop`"))
        for j, kind in table.declared.items():
            if kind == "unused" and j not in self._assigned:
                self._roles[j] = "dropped", "not among the file's @inputs"
        self._notes: list[Note] = []

    def _listed_in(self, *keys: str) -> list[int]:
        return [j for j, key in self._assigned.items() if key in keys]

    def _positions(self, references: Iterable[ColumnReference], key: str) -> list[int]:
        return [find_column(reference, self._table.names, key) for reference in references]

    def dataset(self, model_in_use: IncumbentScorer | None) -> tuple[Dataset, LeftOut]:
        table, options, rows, design = self._table, self._options, self._rows, self._design
        classes = merge_classes(rows.cells(design["target"]), rows.cases, options)
        sample, horizon, cohort = self._outcomes(classes)
        in_use = model_in_use(rows, options) if model_in_use else None
        amount_name = None
        if options.amount:
            cells = rows.cells(find_column(options.amount, table.names, "scoring"))
            amount_name = cells.name
            amount = read_amounts(cells, sample.label, table.separator, options)
            sample = replace(sample, amount=amount)
        subgroups = {
            table.names[j]: read_subgroups(rows.cells(j), table.separator, options)
            for j in self._positions(options.subgroups, "subgroups")
        }
        group, group_names = self._memberships("group")
        fold, fold_names = self._memberships("fold")
        time, time_format = self._times()
        typed, schema = self._typed()
        if "incumbent" in design:
            with_decimal = replace(options, decimal=schema.decimal)
            incumbent = learn_incumbent(rows, design["incumbent"], sample.label, with_decimal)
            in_use = read_incumbent(rows, incumbent, options)
            self._roles[design["incumbent"]] = "incumbent", role_reason(in_use)
        sample = replace(sample, columns=self._attributes(typed), group=group, time=time)

        names = {key: table.names[j] for key, j in design.items()}
        schema = replace(
            schema,
            target=names["target"],
            weight=names.get("weight"),
            counts=names.get("counts"),
            group=names.get("group"),
            time=names.get("time"),
            time_format=time_format,
            positive=classes.positive,
            negative=classes.negative,
            ignores_other_labels=bool(options.negative),
            horizon=horizon,
        )
        vouched = set(self._positions(options.keep, "keep"))
        description = Description(
            [ColumnRole(table.names[j], *self._roles[j]) for j in sorted(self._roles)],
            table.steps,
            [*self._notes, *table.notes],
            schema,
            amount_name,
            {name: cuts for name, (_, cuts) in subgroups.items()},
            labels_are_text=table.declared.get(design["target"]) == "string",
            fold_names=fold_names,
            vouched=[table.names[j] for j in sorted(vouched)],
        )
        bands = tuple(column for column, _ in subgroups.values())
        dates = next((outcome.days for outcome in typed.values() if outcome.days), None)
        data = Dataset(
            sample,
            rows.source_row,
            description,
            fold,
            bands,
            group_names,
            dates=dates,
            cohort=cohort,
        )
        data = with_incumbent(data, in_use) if in_use else data
        droppable = self._listed_in("drop") if options.group is None else []
        listed = [read_possible_key(rows.cells(j), options) for j in droppable]
        listed = [column for column in listed if not are_dates(column.categories or ())]
        ids = [outcome.ids for outcome in typed.values() if outcome.ids]
        if "counts" in design:
            cases = rows.each_case()
            data = data.take(cases)
            listed, ids = ([column.take(cases) for column in each] for each in (listed, ids))
        return data, LeftOut(tuple(listed), tuple(ids))

    def _outcomes(self, classes: Classes) -> tuple[Sample, Horizon | None, Cohort | None]:
        """Keep the labelled rows. Return them without attributes, and any horizon and cohort."""
        rows, design, roles = self._rows, self._design, self._roles
        label, weight, self._notes = rows.labelled(classes, design.get("weight"), self._options)
        horizon, cohort = None, None
        if "follow_up" in design and len(label):
            horizon, cohort, notes = learn_cohort(
                rows, design, classes.negative, label, weight, self._options
            )
            label, weight = cohort.sample.label, cohort.sample.weight
            roles[design["follow_up"]] = "follow_up", f"the event counts within {horizon.text}"
            self._notes += notes
        if label.all() or not label.any():
            raise InputError(
                "every row of one class has a weight or count of 0, and two classes are needed."
            )
        roles[design["target"]] = "target", f"positive: {listing(classes.positive)}"
        if "weight" in design:
            roles[design["weight"]] = "weight", f"from {weight.min():g} to {weight.max():g}"
        if "counts" in design:
            cases = f"{len(rows.each_case()):,} cases in {counted(len(label), 'row')}"
            roles[design["counts"]] = "counts", cases
        return Sample((), label, weight, delay=horizon.delay if horizon else 0), horizon, cohort

    def _memberships(self, key: str) -> tuple[np.ndarray | None, list[str]]:
        """Return each row's `group` or `fold`, if there is such a column, and their names."""
        if key not in self._design:
            return None, []
        codes, names = read_memberships(self._rows.pop(self._design[key]), key, self._options)
        numbered = f", from 0: {listing(names)}" if key == "fold" else ""
        self._roles[self._design[key]] = key, counted(len(names), key) + numbered
        return codes, names

    def _times(self) -> tuple[np.ndarray | None, DateFormat | None]:
        if (j := self._design.get("time")) is None:
            return None, None
        time, time_format = read_times(self._rows.cells(j), self._table.separator, self._options)
        self._roles[j] = "time", counted(len(np.unique(time)), "date" if time_format else "value")
        return time, time_format

    def _typed(self) -> tuple[dict[int, Typed], Schema]:
        """Infer the types of the columns that have no other role."""
        rows, roles, calendar = self._rows, self._roles, self._calendar
        taken = {*roles, *self._design.values()} - calendar
        cells = {j: rows.pop(j) for j in list(rows.arrays) if j not in taken}
        wanted = dict.fromkeys(self._listed_in("keep"), "keep")
        if self._options.nominal == "all":
            wanted |= dict.fromkeys(cells.keys() - calendar, "nominal")
        wanted |= {j: key for j, key in self._assigned.items() if j in cells and key != "keep"}
        typed, schema = learn_schema(
            self._table, cells, wanted, rows.total, self._options, calendar
        )
        for j, outcome in typed.items():
            if j == self._design.get("time"):
                roles[j] = "time", f"{roles[j][1]}; {outcome.explanation}"
            else:
                roles[j] = outcome.role, outcome.explanation
        return typed, schema

    def _attributes(self, typed: dict[int, Typed]) -> Columns:
        """Return the attributes with their declared directions, and note what was dropped."""
        table = self._table
        dropped = {table.names[j]: typed[j] for j in typed if self._roles[j][0] == "dropped"}
        columns = tuple(
            replace(part.column, dtype=None if outcome.derived else table.dtypes.get(j))
            for j, outcome in typed.items()
            for part in outcome.parts
        )
        if not columns:
            reasons = listing(
                f"{quoted(name)} ({why.explanation})" for name, why in dropped.items()
            )
            cause = f"Dropped: {reasons}." if dropped else "Check `separator` and `drop`."
            raise InputError(f"no column is left to learn from. {cause}")
        if dropped:
            by_name = {name: outcome.reason for name, outcome in dropped.items()}
            self._notes.append(advice("dropped_columns", reasons=by_name))
        self._notes += [outcome.note for outcome in typed.values() if outcome.note]
        self._notes += _offers(table.names, typed, bool(self._design.keys() & {"time", "fold"}))
        directed = (
            (key, table.names[j])
            for key in DIRECTIONS
            for j in self._positions(getattr(self._options, key), key)
        )
        return with_directions(columns, directed)
