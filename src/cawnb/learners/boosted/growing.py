"""One round of boosting: a table for each of several models, all grown in the same arrays.

A table is an oblivious tree, in which each level makes the same split in every cell.
"""

from dataclasses import dataclass

import numpy as np

# A sixth level, or ordinary trees, gain nothing on average. More ways could not be explained.
DEPTH = 5
MOST_WAYS = 3
CELL_L2 = 1.0
CATEGORY_L2 = 5.0
# Chance alone gains about this much in each cell, and this much for each category that is sorted.
CELL_COST, CATEGORY_COST = 1.0, 0.5
# Splits are compared to so many decimals, so that rounding breaks no tie.
DIGITS = 9


@dataclass(frozen=True)
class Drawn:
    """The rows and columns of a round. `bins` has axes (column, row), and stays below `size`.

    The rows go by `model`. The first `ordered` columns are numbers, and the rest are not.
    """

    bins: np.ndarray
    size: int
    ordered: int
    directions: np.ndarray
    model: np.ndarray
    models: int
    gradient: np.ndarray
    curvature: np.ndarray


def _category_order(gradient: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """One order for all cells; axes (candidate, cell, bin).

    A category may raise the risk in one cell and lower it in another, so each cell is first
    turned to agree with the one in which the categories differ most.
    """
    mean = gradient.sum(axis=2, keepdims=True) / (curvature.sum(axis=2, keepdims=True) + CELL_L2)
    residual = gradient - curvature * mean
    effect = residual / (curvature + CATEGORY_L2)
    leading = np.vecdot(residual, effect).round(DIGITS).argmax(axis=1)
    turn = np.sign((effect[np.arange(len(effect)), leading, None] @ residual.mT).round(DIGITS))
    key = (turn @ residual)[:, 0] / (curvature.sum(axis=1) + CATEGORY_L2)
    return np.argsort(key.round(DIGITS), stable=True)


def _best_splits(
    gradient: np.ndarray, curvature: np.ndarray, drawn: Drawn, candidates: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each model's column, which of its bins go right, and the step of each new cell.

    The sums have axes (candidate, cell, bin). A candidate is column × model, in rising order.
    """
    size, cuts = drawn.size, np.arange(drawn.size)
    first = candidates.searchsorted(drawn.ordered * drawn.models)
    rank, cost = np.broadcast_to(cuts, (len(candidates), size)).copy(), np.zeros(len(candidates))
    # A product with these ones adds up the bins left of each cut, far quicker than `cumsum`.
    is_left = (cuts[:, None] <= cuts).astype(float)
    left, left_curvature = (
        (sums.reshape(-1, size) @ is_left).reshape(sums.shape) for sums in (gradient, curvature)
    )
    if first < len(candidates):
        rank[first:] = np.argsort(_category_order(gradient[first:], curvature[first:]))
        totals = curvature[first:].sum(axis=1)
        cost[first:] = CATEGORY_COST * (totals / (totals + CATEGORY_L2)).sum(axis=1)
        is_left = is_left.take(rank[first:], axis=0)
        left[first:], left_curvature[first:] = (
            gradient[first:] @ is_left,
            curvature[first:] @ is_left,
        )
    whole, whole_curvature = left[..., -1:], left_curvature[..., -1:] + CELL_L2
    right = whole - left
    left_step = left / (left_curvature + CELL_L2)
    right_step = right / (whole_curvature - left_curvature)
    if drawn.directions.any():
        directions = drawn.directions[candidates // drawn.models, None, None]
        is_kept = (right_step - left_step) * directions >= 0
        left_step, right_step = left_step * is_kept, right_step * is_kept
    gain = left * left_step + right * right_step
    gain -= whole**2 / whole_curvature + CELL_COST
    gains = np.full((len(drawn.bins), drawn.models, size), -np.inf)
    gains.reshape(-1, size)[candidates] = np.maximum(gain, 0).sum(axis=1) - cost[:, None]
    best = gains.swapaxes(0, 1).reshape(drawn.models, -1).round(DIGITS).argmax(axis=1)
    column, cut = np.divmod(best, size)
    chosen = candidates.searchsorted(column * drawn.models + np.arange(drawn.models))
    steps = np.stack([side[chosen, :, cut] for side in (left_step, right_step)], axis=-1)
    return column, rank[chosen] > cut[:, None], steps.reshape(drawn.models, -1)


def _sums(drawn: Drawn, rows: np.ndarray, cell: np.ndarray, cells: int) -> np.ndarray:
    """Of the gradient and of the curvature, each with axes (column × model, cell, bin).

    `cell` numbers the cells through all the models.
    """
    columns, span = len(drawn.bins), drawn.models * cells * drawn.size
    # Nothing is ever clipped, but this mode is quicker than the checked one.
    places = drawn.bins.take(rows, axis=1, mode="clip")
    places += cell.take(rows) * drawn.size
    places += span * np.arange(columns)[:, None]
    sums = [
        np.bincount(places.ravel(), np.tile(values.take(rows), columns), columns * span)
        for values in (drawn.gradient, drawn.curvature)
    ]
    return np.reshape(sums, (2, -1, cells, drawn.size))


def grow(drawn: Drawn) -> tuple[np.ndarray, np.ndarray]:
    """A row's cell is the sum of `bits` (model, column, bin) over its columns.

    Also returns each cell's value (model, cell). Each level takes one more shrunken Newton step,
    so a cell with few rows stays near its parent.
    """
    models, (columns, rows), size = drawn.models, drawn.bins.shape, drawn.size
    every, each_row = np.arange(models), np.arange(rows)
    sizes, first_bin = np.bincount(drawn.model, minlength=models), drawn.model * size
    bits, cell = np.zeros((models, columns, size), np.intp), drawn.model
    values, used = np.zeros((models, 1)), np.zeros((columns, models), bool)
    candidates, sums = np.arange(columns * models), _sums(drawn, each_row, cell, 1)
    for level in range(DEPTH):
        gradient, curvature = sums
        gradient = gradient - curvature * values[candidates % models, :, None]
        column, goes_right, steps = _best_splits(gradient, curvature, drawn, candidates)
        used[column, every] = True
        bits *= 2
        bits[every, column] += goes_right
        values = values.repeat(2, axis=1) + steps
        if level + 1 == DEPTH:
            break
        kept = np.flatnonzero((used | (used.sum(axis=0) < MOST_WAYS)).take(candidates))
        candidates = candidates[kept]
        bins = drawn.bins.take((column * rows).repeat(sizes) + each_row, mode="clip")
        is_right = goes_right.take(first_bin + bins, mode="clip")
        # Only each model's smaller side is added up. The other is what its parent has left.
        smaller = 2 * np.bincount(drawn.model, is_right, models) < sizes
        part = _sums(drawn, np.flatnonzero(is_right == smaller.repeat(sizes)), cell, 1 << level)
        part = part.take(candidates, axis=1)
        rest = sums.take(kept, axis=1) - part
        is_part_right = smaller[candidates % models, None, None]
        sides = np.where(is_part_right, rest, part), np.where(is_part_right, part, rest)
        sums = np.stack(sides, axis=3).reshape(2, len(kept), -1, size)
        cell = 2 * cell + is_right
    return bits, values
