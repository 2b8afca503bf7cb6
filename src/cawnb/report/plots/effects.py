"""An effect as a curve, as bars or, for a pair, as a heat map."""

from collections.abc import Callable
from datetime import date, timedelta

import numpy as np

from cawnb.model.effects import Effect, Effects, Scale
from cawnb.report.plots.panel import Area, Label, Line, Panel, Ruler, shortened, text_width
from cawnb.table.recipe import Attribute

RAISES, LOWERS, INK, PALE = "#d55e00", "#0072b2", "#1a1a1a", "#999999"
SHARE = "Share of the log-odds"
# The scale fits all but this part of the rows, so that one rare value cannot flatten the rest.
RARE = 0.03
FEW_NUMBERS = 6
KEY_STEPS = (-1, -2 / 3, -1 / 3, 0, 1 / 3, 2 / 3, 1)


def _signed(share: float) -> str:
    return f"{share:+.{1 if abs(share) >= 0.95 else 2}f}".replace("-", "−") if share else "0"


def _title(attribute: Attribute) -> str:
    unit = f" ({shortened(attribute.unit, 10)})" if attribute.unit else ""
    return shortened(attribute.name, 36 - len(unit)) + unit


def _texts(numbers: list[float], attribute: Attribute) -> list[str]:
    """With as few digits as tell them apart."""
    if attribute.kind == "date":
        return [str(date(1970, 1, 1) + timedelta(days=x)) for x in numbers]
    shown = [x * 100 for x in numbers] if "%" in attribute.unit else numbers
    for digits in range(3, 17):
        texts = [f"{x:,.0f}" if 10**digits <= abs(x) < 1e7 else f"{x:,.{digits}g}" for x in shown]
        if len(set(texts)) == len(texts):
            break
    return [text.replace("-", "−") if "e" not in text else text for text in texts]


def _labels(scale: Scale, attribute: Attribute) -> list[str]:
    few = _texts(scale.numbers, attribute) if attribute.is_numeric else []
    return few + scale.labels


def _stretch(scale: Scale) -> tuple[Callable[[np.ndarray], np.ndarray], bool]:
    """From a number to its place between 0 and 1; and whether a long tail had to be squeezed."""
    numbers = np.array(scale.numbers) / 2
    rank = np.cumsum(scale.rows[: len(numbers)])
    low, median, high = numbers[np.searchsorted(rank, rank[-1] * np.array([0.1, 0.5, 0.9]))]
    width = high - low or np.diff(numbers).min()
    is_squeezed = bool(width < np.ptp(numbers) / 6)

    def bent(x: np.ndarray) -> np.ndarray:
        return np.arcsinh((x - median) / (width / 4)) if is_squeezed else x

    start, end = bent(numbers[[0, -1]])
    return lambda x: (bent(x / 2) - start) / (end - start), is_squeezed


def _ticks(scale: Scale, attribute: Attribute) -> list[tuple[float, str]]:
    """Both ends, and round numbers between them."""
    place, numbers = _stretch(scale)[0], np.array(scale.numbers)
    ticks, count = [numbers[0], numbers[-1]], 1 if attribute.kind == "date" else 3
    for wanted in np.arange(1, count + 1) / (count + 1):
        exact = float(np.interp(wanted, place(numbers), numbers))
        rounded = [float(f"{exact:.{digits}g}") for digits in range(1, 17)]
        rounded = rounded if (numbers % 1).any() else [*map(round, rounded)]
        near = next((x for x in rounded if abs(place(np.array(x * 1.0)) - wanted) < 0.057), None)
        if near is not None:
            ticks.insert(-1, near)
    found = list(zip(place(np.array(ticks)).tolist(), _texts(ticks, attribute), strict=True))
    # The axis is about 30 characters long, and a label must not touch its neighbours.
    kept = found[:1]
    for tick in found[1:-1]:
        if all(
            30 * abs(tick[0] - at) > (len(tick[1]) + len(text)) / 2 + 2
            for at, text in (kept[-1], found[-1])
        ):
            kept.append(tick)
    return [*kept, found[-1]]


def _reach(effects: list[Effect]) -> float:
    reach = 0.01
    for effect in effects:
        rows = np.prod(np.meshgrid(*(s.rows for s in effect.scales), indexing="ij"), axis=0).ravel()
        sizes = np.abs(effect.shares).ravel()
        order = np.argsort(-sizes)
        reach = max(reach, sizes[order][rows[order].cumsum() > RARE].max(initial=0))
    return float(f"{1.3 * reach:.2g}")


def _curve(effect: Effect, attribute: Attribute, reach: float) -> Panel:
    (scale,), count = effect.scales, len(effect.scales[0].numbers)
    (place, is_squeezed), shares = _stretch(scale), np.array(effect.shares)
    reach = float(f"{min(max(reach, np.abs(shares).max()), 2 * reach):.2g}")
    margins, x = np.array(effect.margins or 0 * shares), place(np.array(scale.numbers))
    low, middle, high = (np.clip(shares + side * margins, -reach, reach) for side in (-1, 0, 1))
    ticks, end = _ticks(scale, attribute), 1.3 if scale.labels else 1.04
    lines = [
        Line([(-0.04, 0), (end, 0)], PALE, 1, (3, 3)),
        Line([*zip(x, middle, strict=False)], INK),
    ]
    areas = [Area([*zip(x, low, strict=False), *[*zip(x, high, strict=False)][::-1]], PALE, 0.35)]
    rows = np.bincount(np.minimum(x * 25, 24).astype(int), scale.rows[:count], 25).tolist()
    spans = [(step / 25, (step + 0.9) / 25) for step in range(25)]
    if scale.labels:
        ticks.append((1.22, "gap"))
        lines.append(Line([(1.2, middle[-1]), (1.24, middle[-1])], INK, 3))
        areas.append(Area.box((1.19, 1.25), (low[-1], high[-1]), PALE, 0.35))
        rows, spans = [*rows, scale.rows[-1]], [*spans, (1.2, 1.24)]
    for span, share in zip(spans, rows, strict=True):
        if share:
            top = reach * (0.28 * share / max(rows) - 1.33)
            areas.append(Area.box(span, (-1.35 * reach, top), "#666666"))
    remarks = ["The long tail is squeezed."] if is_squeezed else []
    if np.abs(shares).max() > 1.05 * reach:
        remarks.append(f"It reaches {_signed(shares[np.abs(shares).argmax()])}.")
    y = Ruler(SHARE, -1.35 * reach, 1.05 * reach, [(v, _signed(v)) for v in (-reach, 0, reach)])
    x_ruler = Ruler(_title(attribute), -0.04, end, ticks)
    return Panel(effect.title, x_ruler, y, lines, areas, caption=" ".join(remarks))


def _left_out(scales: list[Scale]) -> str:
    count = sum(scale.left_out for scale in scales)
    return (
        f"{count:,} rarer categor{'ies are' if count > 1 else 'y is'} not shown." if count else ""
    )


def _bars(effect: Effect, attribute: Attribute, reach: float) -> Panel:
    (scale,), count = effect.scales, len(effect.shares)
    lines, areas, labels = [Line([(0, 0.5), (0, 0.5 - count)], PALE, 1, (3, 3))], [], []
    for k, share in enumerate(effect.shares):
        margin = effect.margins[k] if effect.margins else 0
        low, end, high = np.clip([share - margin, share, share + margin], -reach, reach)
        areas.append(Area.box((0, end), (-k - 0.3, -k + 0.3), RAISES if share > 0 else LOWERS))
        lines += [Line([(low, -k), (high, -k)], INK, 1)] if margin else []
        labels.append(Label(1.9 * reach, -k, _signed(round(share, 2)), "end"))
    names = [
        f"{shortened(name, 13)} ({rows:.0%})" if rows >= 0.005 else f"{shortened(name, 13)} (<1%)"
        for name, rows in zip(_labels(scale, attribute), scale.rows, strict=True)
    ]
    x = Ruler(SHARE, -1.05 * reach, 1.9 * reach, [(v, _signed(v)) for v in (-reach, 0, reach)])
    y = Ruler("", 0.5 - count, 0.5, [(-k, name) for k, name in enumerate(names)])
    title = effect.title if " & " in effect.title else _title(attribute)
    return Panel(title, x, y, lines, areas, labels, _left_out([scale]), max(16 * count, 70))


def _cell(x: tuple[float, float], y: tuple[float, float], strength: float) -> Area:
    return Area.box(x, y, RAISES if strength > 0 else LOWERS, min(abs(strength), 1))


def _heat_map(effect: Effect, attributes: list[Attribute], reach: float) -> Panel:
    shares, names = np.array(effect.shares), list(map(_labels, effect.scales, attributes))
    # The longer labels go up the side, where there is room for them all.
    if sum(map(text_width, names[0])) > sum(map(text_width, names[1])):
        shares, names, attributes = shares.T, names[::-1], attributes[::-1]
    wide, high = shares.shape
    areas = [_cell((a, a + 1), (b, b + 1), v / reach) for (a, b), v in np.ndenumerate(shares)]
    for k, strength in enumerate(KEY_STEPS):
        span = wide * (0.25 + k / 14), wide * (0.25 + (k + 1) / 14)
        areas.append(_cell(span, (1.07 * high, 1.14 * high), strength))
    key = [
        Label(0.23 * wide, 1.105 * high, _signed(-reach), "end"),
        Label(0.77 * wide, 1.105 * high, _signed(reach), "start"),
    ]
    widest = min(max(map(text_width, names[0])), 10)
    step = -(-wide * (widest + 1) // 26)
    across = [(a + 0.5, shortened(names[0][a], 10)) for a in range(wide - 1, -1, -step)]
    up = [(b + 0.5, shortened(name, 11)) for b, name in enumerate(names[1])]
    x, y = (
        Ruler(_title(attributes[0]), 0, wide, across),
        Ruler(shortened(_title(attributes[1]), 26), 0, 1.16 * high, up),
    )
    return Panel(effect.title, x, y, [], areas, key, _left_out(effect.scales), 170)


def effect_panels(effects: Effects, attributes: list[Attribute]) -> list[Panel]:
    """Single effects share one scale, and pairs another, so that their sizes can be compared."""
    named, panels = {attribute.name: attribute for attribute in attributes}, []
    for effect in effects.drawn:
        reach = _reach([e for e in effects.drawn if len(e.scales) == len(effect.scales)])
        first, *others = (named[scale.attribute] for scale in effect.scales)
        if others:
            panels.append(_heat_map(effect, [first, *others], reach))
        else:
            is_curve = len(effect.scales[0].numbers) > FEW_NUMBERS
            panels.append((_curve if is_curve else _bars)(effect, first, reach))
    return panels
