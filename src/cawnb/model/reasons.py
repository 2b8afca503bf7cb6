"""Which reasons a row is given, and how they are worded."""

from collections.abc import Callable

import numpy as np

from cawnb.table.recipe import BLANK

IS, IS_MISSING, JOINT = " = ", " is missing", " & "
# Pushes are compared to this precision, so that rounding cannot decide between two equal ones.
LEAST_PUSH = 1e-9
NO_REASON = -1


def strongest(push: np.ndarray, count: int) -> np.ndarray:
    """From axes (reason, row) to (rank, row). Where fewer push that way, the rest are NO_REASON."""
    steps = np.round(push / LEAST_PUSH)
    order = np.argsort(-steps, axis=0, stable=True)[:count]
    chosen = np.full((count, push.shape[1]), NO_REASON)
    chosen[: len(order)] = np.where(np.take_along_axis(steps, order, axis=0) > 0, order, NO_REASON)
    return chosen


def in_words(reason: tuple[int, ...], names: list[str], typed: Callable[[int], str | None]) -> str:
    """Such as `late payments = 4`. `typed` gives an attribute's cell, or None for a gap."""
    cells = ((names[j], typed(j)) for j in reason)
    return JOINT.join(
        name + (IS_MISSING if cell is None else IS + (cell.strip() or BLANK))
        for name, cell in cells
    )
