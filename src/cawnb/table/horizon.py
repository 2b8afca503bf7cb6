"""Read each row's follow-up, and label it by whether its event came by a horizon."""

import re
from dataclasses import replace

import numpy as np

from cawnb.errors import InputError, listing, percent, quoted
from cawnb.notes import Note, advice
from cawnb.table.censoring import LEAST_UNCENSORED, Cohort
from cawnb.table.columns.cells import Cells
from cawnb.table.columns.design import read_follow_up, read_times
from cawnb.table.columns.target import rows_labelled
from cawnb.table.options import ReadingOptions
from cawnb.table.rows import Rows
from cawnb.table.sample import Sample
from cawnb.table.schema import DAYS_IN, Horizon

# A follow-up that runs past this number can only be in days.
MOST_WEEKS = 365


class ShortFollowUpError(InputError):
    """Too few rows were followed until the horizon."""


def _require_follow_up(horizon: Horizon, cohort: Cohort) -> None:
    """Raise a ShortFollowUpError if too few rows stay uncensored until the horizon."""
    times, followed = cohort.times, 0.0
    if times.max() >= horizon.length:
        followed = float(cohort.kaplan_meier(horizon.length))
    if followed < LEAST_UNCENSORED:
        longest = times[cohort.kaplan_meier(times) >= 2 * LEAST_UNCENSORED].max()
        raise ShortFollowUpError(
            f"`horizon`: only {percent(followed)}% of the rows could be followed for "
            f"{horizon.text}. In the unit of {quoted(horizon.follow_up)}, choose {longest:g} or "
            "less."
        )


def read_cohort(
    horizon: Horizon,
    rows: Rows,
    target: int,
    follow_up: int,
    sample: Sample,
    options: ReadingOptions,
) -> Cohort:
    """Return the follow-up of the rows. `sample` is labelled by whether the event ever came."""
    times, _ = read_follow_up(rows.cells(follow_up), rows.table.separator, options)
    is_censored = rows_labelled(rows.cells(target), horizon.censored, options)
    if (is_censored & sample.label).any():
        raise InputError("a label is in both `positive` and `censored`. Keep it in one.")
    by_horizon = replace(sample, label=sample.label & (times <= horizon.length))
    cases, kept = rows.cases[rows.source_row].astype(float), np.arange(len(sample))
    cohort = Cohort(by_horizon, horizon.length, times, is_censored, sample.label, cases, kept)
    _require_follow_up(horizon, cohort)
    return cohort


def uncensored_rows(horizon: Horizon, cohort: Cohort) -> tuple[np.ndarray, np.ndarray, list[Note]]:
    """Return the rows whose outcome by the horizon can be used, their weights, and notes."""
    rows, weight, unreachable = cohort.weighted()
    total, censored = int(cohort.cases.sum()), int(cohort.cases @ cohort.is_unknown)
    notes = [advice("censored_rows", rows=total, censored=censored, horizon=horizon.text)]
    if unreachable:
        notes.append(advice("unreachable_rows", rows=unreachable, horizon=horizon.text))
    return rows, weight, notes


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


def learn_cohort(
    rows: Rows,
    design_positions: dict[str, int],
    negative: list[str],
    label: np.ndarray,
    weight: np.ndarray,
    options: ReadingOptions,
) -> tuple[Horizon, Cohort, list[Note]]:
    """Return a training table's horizon and follow-up. Under `time`, leave out immature rows.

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
    cohort = read_cohort(horizon, rows, target, follow_up, Sample((), label, weight), options)
    if not cohort.sample.label.any():
        raise InputError(f"`horizon`: no row has its event within {horizon.text}. Lengthen it.")
    return horizon, cohort, notes
