"""One round of boosting: a table for each of several models, all grown in the same arrays.

A table is an oblivious tree, in which each level makes the same split in every cell.
"""

from dataclasses import dataclass

import numpy as np

DEPTH = 5
MOST_WAYS = 3
CELL_L2 = 1.0
CATEGORY_L2 = 5.0
# Chance alone gains about this much in each cell, and this much for each category that is sorted.
CELL_COST, CATEGORY_COST = 1.0, 0.5


@dataclass(frozen=True)
class Drawn:
    """The rows and columns of a round. `bins` has axes (column, row), and stays below `size`.

    Each row belongs to one `model`. The first `ordered` columns are numbers, and the rest are not.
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
    """One order for all cells; axes (model, cell, column, bin).

    A category may raise the risk in one cell and lower it in another, so each cell is first
    turned to agree with the one in which the categories differ most.
    """
    mean = gradient.sum(axis=3, keepdims=True) / (curvature.sum(axis=3, keepdims=True) + CELL_L2)
    residual = gradient - curvature * mean
    effect = residual / (curvature + CATEGORY_L2)
    leading = np.vecdot(residual, effect).argmax(axis=1)[:, None, :, None]
    turn = np.sign(np.vecdot(np.take_along_axis(effect, leading, 1), residual))
    key = (turn[..., None] * residual).sum(axis=1) / (curvature.sum(axis=1) + CATEGORY_L2)
    return np.argsort(key, stable=True)


def _best_splits(
    gradient: np.ndarray, curvature: np.ndarray, drawn: Drawn, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each model's column, which of its bins go right, and the step of each new cell."""
    models, _, columns, size = gradient.shape
    nominal, every = slice(drawn.ordered, None), np.arange(models)
    order = np.tile(np.arange(size), (models, columns, 1))
    cost = np.where(allowed, 0, np.inf)
    if drawn.ordered < columns:
        order[:, nominal] = _category_order(gradient[:, :, nominal], curvature[:, :, nominal])
        totals = curvature[:, :, nominal].sum(axis=1)
        cost[:, nominal] += CATEGORY_COST * (totals / (totals + CATEGORY_L2)).sum(axis=2)
        for sums in (gradient, curvature):
            sums[:, :, nominal] = np.take_along_axis(
                sums[:, :, nominal], order[:, None, nominal], 3
            )
    left, left_curvature = gradient.cumsum(axis=3), curvature.cumsum(axis=3)
    whole, whole_curvature = left[:, :, :1, -1:], left_curvature[:, :, :1, -1:]
    right = whole - left
    left_step = left / (left_curvature + CELL_L2)
    right_step = right / (whole_curvature + CELL_L2 - left_curvature)
    if drawn.directions.any():
        is_kept = (right_step - left_step) * drawn.directions[:, None] >= 0
        left_step, right_step = left_step * is_kept, right_step * is_kept
    gain = left * left_step + right * right_step
    gain -= whole**2 / (whole_curvature + CELL_L2) + CELL_COST
    gain = np.maximum(gain, 0).sum(axis=1) - cost[..., None]
    column, cut = np.divmod(gain.reshape(models, -1).argmax(axis=1), size)
    goes_right = np.argsort(order[every, column]) > cut[:, None]
    steps = np.stack([side[every, :, column, cut] for side in (left_step, right_step)], axis=-1)
    return column, goes_right, steps.reshape(models, -1)


def grow(drawn: Drawn) -> tuple[np.ndarray, np.ndarray]:
    """A row's cell is the sum of `bits` (model, column, bin) over its columns.

    Also returns each cell's value (model, cell). Each level takes one more shrunken Newton step,
    so a cell with few rows stays near its parent.
    """
    models, (columns, rows), size = drawn.models, drawn.bins.shape, drawn.size
    every, each_row = np.arange(models), np.arange(rows)
    slots = drawn.bins + size * np.arange(columns)[:, None]
    sums = np.tile(drawn.gradient, columns), np.tile(drawn.curvature, columns)
    bits, cell = np.zeros((models, columns, size), np.intp), drawn.model
    values, used = np.zeros((models, 1)), np.zeros((models, columns), bool)
    for level in range(DEPTH):
        places, cells = (
            (slots + cell * (columns * size)).ravel(),
            (models << level) * columns * size,
        )
        total, curvature = (
            np.bincount(places, part, cells).reshape(models, -1, columns, size) for part in sums
        )
        gradient = total - curvature * values[..., None, None]
        allowed = used | (used.sum(axis=1, keepdims=True) < MOST_WAYS)
        column, goes_right, steps = _best_splits(gradient, curvature, drawn, allowed)
        used[every, column] = True
        bits *= 2
        bits[every, column] += goes_right
        values = values.repeat(2, axis=1) + steps
        bins = drawn.bins.take(column.take(drawn.model) * rows + each_row)
        cell = 2 * cell + goes_right.take(drawn.model * size + bins)
    return bits, values
