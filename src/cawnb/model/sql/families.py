"""Each family's log-odds in SQL. Attribute j arrives as `x{j}`: a number or NULL, or a code."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from cawnb.features.scaling import LARGEST_FEATURE, NumericScale
from cawnb.features.smoothing import Axis, Softener
from cawnb.learners.bayes import BayesModel
from cawnb.learners.boosted.model import BoostedModel
from cawnb.learners.logistic import LogisticModel
from cawnb.learners.smooth.geometry import WHITENING_RIDGE
from cawnb.learners.smooth.model import SmoothModel
from cawnb.model.sql.dialects import Dialect, choice, look_up, look_up_whole, number, real, total
from cawnb.table.recipe import Attribute
from cawnb.table.sample import MISSING


class Formula(NamedTuple):
    """Each of the `steps` adds named columns, which later steps and the `terms` may use."""

    steps: list[dict[str, str]]
    terms: list[str]


def _by_code(model: Any, j: int, attribute: Attribute) -> str:
    codes = np.arange(MISSING, len(attribute.spellings))
    (values,) = model.contributions({j: codes}, [j])
    return real(choice(f"x{j}", zip(codes.tolist(), map(number, values), strict=True), number(0)))


def _bayes(model: BayesModel, attributes: list[Attribute], sql: Dialect) -> Formula:
    terms = [number(model.intercept)]
    for j in model.tables.informative:
        if (cuts := model.discretiser.cuts[j]) is None:
            terms.append(_by_code(model, j, attributes[j]))
            continue
        ((gap, *values),) = model.contributions({j: np.array([np.nan, *cuts, np.inf])}, [j])
        bins = enumerate(map(number, values))
        terms.append(real(choice(sql.bin_of(f"x{j}", cuts, MISSING), bins, number(gap))))
    return Formula([], terms)


def _logistic(model: LogisticModel, attributes: list[Attribute], sql: Dialect) -> Formula:
    terms = [number(model.intercept)]
    for j, (scale, (weights,)) in enumerate(
        zip(model.scaler.scales, model.by_attribute, strict=True)
    ):
        if not isinstance(scale, NumericScale):
            terms.append(_by_code(model, j, attributes[j]))
            continue
        x = f"(COALESCE(x{j}, {number(scale.mean)}) / {number(scale.unit)})"
        for power, centre, spread, weight in zip(
            scale.powers, scale.centre, scale.spread, weights, strict=False
        ):
            feature = x
            if power != 1:
                # PostgreSQL stops at a power that is too large or too small for a double.
                most = LARGEST_FEATURE ** (1 / max(power, 1))
                raised = f"power({sql.clipped(x, -most, most)}, {power})"
                feature = (
                    f"CASE WHEN abs({x}) < {number(1 / most)} THEN {0**power} ELSE {raised} END"
                )
            terms.append(f"{number(weight)} * ({feature} - {number(centre)}) / {number(spread)}")
        if scale.flags_missing:
            terms.append(real(f"CASE WHEN x{j} IS NULL THEN {number(weights[-1])} ELSE 0 END"))
    return Formula([], terms)


def _level(j: int, axis: Axis, attribute: Attribute, sql: Dialect) -> str:
    if axis.cuts is not None:
        return sql.bin_of(f"x{j}", axis.cuts, axis.levels - axis.flags_missing)
    seen = () if attribute.is_numeric else axis.seen or ()
    return choice(f"x{j}", ((code, str(k)) for k, code in enumerate(seen)), str(axis.levels))


def _softened(j: int, softener: Softener, sql: Dialect) -> str:
    inside = sql.clipped(f"x{j}", softener.low, softener.high)
    relative = f"({inside} - {number(softener.median)}) / {number(softener.width)}"
    bent = f"asinh({sql.clipped(relative, -1e9, 1e9)})"
    z = f"({bent} - {number(softener.centre)}) / {number(softener.spread)}"
    return f"CASE WHEN x{j} IS NULL THEN 0 ELSE {z} END"


def _filling(linked: list[int], correlation: np.ndarray) -> Iterator[dict[str, str]]:
    """`e{j}` is a gap's expected z, given the row's other numbers, and 0 where there is no gap.

    With Q the inverse correlation and M the row's gaps, it solves Q_MM · e = -Q_M· · z by
    elimination, a column at a time. `m` marks the gaps, `u` is the factor and `y` the right side.
    """
    count = len(linked)
    q = np.linalg.inv(np.reshape(correlation, (count, count)) + WHITENING_RIDGE * np.eye(count))
    yield {f"m{a}": f"CASE WHEN x{j} IS NULL THEN 1 ELSE 0 END" for a, j in enumerate(linked)}
    for b in range(count):
        step = {}
        for a in range(b, count):
            earlier = total(f"u{a}_{k} * u{b}_{k} / u{k}_{k}" for k in range(b))
            entry = real(f"{number(q[a, b])} - {earlier}")
            step[f"u{a}_{b}"] = f"CASE WHEN m{a} * m{b} = 1 THEN {entry} ELSE {int(a == b)} END"
        known = [f"{number(q[b, k])} * z{j}" for k, j in enumerate(linked)]
        side = total([*known, *(f"u{b}_{k} * y{k} / u{k}_{k}" for k in range(b))])
        yield step | {f"y{b}": f"CASE WHEN m{b} = 1 THEN -{real(side)} ELSE 0 END"}
    for b in reversed(range(count)):
        later = total(f"u{a}_{b} * e{linked[a]}" for a in range(b + 1, count))
        yield {f"e{linked[b]}": f"(y{b} - {later}) / u{b}_{b}"}


def _smooth(model: SmoothModel, attributes: list[Attribute], sql: Dialect) -> Formula:
    views, sums = model.views, model.sums
    softeners = {j: views[j].softener for group in sums.products for j in group}
    softeners |= {j: views[j].softener for j in model.linked}
    z = {f"z{j}": _softened(j, softener, sql) for j, softener in softeners.items() if softener}
    levels = {f"f{j}": _level(j, view.fine, attributes[j], sql) for j, view in enumerate(views)}
    for j in {j for group in sums.coarse for j in group}:
        levels[f"c{j}"] = _level(j, views[j].coarse, attributes[j], sql)
    terms = [number(model.intercept)]
    for letter, tables in (("f", sums.fine), ("c", sums.coarse)):
        terms += [
            look_up(table[0], [f"{letter}{j}" for j in group])
            for group, table in tables.items()
            if table[0].any()
        ]
    for group, weight in sums.products.items():
        factors = (f"(z{j} + e{j})" if j in model.linked else f"z{j}" for j in group)
        terms.append(" * ".join([number(weight[0]), *factors]))
    return Formula(
        [z, *_filling(model.linked, model.correlation), dict(sorted(levels.items()))], terms
    )


def _boosted(model: BoostedModel, attributes: list[Attribute], sql: Dialect) -> Formula:
    steps, terms = _smooth(model.smooth, attributes, sql)
    used = sorted({j for table in model.tables for j in table.attributes})
    steps.append({f"b{j}": look_up_whole(model.buckets[j], f"f{j}") for j in used})
    for table in model.tables:
        ways = zip(table.slots, table.attributes, strict=True)
        terms.append(look_up(table.values, [look_up_whole(slots, f"b{j}") for slots, j in ways]))
    return Formula(steps, [*terms, number(model.shifts[0])])


FORMULAS: dict[str, Callable[[Any, list[Attribute], Dialect], Formula]] = {
    "bayes": _bayes,
    "logistic": _logistic,
    "smooth": _smooth,
    "boosted": _boosted,
}
