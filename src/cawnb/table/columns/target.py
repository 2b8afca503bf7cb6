"""Merge a target column's labels into two classes."""

from dataclasses import dataclass

import numpy as np

from cawnb.errors import InputError, listing, quoted
from cawnb.notes import Note, advice, info
from cawnb.table.columns.cells import Cells, Spellings
from cawnb.table.columns.kinds import categories_of
from cawnb.table.options import ReadingOptions
from cawnb.table.sample import MISSING
from cawnb.table.schema import TRUTH
from cawnb.table.spelling import category_key, tidy

LEFT_OUT = -1


@dataclass(frozen=True)
class Classes:
    """A target column reduced to two classes, with the labels that make up each.

    `codes` has shape (n_rows,): 1 for a positive row, 0 for a negative one, or LEFT_OUT.
    """

    codes: np.ndarray
    positive: list[str]
    negative: list[str]
    notes: list[Note]


def _label_index(label: str, keys: list[str], match_case: bool) -> int | None:
    """Return the index of `label` among the category `keys`, or None.

    Try it as typed, and then as a spreadsheet would have saved it, such as 01 as 1.
    """
    text = tidy(label)
    for key in (text, category_key(text, match_case, True), category_key(text, match_case)):
        if key in keys:
            return keys.index(key)
    # A column of 0 and 1 may come back as booleans, or the reverse.
    keys_as_digits = [TRUTH.get(known.casefold(), known) for known in keys]
    if TRUTH.get(key.casefold(), key) in keys_as_digits:
        return keys_as_digits.index(TRUTH.get(key.casefold(), key))
    same_number = [
        i
        for i, known in enumerate(keys)
        if known.isdecimal() and known.lstrip("0") == key.lstrip("0")
    ]
    return same_number[0] if len(same_number) == 1 and key else None


def _label_indices(labels: list[str], keys: list[str], match_case: bool) -> list[int]:
    """Return the indices among `keys` of those `labels` that have a match."""
    indices = (_label_index(label, keys, match_case) for label in labels)
    return [index for index in indices if index is not None]


def _class_codes(
    labels: Spellings, positive: list[int], negative: list[int]
) -> tuple[np.ndarray, list[Note]]:
    """Return each row's class (1, 0 or LEFT_OUT), with notes on the rows that are left out."""
    # The extra last entry is for the code MISSING, which is -1.
    lookup = np.full(len(labels.keys) + 1, LEFT_OUT, np.int8)
    lookup[negative] = 0
    lookup[positive] = 1
    codes = lookup[labels.codes]
    missing_rows = int((labels.codes == MISSING).sum())
    other_rows = int((codes == LEFT_OUT).sum()) - missing_rows
    notes = [advice("rows_without_target", rows=missing_rows)] if missing_rows else []
    if other_rows:
        notes.append(info("rows_with_other_labels", rows=other_rows))
    return codes, notes


def _event_among(labels: Spellings, options: ReadingOptions, contents: str) -> list[int]:
    """Return which of two labels is the event, which in time may become the commoner."""
    pairs = [(options.censored[:1], None), (["0"], "1"), (["no"], "yes")]
    for no_event, event in pairs:
        others = _label_indices(no_event, labels.keys, options.match_case)
        if others and (event is None or _label_indices([event], labels.keys, options.match_case)):
            return [1 - others[0]]
    raise InputError(f"{contents}. With `horizon`, name the label of the event in `positive`.")


def merge_classes(cells: Cells, cases: np.ndarray, options: ReadingOptions) -> Classes:
    """Split the training target's labels into a positive and a negative class.

    Without `positive` in the config, the positive label is the rarer of two, or the only one not in
    `negative`. `cases` gives the number of cases that each row stands for.
    """
    labels = categories_of(cells, options, [*options.positive, *options.negative])
    is_known = labels.codes != MISSING
    counts = np.bincount(labels.codes[is_known], cases[is_known], len(labels.keys)).astype(int)
    commonest = np.argsort(-counts, kind="stable")
    label_counts = listing(f"{quoted(labels.spellings[i])} ({counts[i]:,})" for i in commonest)
    contents = f"column {quoted(cells.name)} holds {label_counts or 'no labels'}"

    def positions(key: str) -> list[int]:
        matched = {
            label: _label_index(label, labels.keys, options.match_case)
            for label in getattr(options, key)
        }
        for label, position in matched.items():
            if position is None:
                raise InputError(f"`{key}`: no row has the label {quoted(label)}; {contents}.")
        return sorted({position for position in matched.values() if position is not None})

    if len(counts) < 2:
        otherwise = "" if len(counts) else ", or apply a saved model with `cawnb predict`"
        raise InputError(f"two classes are needed, but {contents}. Check `target`{otherwise}.")
    positive, negative = positions("positive"), positions("negative")
    unassigned = [i for i in range(len(counts)) if i not in positive + negative]
    if set(positive) & set(negative):
        raise InputError("a label is in both `positive` and `negative`. Keep it in one.")
    # Beside two real classes, a label that occurs once is probably a typo or a stray row.
    stray_labels = [i for i in unassigned if counts[i] == 1]
    stray_note = None
    if stray_labels and len(counts) - len(stray_labels) == 2 and not negative:
        place = cells.place(int(np.argmax(labels.codes == stray_labels[0])))
        stray_note = advice("single_label", place=place, label=labels.spellings[stray_labels[0]])
    if not positive:
        if (len(counts) > 2 and len(unassigned) != 1) or not unassigned:
            remedy = "Name the label or labels that matter in `positive`."
            if stray_note:
                stray_label = quoted(stray_note.fields["label"])
                remedy += (
                    f" Only {place} has the label {stray_label}. If that row is "
                    "not a case, name `negative` too, which leaves it out."
                )
            raise InputError(f"{contents}. {remedy}")
        positive = [min(reversed(unassigned), key=lambda i: counts[i])]
        if options.horizon is not None and len(unassigned) > 1:
            positive = _event_among(labels, options, contents)
    negative = negative or [i for i in unassigned if i not in positive]
    if not negative:
        raise InputError(
            f"`positive` lists every label; {contents}. Leave some for the other class."
        )
    codes, notes = _class_codes(labels, positive, negative)
    if stray_note:
        notes.append(stray_note)
    if counts[positive].sum() > counts[negative].sum():
        notes.append(advice("positive_majority"))
    positive_by_bare_key = {labels.keys[i].strip(".,;:!*"): i for i in positive}
    for i in negative:
        if labels.keys[i].strip(".,;:!*") in positive_by_bare_key and not options.negative:
            lookalike = labels.spellings[positive_by_bare_key[labels.keys[i].strip(".,;:!*")]]
            raise cells.mistake(
                int(np.argmax(labels.codes == i)),
                f"{quoted(labels.spellings[i])} looks like the positive label {quoted(lookalike)}. "
                "Correct it, or list it in `positive` or `negative`.",
            )
    positive_names = [labels.spellings[i] for i in positive]
    negative_names = [labels.spellings[i] for i in negative]
    return Classes(codes, positive_names, negative_names, notes)


def match_classes(
    cells: Cells, positive: list[str], negative: list[str], options: ReadingOptions
) -> Classes:
    """Assign the labels of new data to the classes from training.

    An unknown label may be a new spelling, so it is refused. Its rows are left out instead if
    `negative` is set and both classes are present.
    """
    labels = categories_of(cells, options, positive + negative)
    positive_indices = _label_indices(positive, labels.keys, options.match_case)
    negative_indices = _label_indices(negative, labels.keys, options.match_case)
    unknown = [i for i in range(len(labels.keys)) if i not in positive_indices + negative_indices]
    if unknown and not (options.negative and positive_indices and negative_indices):
        raise cells.mistake(
            int(np.argmax(labels.codes == unknown[0])),
            f"the training file has no label {quoted(labels.spellings[unknown[0]])}, only "
            f"{listing(map(quoted, positive + negative))}. Spell the labels as it does.",
        )
    codes, notes = _class_codes(labels, positive_indices, negative_indices)
    return Classes(codes, positive, negative, notes)


def rows_labelled(cells: Cells, wanted: list[str], options: ReadingOptions) -> np.ndarray:
    """Return whether each row has one of these labels."""
    labels = categories_of(cells, options, wanted)
    return np.isin(labels.codes, _label_indices(wanted, labels.keys, options.match_case))
