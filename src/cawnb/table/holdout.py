"""Read a study's `test` file as a dataset."""

from dataclasses import replace
from pathlib import Path

from cawnb.errors import InputError, quoted, suggestion
from cawnb.notes import advice
from cawnb.table.columns.design import read_subgroups
from cawnb.table.dataset import Dataset
from cawnb.table.formats.table import RawTable
from cawnb.table.incumbent import (
    IncumbentScorer,
    read_incumbent,
    with_incumbent,
    with_scale_warning,
)
from cawnb.table.new_data import NewData, open_new_data
from cawnb.table.options import ReadingOptions
from cawnb.table.privacy import pooled_subgroups

_TO_PREDICT = (
    "A `test` file needs labels to be scored. To predict rows that have none, leave `test` out, "
    "and apply the saved model with `cawnb predict`."
)
_CONSEQUENCE_IF_ABSENT = {
    "counts": "each of its rows is one case",
    "group": "it may share groups with training unnoticed",
    "time": "it may be dated before training unnoticed",
}


def read_test(
    source: Path | RawTable,
    options: ReadingOptions,
    training: Dataset,
    shown_as: str | None = None,
    model_in_use: IncumbentScorer | None = None,
) -> Dataset:
    """Read a test file under the training schema. Its dialect and encoding are detected anew."""
    header = options.header if isinstance(options.header, bool) else None
    options = replace(options, member=None, header=header, encoding=None, column_missing={})
    with open_new_data(training.description.schema, source, options, shown_as) as new:
        return _as_dataset(new, training, model_in_use)


def _as_dataset(
    new_data: NewData, training: Dataset, model_in_use: IncumbentScorer | None
) -> Dataset:
    """Return labelled new data as a dataset like `training`, with its rows sorted by value."""
    description, schema, options = training.description, new_data.schema, new_data.options
    if new_data.target_position() is None:
        hint = suggestion(
            schema.target, set(new_data.table.names) - set(schema.columns), _TO_PREDICT
        )
        raise InputError(
            f"it has no labels, as it lacks the column {quoted(schema.target)}. {hint}"
        )
    needed = [name for name in (schema.target, *schema.sources, schema.weight) if name]
    target = new_data.require(needed)[0]
    rows = new_data.rows()
    sample = new_data.outcomes(rows, target, description.amount, training.group_names)
    if not len(sample):
        weighted = " and a weight or count above 0" if schema.weight or schema.counts else ""
        raise InputError(f"no row has a label in {quoted(schema.target)}{weighted}. {_TO_PREDICT}")
    entity = None if training.sample.entity is None else sample.group
    sample = replace(
        sample, columns=new_data.columns(rows), time=new_data.times(rows), entity=entity
    )
    subgroups = []
    for name, cuts in description.subgroups.items():
        column, _ = read_subgroups(
            new_data.cells(rows, name), new_data.table.separator, options, cuts
        )
        subgroups.append(pooled_subgroups(replace(column, name=name), sample))
    notes = [
        advice("absent_column", column=name, consequence=consequence)
        for key, consequence in _CONSEQUENCE_IF_ABSENT.items()
        if (name := getattr(schema, key)) and new_data.position(name) is None
    ]
    notes += new_data.notes()
    description = replace(description, reading=new_data.table.steps, notes=notes)
    dataset = Dataset(
        sample, rows.source_row, description, None, tuple(subgroups), cohort=new_data.cohort
    )
    if model_in_use:
        dataset = with_incumbent(dataset, model_in_use(rows, options))
    elif description.incumbent:
        assert training.in_use is not None
        in_use = read_incumbent(rows, description.incumbent, options)
        dataset = with_incumbent(dataset, with_scale_warning(in_use, training.in_use))
    if new_data.position(schema.counts) is not None:
        dataset = dataset.take(rows.each_case())
    return dataset.in_order()
