"""Label points on a plot without letting the labels overlap each other or the points."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

FONT_SIZE = 7
_DIRECTIONS = {
    "above": [(1, 1), (1, 0), (0, 1), (-1, 1), (1, -1)],
    "below": [(-1, -1), (-1, 0), (0, -1), (1, -1), (-1, 1)],
}


class PointLabel(NamedTuple):
    x: float
    y: float
    text: str
    colour: str
    side: str


def place_labels(axes: Axes, labels: list[PointLabel], points: np.ndarray) -> None:
    """Each label takes the first free spot beside its point, or is left out if there is none."""
    to_points = 72 / axes.figure.dpi
    centres = axes.transData.transform(points) * to_points
    taken = [(*centre, 3.0, 3.0) for centre in centres]
    frame = axes.get_window_extent().get_points() * to_points
    for label in labels:
        anchor = axes.transData.transform((label.x, label.y)) * to_points
        half = np.array([0.3 * FONT_SIZE * len(label.text) + 0.5, 0.55 * FONT_SIZE])
        boxes = np.array(taken)
        for direction in _DIRECTIONS[label.side]:
            offset = np.array(direction) * (half + (3.1 if all(direction) else 5))
            centre = anchor + offset
            collides = (np.abs(boxes[:, :2] - centre) < boxes[:, 2:] + half).all(axis=1).any()
            if (
                not collides
                and (centre - half > frame[0]).all()
                and (centre + half < frame[1] + 8).all()
            ):
                taken.append((*centre, *half))
                axes.annotate(
                    label.text,
                    (label.x, label.y),
                    tuple(offset),
                    textcoords="offset points",
                    ha="center",
                    va="center",
                    size=FONT_SIZE,
                    color=label.colour,
                )
                break
