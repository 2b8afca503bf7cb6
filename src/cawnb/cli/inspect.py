"""`cawnb inspect`: show how a file is read, column by column."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from cawnb.cli.entry import config_for
from cawnb.config.loading import CV, METHODS
from cawnb.errors import InputError, listing, quoted
from cawnb.report.text.markup import TextTable
from cawnb.report.text.messages import note_text
from cawnb.storage import is_url
from cawnb.study.reading import read_for_a_study, read_test_for_a_study
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.kinds import categories_of
from cawnb.table.formats.opening import open_table
from cawnb.table.options import ReadingOptions
from cawnb.table.sample import MISSING, Column


def _examples(column: Column) -> str:
    """Return a column's first few categories, or its numeric range."""
    if column.categories is not None:
        return listing((quoted(category, 20)[1:-1] for category in column.categories), most=4)
    known = column.values[~np.isnan(column.values)]
    return f"{known.min():.6g} to {known.max():.6g}" if len(known) else ""


def _guess_target(file: Path, options: ReadingOptions) -> ReadingOptions:
    """Return the options with a guessed target: the last column with the fewest distinct values.

    Constant columns are skipped, so a column with two values is chosen if there is one.
    """
    with open_table(file, options) as table:
        # Each holds the number of labels, the negated position and the rarest label.
        candidates = []
        for j, array in enumerate(table.columns()):
            cells = Cells(table.names[j], array[:50_000], table.place, table.declared.get(j))
            labels = categories_of(cells, options)
            if len(labels.keys) > 1:
                counts = np.bincount(labels.codes[labels.codes != MISSING])
                candidates.append((len(labels.keys), -j, labels.spellings[int(counts.argmin())]))
        if not candidates:
            raise InputError("no column has two different values. Check `separator`.")
    label_count, negated_position, rarest = min(candidates)
    position = -negated_position
    target = table.names[position] if table.has_names else position
    positive = options.positive or ([rarest] if label_count > 2 else [])
    return replace(options, target=target, positive=positive)


def inspect(
    file: Path, target: str | None, positive: list[str] | None, settings: list[str]
) -> None:
    """Print each column's role, the notes on the data, and a config entry for the file."""
    config = config_for(file, target or "-1", positive, settings)
    ((name, entry),) = config.datasets.items()
    options = config.options_of(name)
    if target is None:
        options = _guess_target(file, replace(options, target=None))
    dataset = read_for_a_study(file, options, None, entry.model_in_use, stops_at_giveaways=False)
    description, sample = dataset.description, dataset.sample
    examples = {column.name: _examples(column) for column in sample.columns}
    rows = [
        [
            str(j),
            quoted(role.column, 40)[1:-1],
            role.role,
            examples.get(role.column, ""),
            role.reason,
        ]
        for j, role in enumerate(description.roles)
    ]
    positives = int(sample.label.sum())
    caption = (
        f"{file}: {len(sample):,} rows used; {positives:,} positive "
        f"({listing(description.positive)}), {len(sample) - positives:,} negative "
        f"({listing(description.negative)}).\n" + " ".join(description.reading)
    )
    print(
        TextTable(caption, ["#", "Column", "Role", "Values", "Why"], rows, text_columns=5).plain()
    )
    lines = [
        f"{'Warning' if note.severity == 'warning' else 'Note'}: {note_text(note)}"
        for note in description.notes
    ]
    if entry.test and not is_url(entry.test):
        test = read_test_for_a_study(
            dataset, Path(entry.test), options, entry.test, entry.model_in_use
        )
        lines += [f"Note: {note_text(note.concerning('test'))}" for note in test.description.notes]
    if target is None:
        lines.append("Note: The target is a guess; choose it with --target.")
    if lines:
        print("\n".join(lines), end="\n\n")
    written = entry.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    written |= {"path": str(file), "target": options.target}
    written["positive"] = (
        description.positive[0] if len(description.positive) == 1 else description.positive
    )
    study = {"datasets": {name: written}, "cv": CV, "methods": METHODS}
    print("This config repeats `cawnb run`. A path starts at the config file's folder.\n")
    print(yaml.safe_dump(study, allow_unicode=True, sort_keys=False), end="")
