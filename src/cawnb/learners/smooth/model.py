"""The fitted model: a sum of tables, slopes and products."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np

from cawnb.features.smoothing import View
from cawnb.learners.smooth.geometry import filled
from cawnb.table.sample import Columns

Group = tuple[int, ...]
_PARTS = ("fine", "coarse", "products")


@dataclass(frozen=True)
class Sums:
    """Every array's first axis is λ, and every dictionary goes by the attributes involved.

    `fine` tables lie on one attribute's fine axis, and `coarse` ones on one to three coarse axes.
    `products` multiply one or two softened numbers; (j, j) is a square.
    """

    constant: np.ndarray
    fine: dict[Group, np.ndarray]
    coarse: dict[Group, np.ndarray]
    products: dict[Group, np.ndarray]


@dataclass(frozen=True)
class SmoothModel:
    """`correlation` is that of the `linked` numbers, which fill each other's gaps."""

    views: list[View]
    linked: list[int]
    correlation: np.ndarray
    sums: Sums
    balances: np.ndarray
    loss: np.ndarray
    converged: np.ndarray
    family: ClassVar[str] = "smooth"

    def log_odds(self, columns: Columns) -> np.ndarray:
        values = {j: column.values for j, column in enumerate(columns)}
        total = np.repeat(self.sums.constant[:, None], len(values[0]), axis=1)
        for term in self._along_grid(values, range(len(self.terms))):
            total += term
        return total

    def mixed(self, weights: np.ndarray, intercept: float) -> Self:
        """One model, which is the weighted sum of those along its first axis."""
        parts = (
            {
                group: np.tensordot(weights, part, 1)[None]
                for group, part in getattr(self.sums, name).items()
            }
            for name in _PARTS
        )
        sums = Sums(np.array([weights @ self.sums.constant + intercept]), *parts)
        converged = np.array([self.converged.all()])
        return replace(
            self, sums=sums, balances=np.ones(1), loss=self.loss[-1:], converged=converged
        )

    @property
    def intercept(self) -> float:
        return float(self.sums.constant[0])

    @cached_property
    def terms(self) -> list[Group]:
        joint = {group for group in (*self.sums.coarse, *self.sums.products) if len(set(group)) > 1}
        return [(j,) for j in range(len(self.views))] + sorted(joint)

    def contributions(
        self, values: Mapping[int, np.ndarray], terms: Iterable[int]
    ) -> Iterator[np.ndarray]:
        zeros = np.zeros(len(next(iter(values.values()))))
        return (term[0] + zeros for term in self._along_grid(values, terms))

    def encode(self) -> dict[str, Any]:
        parts = {
            name: [
                {"attributes": list(group), "values": values[0].tolist()}
                for group, values in sorted(getattr(self.sums, name).items())
            ]
            for name in _PARTS
        }
        return parts | {
            "intercept": self.intercept,
            "attributes": [asdict(view) for view in self.views],
            "linked": self.linked,
            "correlation": self.correlation.tolist(),
            "loss": float(self.loss[0]),
        }

    @classmethod
    def decode(cls, plain: dict[str, Any]) -> Self:
        converged = np.array([plain["converged"]])
        parts = (
            {
                tuple(entry["attributes"]): np.array([entry["values"]], float)
                for entry in plain[name]
            }
            for name in _PARTS
        )
        return cls(
            list(map(View.restore, plain["attributes"])),
            plain["linked"],
            np.array(plain["correlation"], float),
            Sums(np.array([plain["intercept"]], float), *parts),
            np.array([plain["lambda"]]),
            np.array([plain["loss"]]),
            converged,
        )

    def _along_grid(
        self, values: Mapping[int, np.ndarray], terms: Iterable[int]
    ) -> Iterator[np.ndarray]:
        """One product at a time, as a matrix product's rounding depends on the number of rows."""
        sums, views = self.sums, self.views
        coarse = cache(lambda j: views[j].coarse.codes(values[j]))
        linked = self._linked(values)

        def number(j: int) -> np.ndarray:
            return linked[j] if j in linked else np.nan_to_num(softened(views[j], values[j]))

        for group in map(self.terms.__getitem__, terms):
            total, first = np.zeros((len(sums.constant), 1)), group[0]
            if group in sums.fine:
                total = total + sums.fine[group].take(views[first].fine.codes(values[first]), 1)
            if group in sums.coarse:
                cells: Any = (slice(None), *map(coarse, group))
                total = total + sums.coarse[group][cells]
            for factors in (group, group * 2):
                if factors in sums.products:
                    product = number(first) * (number(factors[1]) if len(factors) > 1 else 1)
                    total = total + sums.products[factors][:, None] * product
            yield total

    def _linked(self, values: Mapping[int, np.ndarray]) -> dict[int, np.ndarray]:
        if not self.linked or not values.keys() >= set(self.linked):
            return {}
        scaled = np.array([softened(self.views[j], values[j]) for j in self.linked])
        return dict(zip(self.linked, filled(scaled, self.correlation), strict=True))


def softened(view: View, values: np.ndarray) -> np.ndarray:
    assert view.softener is not None
    return view.softener.scaled(values)


def add_part(parts: dict[Group, np.ndarray], group: Group, part: np.ndarray) -> None:
    parts[group] = parts.get(group, 0) + part


def purified(
    ways: Group, tables: np.ndarray, shares: np.ndarray, start: int = 0
) -> Iterator[tuple[Group, np.ndarray]]:
    """Split joint tables, so that what depends on fewer of their `ways` stands in a table apart.

    Otherwise an attribute would be credited with its partner's effect. `shares` has axes (table,
    way, level), and gives the part of the training rows at each level.
    """
    for axis, way in enumerate(ways[start:], start + 1):
        others = [other for other in range(tables.ndim) if other != axis]
        mean = np.einsum(tables, range(tables.ndim), shares[:, way], [0, axis], others)
        tables = tables - mean[(slice(None),) * axis + (None,)]
        yield from purified(ways[: axis - 1] + ways[axis:], mean, shares, axis - 1)
    yield ways, tables
