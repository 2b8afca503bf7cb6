"""An effect as a curve, as bars or, for a pair, as a heat map."""

import math
from collections.abc import Callable
from datetime import date, timedelta
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from cawnb.model.profile import Effect, Effects, Scale
from cawnb.report.figures.panel import (
    BLUE,
    INK,
    ORANGE,
    PALE,
    Area,
    Label,
    Line,
    Panel,
    Ruler,
    shortened,
    text_width,
    wrapped,
)
from cawnb.table.schema import Attribute

RAISES, LOWERS = ORANGE, BLUE
NEUTRAL = "#e4e4e4"
CONTRIBUTION_TITLE = "Contribution to the log-odds"
# The scale fits all but this proportion of the rows, so that a rare value cannot flatten the rest.
RARE = 0.03
FEW_NUMBERS = 6
# The characters that fit along an axis, in a tick's label, and in a line above a bar.
ACROSS, UP, TICK, ABOVE_A_BAR = 36, 26, 13, 38
KEY_STEPS = (-1, -2 / 3, -1 / 3, 0, 1 / 3, 2 / 3, 1)


def _signed(contribution: float) -> str:
    """Format a contribution to the log-odds with its sign."""
    if not contribution:
        return "0"
    places = 1 if abs(contribution) >= 0.95 else 2
    return f"{contribution:+.{places}f}".replace("-", "−")


def _title(attribute: Attribute) -> str:
    return attribute.name + (f" ({attribute.unit})" if attribute.unit else "")


def _fits(text: str, width: int) -> bool:
    return text_width(text) <= width


def _texts(numbers: list[float], attribute: Attribute) -> list[str]:
    """Format an attribute's values with the fewest digits (at least 3) that tell them apart."""
    if attribute.kind == "date":
        return [str(date(1970, 1, 1) + timedelta(days=x)) for x in numbers]
    shown = [x * 100 for x in numbers] if "%" in attribute.unit else numbers
    # Four digits may be a year.
    comma = "," if any(abs(x) >= 10_000 for x in shown) else ""
    for digits in range(3, 17):
        texts = [
            f"{x:{comma}.0f}" if 10**digits <= abs(x) < 1e7 else f"{x:{comma}.{digits}g}"
            for x in shown
        ]
        if len(set(texts)) == len(texts):
            break
    return [text.replace("-", "−") if "e" not in text else text for text in texts]


def _labels(scale: Scale, attribute: Attribute) -> list[str]:
    """Return a label for each position of the scale: its numbers, then its categories."""
    number_labels = _texts(scale.numbers, attribute) if attribute.is_numeric else []
    return number_labels + scale.labels


def _axis_transform(scale: Scale) -> tuple[Callable[[np.ndarray], np.ndarray], bool]:
    """Return a function from values to axis positions in [0, 1], and whether it is nonlinear.

    If the middle half of the rows would take little room, the axis mostly follows their ranks.
    """
    numbers = np.array(scale.numbers)
    rows = np.array(scale.rows[: len(numbers)])
    positions = (numbers / 2 - numbers[0] / 2) / np.ptp(numbers / 2)
    quartiles = positions[np.searchsorted(rows.cumsum(), rows.sum() * np.array([0.25, 0.75]))]
    is_squeezed = bool(np.ptp(quartiles) < 0.15 and abs(quartiles.mean() - 0.5) > 0.3)
    if is_squeezed:
        # The root keeps one very common value from taking most of the axis.
        ranks = np.sqrt(rows).cumsum() - np.sqrt(rows) / 2
        positions = 0.1 * positions + 0.9 * (ranks - ranks[0]) / np.ptp(ranks)
    return lambda x: np.interp(x, numbers, positions), is_squeezed


def _ticks(scale: Scale, attribute: Attribute) -> list[tuple[float, str]]:
    """Return (position, label) ticks at both ends of the axis and at round numbers between."""
    position_of, _ = _axis_transform(scale)
    numbers = np.array(scale.numbers)
    ticks = [numbers[0], numbers[-1]]
    count = 1 if attribute.kind == "date" else 3
    for target in np.arange(1, count + 1) / (count + 1):
        exact = float(np.interp(target, position_of(numbers), numbers))
        rounded = [float(f"{exact:.{digits}g}") for digits in range(1, 17)]
        has_fractions = (numbers % 1).any()
        if not has_fractions:
            rounded = [*map(round, rounded)]
        near = next(
            (x for x in rounded if abs(position_of(np.array(x * 1.0)) - target) < 0.057), None
        )
        if near is not None:
            ticks.insert(-1, near)
    positions = position_of(np.array(ticks)).tolist()
    candidates = list(zip(positions, _texts(ticks, attribute), strict=True))
    # The axis is about 30 characters long, and a label must not touch its neighbours.
    kept = candidates[:1]
    for tick in candidates[1:-1]:
        if all(
            30 * abs(tick[0] - position) > (len(tick[1]) + len(text)) / 2 + 2
            for position, text in (kept[-1], candidates[-1])
        ):
            kept.append(tick)
    return [*kept, candidates[-1]]


def _axis_limit(effects: list[Effect]) -> float:
    """Return an axis limit that fits the contributions of all but `RARE` of the rows."""
    limit = 0.01
    for effect in effects:
        marginals = np.meshgrid(*(scale.rows for scale in effect.scales), indexing="ij")
        rows = np.prod(marginals, axis=0).ravel()
        sizes = np.abs(effect.shares).ravel()
        order = np.argsort(-sizes)
        is_common = rows[order].cumsum() > RARE
        limit = max(limit, sizes[order][is_common].max(initial=0))
    return float(f"{1.3 * limit:.2g}")


def _curve(effect: Effect, attribute: Attribute, limit: float) -> Panel:
    """Return a numeric attribute's effect as a curve with a band, above a histogram of rows."""
    (scale,) = effect.scales
    count = len(scale.numbers)
    position_of, is_squeezed = _axis_transform(scale)
    contributions = np.array(effect.shares)
    largest = np.abs(contributions).max()
    # The shared limit grows to fit this curve, but no more than twofold.
    limit = float(f"{min(max(limit, largest), 2 * limit):.2g}")
    margins = np.array(effect.margins or 0 * contributions)
    x = position_of(np.array(scale.numbers))
    low, middle, high = (
        np.clip(contributions + sign * margins, -limit, limit) for sign in (-1, 0, 1)
    )
    ticks = _ticks(scale, attribute)
    end = 1.3 if scale.labels else 1.04
    lines = [
        Line([(-0.04, 0), (end, 0)], PALE, 1, (3, 3)),
        Line([*zip(x, middle, strict=False)], INK),
    ]
    lower_edge = list(zip(x, low, strict=False))
    upper_edge = list(zip(x, high, strict=False))
    areas = [Area([*lower_edge, *reversed(upper_edge)], PALE, 0.35)]
    bins = np.minimum(x * 25, 24).astype(int)
    rows = np.bincount(bins, scale.rows[:count], 25).tolist()
    spans = [(step / 25, (step + 0.9) / 25) for step in range(25)]
    if scale.labels:
        # A number at the right end would run into this label.
        ticks = [tick for tick in ticks if tick[0] < 0.9]
        ticks.append((1.22, "missing"))
        lines.append(Line([(1.2, middle[-1]), (1.24, middle[-1])], INK, 3))
        areas.append(Area.box((1.19, 1.25), (low[-1], high[-1]), PALE, 0.35))
        rows, spans = [*rows, scale.rows[-1]], [*spans, (1.2, 1.24)]
    for span, proportion in zip(spans, rows, strict=True):
        if proportion:
            top = limit * (0.28 * proportion / max(rows) - 1.33)
            areas.append(Area.box(span, (-1.35 * limit, top), "#666666"))
    notes = ["The axis is stretched where most rows lie."] if is_squeezed else []
    if largest > 1.05 * limit:
        notes.append(f"It reaches {_signed(contributions[np.abs(contributions).argmax()])}.")
    y_ticks = [(value, _signed(value)) for value in (-limit, 0, limit)]
    y = Ruler(CONTRIBUTION_TITLE, -1.35 * limit, 1.05 * limit, y_ticks)
    # A name that is too long for the axis appears in full in the title.
    name = (
        _title(attribute)
        if _fits(_title(attribute), ACROSS)
        else shortened(attribute.unit) or "Its value"
    )
    x_ruler = Ruler(name, -0.04, end, ticks)
    return Panel(effect.title, x_ruler, y, lines, areas, caption=" ".join(notes))


def _left_out(scales: list[Scale]) -> str:
    """Return a caption that counts the categories not shown, or "" if all are."""
    count = sum(scale.left_out for scale in scales)
    return (
        f"{count:,} rarer categor{'ies are' if count > 1 else 'y is'} not shown." if count else ""
    )


def _bars(effect: Effect, attribute: Attribute, limit: float) -> Panel:
    """Return an effect as horizontal bars, with short names beside them and long ones above."""
    (scale,) = effect.scales
    names = _labels(scale, attribute)
    are_short = all(_fits(name, TICK) for name in names)
    lines, areas, labels, ticks = [], [], [], []
    level = 0
    for k, (name, rows, contribution) in enumerate(
        zip(names, scale.rows, effect.shares, strict=True)
    ):
        text = f"{name} ({rows:.0%})" if rows >= 0.005 else f"{name} (<1%)"
        if are_short:
            ticks.append((float(level), text))
        else:
            for line in wrapped(text, ABOVE_A_BAR):
                labels.append(Label(-limit, level - 0.1, line, "start"))
                level -= 1
        margin = effect.margins[k] if effect.margins else 0
        low, end, high = np.clip(
            [contribution - margin, contribution, contribution + margin], -limit, limit
        )
        areas.append(
            Area.box((0, end), (level - 0.3, level + 0.3), RAISES if contribution > 0 else LOWERS)
        )
        lines.append(Line([(0, level - 0.5), (0, level + 0.5)], PALE, 1))
        if margin:
            lines.append(Line([(low, level), (high, level)], INK, 1))
        labels.append(Label(1.9 * limit, level, _signed(round(contribution, 2)), "end"))
        level -= 1
    x_ticks = [(value, _signed(value)) for value in (-limit, 0, limit)]
    x = Ruler(CONTRIBUTION_TITLE, -1.05 * limit, 1.9 * limit, x_ticks)
    y = Ruler("", level + 0.5, 0.5, ticks)
    title = effect.title if " & " in effect.title else _title(attribute)
    return Panel(title, x, y, lines, areas, labels, _left_out([scale]), max(-16 * level, 70))


def _cell(x: tuple[float, float], y: tuple[float, float], strength: float) -> list[Area]:
    """Return a heat map cell, drawn on grey so that a zero effect differs from an empty cell."""
    colour = RAISES if strength > 0 else LOWERS
    return [Area.box(x, y, NEUTRAL), Area.box(x, y, colour, min(abs(strength), 1))]


def _heat_map_axis(
    name: str, attribute: Attribute, labels: list[str], room: int, tick_room: int
) -> tuple[str, list[str], str]:
    """Return a heat map axis's title, its tick labels and a key to whatever did not fit."""
    title, key = _title(attribute), ""
    if not _fits(title, room):
        title, key = name, f"{name}: {title}. "
    if not attribute.is_numeric and not all(_fits(label, tick_room) for label in labels):
        marks = list((ascii_uppercase if name == "Across" else ascii_lowercase)[: len(labels)])
        key += "; ".join(map(": ".join, zip(marks, labels, strict=True))) + ". "
        labels = marks
    return title, labels, key


def _heat_map(effect: Effect, attributes: list[Attribute], limit: float) -> Panel:
    """Return the joint effect of two attributes as a heat map, with a colour key above it."""
    contributions = np.array(effect.shares)
    names = list(map(_labels, effect.scales, attributes))
    for i, j in effect.empty:
        contributions[i, j] = np.nan
    # The longer labels go up the side, where there is room for them all.
    if sum(map(text_width, names[0])) > sum(map(text_width, names[1])):
        contributions, names, attributes = contributions.T, names[::-1], attributes[::-1]
    n_columns, n_rows = contributions.shape
    areas = []
    for (i, j), contribution in np.ndenumerate(contributions):
        if not np.isnan(contribution):
            areas += _cell((i, i + 1), (j, j + 1), contribution / limit)
    for k, strength in enumerate(KEY_STEPS):
        span = n_columns * (0.25 + k / 14), n_columns * (0.25 + (k + 1) / 14)
        areas += _cell(span, (1.07 * n_rows, 1.14 * n_rows), strength)
    key_labels = [
        Label(0.23 * n_columns, 1.105 * n_rows, _signed(-limit), "end"),
        Label(0.77 * n_columns, 1.105 * n_rows, _signed(limit), "start"),
    ]
    x_title, x_labels, x_key = _heat_map_axis(
        "Across", attributes[0], names[0], UP, UP // n_columns - 1
    )
    y_title, y_labels, y_key = _heat_map_axis("Up", attributes[1], names[1], UP, TICK)
    # A numeric axis skips labels if they do not all fit.
    label_width = max(map(text_width, x_labels)) + 1
    step = math.ceil(n_columns * label_width / UP)
    x_ticks = [(i + 0.5, x_labels[i]) for i in range(n_columns - 1, -1, -step)]
    x = Ruler(x_title, 0, n_columns, x_ticks)
    y = Ruler(y_title, 0, 1.16 * n_rows, [(j + 0.5, name) for j, name in enumerate(y_labels)])
    caption = (x_key + y_key + _left_out(effect.scales)).strip()
    return Panel(effect.title, x, y, [], areas, key_labels, caption, 170)


def effect_panels(effects: Effects, attributes: list[Attribute]) -> list[Panel]:
    """Return a panel for each effect that is drawn.

    Single effects share one scale, and pairs another, so that their sizes can be compared.
    """
    by_name = {attribute.name: attribute for attribute in attributes}
    panels = []
    for effect in effects.drawn:
        limit = _axis_limit([e for e in effects.drawn if len(e.scales) == len(effect.scales)])
        first, *others = (by_name[scale.attribute] for scale in effect.scales)
        if others:
            panels.append(_heat_map(effect, [first, *others], limit))
        elif len(effect.scales[0].numbers) > FEW_NUMBERS:
            panels.append(_curve(effect, first, limit))
        else:
            panels.append(_bars(effect, first, limit))
    return panels
