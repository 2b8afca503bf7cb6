"""Label each row by whether its event came by a horizon, and weight it for censoring.

A row that was censored before the horizon is left out. Every other row gets the inverse of its
probability of staying uncensored that long (Graf et al., 1999).
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cawnb.errors import InputError, listing, percent, quoted
from cawnb.notes import Note, advice
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.design import read_follow_up, read_possible_key, read_times
from cawnb.table.columns.target import rows_labelled
from cawnb.table.options import ReadingOptions
from cawnb.table.rows import Rows
from cawnb.table.sample import Column
from cawnb.table.schema import DAYS_IN, Horizon

# A horizon must be reached with this probability, or a few rows would stand for all the rest.
MIN_UNCENSORED_PROBABILITY = 0.05
Survival = Callable[[np.ndarray], np.ndarray]


class ShortFollowUpError(InputError):
    """Too few rows were followed until the horizon."""


class Outcomes(NamedTuple):
    """The labels and censoring weights of the rows whose outcome by the horizon is known.

    `label` and `weight` have shape (n_rows,). `events` has shape (n_rows, 2): each row's event
    time, or NaN, and the factor that turns `weight` into its weight at that time.
    """

    label: np.ndarray
    weight: np.ndarray
    events: np.ndarray
    notes: list[Note]


def _uncensored_until(times: np.ndarray, is_censored: np.ndarray, cases: np.ndarray) -> Survival:
    """Return the Kaplan–Meier curve of the censoring, as a function of the time just before t."""
    from scipy.stats import CensoredData, ecdf

    # An event comes before a censoring at the same time.
    ends = np.where(is_censored, times, np.nextafter(times, -np.inf))
    data = CensoredData.right_censored(np.repeat(ends, cases), np.repeat(~is_censored, cases))
    curve = ecdf(data).sf
    return lambda t: curve.evaluate(np.nextafter(t, -np.inf))


def _require_follow_up(horizon: Horizon, times: np.ndarray, uncensored: Survival) -> None:
    """Raise a ShortFollowUpError if too few rows stay uncensored until the horizon."""
    followed = 0.0
    if times.max() >= horizon.length:
        followed = float(uncensored(np.array(horizon.length)))
    if followed < MIN_UNCENSORED_PROBABILITY:
        longest = times[uncensored(times) >= 2 * MIN_UNCENSORED_PROBABILITY].max()
        raise ShortFollowUpError(
            f"`horizon`: only {percent(followed)}% of the rows could be followed for "
            f"{horizon.text}. In the unit of {quoted(horizon.follow_up)}, choose {longest:g} or "
            "less."
        )


def by_horizon(
    horizon: Horizon,
    rows: Rows,
    target: int,
    follow_up: int,
    label: np.ndarray,
    weight: np.ndarray,
    options: ReadingOptions,
) -> Outcomes:
    """Narrow the rows to those whose outcome by the horizon is known, and weight them."""
    times, _ = read_follow_up(rows.cells(follow_up), rows.table.separator, options)
    is_censored = rows_labelled(rows.cells(target), horizon.censored, options)
    if (is_censored & label).any():
        raise InputError("a label is in both `positive` and `censored`. Keep it in one.")
    cases = rows.cases[rows.source_row]
    uncensored = _uncensored_until(times, is_censored, cases)
    _require_follow_up(horizon, times, uncensored)
    is_known = ~is_censored | (times >= horizon.length)
    rows.source_row = rows.source_row[is_known]
    times, label, weight = times[is_known], label[is_known], weight[is_known]
    horizon_weight = weight / uncensored(np.minimum(times, horizon.length))
    event_weight = weight / np.maximum(uncensored(times), MIN_UNCENSORED_PROBABILITY)
    events = np.column_stack([np.where(label, times, np.nan), event_weight / horizon_weight])
    censored = int(cases[~is_known].sum())
    note = advice("censored_rows", rows=int(cases.sum()), censored=censored, horizon=horizon.text)
    return Outcomes(label & (times <= horizon.length), horizon_weight, events, [note])


# A follow-up that runs past this number can only be in days.
MOST_WEEKS = 365
# Censoring may shift a column's distribution by this total variation distance, beyond noise.
MAX_DISTRIBUTION_SHIFT = 0.1
LEVELS = 10


class Cohort(NamedTuple):
    """A training table's horizon and the outcomes by it.

    `drivers` are the positions of the columns on which censoring depends.
    """

    horizon: Horizon
    outcomes: Outcomes
    drivers: list[int]


def _unit_named(name: str) -> str | None:
    """Return the first unit of time in `name` (day, week, month or year), or None."""
    units = re.findall(rf"(?<![a-z])({'|'.join(DAYS_IN)})s?(?![a-z])", name.lower())
    return units[0] if units else None


def _learn_horizon(
    target: Cells, follow_up: Cells, negative: list[str], rows: Rows, options: ReadingOptions
) -> Horizon:
    """Return the horizon, with the labels that mean "no event yet" and the follow-up's unit."""
    assert options.horizon is not None
    censored = options.censored or negative
    if len(negative) > 1 and not options.censored:
        raise InputError(
            f"with `horizon`, name in `censored` the labels that mean no event yet, among "
            f"{listing(map(quoted, negative))}. The others are competing events, such as a "
            "repayment."
        )
    for label in options.censored:
        if not rows_labelled(target, [label], options).any():
            raise InputError(f"`censored`: no row has the label {quoted(label)}. Correct it.")
    times, written_unit = read_follow_up(follow_up, rows.table.separator, options)
    unit = _unit_named(written_unit) or _unit_named(follow_up.name)
    if unit is None and times.max() > MOST_WEEKS:
        unit = "day"
    return Horizon(follow_up.name, options.horizon, unit, censored)


def _with_delay(horizon: Horizon, time_name: str, are_dates: bool) -> Horizon:
    """Return the horizon with `delay` set to its length in the unit of the `time` column."""
    time_unit = "day" if are_dates else _unit_named(time_name)
    if time_unit and horizon.unit is None:
        raise InputError(
            f"with `time`, the unit of {quoted(horizon.follow_up)} must be known. Rename that "
            "column so that it has days, weeks, months or years in its name."
        )
    scale = DAYS_IN[horizon.unit] / DAYS_IN[time_unit] if horizon.unit and time_unit else 1
    return replace(horizon, delay=horizon.length * scale)


def _mature_rows(horizon: Horizon, time: np.ndarray, follow_up: np.ndarray) -> np.ndarray:
    """Return which rows began a whole horizon before the data ends.

    Among later ones only the early events are known, which no weight can make up for.
    """
    step = horizon.delay / horizon.length
    # Half a step allows for a follow-up that was rounded to whole months or years.
    return time + horizon.delay <= (time + step * follow_up).max() + step / 2


def _levels(column: Column) -> np.ndarray:
    """Return each row's decile or, for the commonest categories, its category."""
    if column.categories is None:
        known = column.values[~column.is_absent]
        cuts = np.quantile(known, np.linspace(0, 1, LEVELS + 1)) if len(known) else []
        return np.searchsorted(cuts, column.values)
    _, level, counts = np.unique(column.values, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, stable=True))
    return np.minimum(ranks, 2 * LEVELS)[level]


def _drives_censoring(column: Column, before: np.ndarray, after: np.ndarray) -> bool:
    """Return whether censoring shifts the column's distribution, even after reweighting.

    `before` and `after` are the rows' weights before and after censoring.
    """
    levels = _levels(column)
    shift = np.abs(np.bincount(levels, after / after.sum() - before / before.sum())).sum() / 2
    noise = np.sqrt(len(np.unique(levels)) * np.sum((after - before) ** 2)) / before.sum() / 2
    return bool(shift > MAX_DISTRIBUTION_SHIFT + noise)


def learn_cohort(
    rows: Rows,
    design_positions: dict[str, int],
    negative: list[str],
    label: np.ndarray,
    weight: np.ndarray,
    options: ReadingOptions,
) -> Cohort:
    """Narrow the rows to those whose outcome by the horizon can be used, and label them.

    `design_positions` maps config keys such as "target" to their columns' positions.
    """
    target, follow_up = design_positions["target"], design_positions["follow_up"]
    separator = rows.table.separator
    horizon = _learn_horizon(rows.cells(target), rows.cells(follow_up), negative, rows, options)
    notes = []
    if "time" in design_positions:
        cells = rows.cells(design_positions["time"])
        time, date_format = read_times(cells, separator, options)
        horizon = _with_delay(horizon, cells.name, date_format is not None)
        lengths, _ = read_follow_up(rows.cells(follow_up), separator, options)
        is_mature = _mature_rows(horizon, time, lengths)
        if is_mature.any() and not is_mature.all():
            rows.source_row = rows.source_row[is_mature]
            label, weight = label[is_mature], weight[is_mature]
            notes.append(
                advice("immature_rows", rows=int((~is_mature).sum()), horizon=horizon.text)
            )
    rows_before = rows.source_row
    other_positions = rows.arrays.keys() - design_positions.values()
    columns = {j: read_possible_key(rows.cells(j), options) for j in sorted(other_positions)}
    outcomes = by_horizon(horizon, rows, target, follow_up, label, weight, options)
    if not outcomes.label.any():
        raise InputError(f"`horizon`: no row has its event within {horizon.text}. Lengthen it.")
    cases = rows.cases[rows_before]
    weight_after = np.zeros(len(rows_before))
    weight_after[np.isin(rows_before, rows.source_row)] = outcomes.weight
    drivers = [
        j for j in columns if _drives_censoring(columns[j], weight * cases, weight_after * cases)
    ]
    return Cohort(horizon, outcomes._replace(notes=[*notes, *outcomes.notes]), drivers)
