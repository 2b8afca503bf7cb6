"""Recognise rows that oversampling, such as SMOTE, has interpolated between real ones."""

import numpy as np

from cawnb.table.sample import Sample

# A number with fewer values than this is too coarse to show a direction.
FEWEST_VALUES, FEWEST_COORDINATES, MOST_COORDINATES = 11, 3, 30
FEWEST_ROWS, MOST_ROWS, PROBES, NEIGHBOURS = 30, 5000, 200, 12
# Two directions count as parallel within this angle, in radians, which allows for rounding.
ANGLE = 0.01
# One class must have this much more of its rows on a line than the other class has.
LEAST_EXCESS = 0.2


def _proportion_on_a_line(points: np.ndarray) -> float:
    """Return the proportion of these distinct points that are in line with two near neighbours."""
    probes = points[:: len(points) // PROBES + 1]
    distances = (points**2).sum(axis=1) - 2 * probes @ points.T
    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, : NEIGHBOURS + 1]
    # Axes (probe, neighbour, coordinate). The probe itself is among them, and spans nothing.
    steps = points[nearest] - probes[:, None]
    # On a local scale, no single coordinate can make two directions look parallel.
    steps /= np.abs(steps).mean(axis=1, keepdims=True) + 1e-12
    spans_enough = np.count_nonzero(steps, axis=2) >= FEWEST_COORDINATES
    lengths = np.where(spans_enough, np.linalg.norm(steps, axis=2), np.inf)
    directions = steps / lengths[..., None]
    cosines = np.triu(np.abs(directions @ directions.swapaxes(1, 2)), 1)
    return float(np.mean(cosines.max(axis=(1, 2)) > np.cos(ANGLE)))


def interpolation_problem(sample: Sample) -> str | None:
    """Return a message if the rows of one class lie on lines between each other."""
    is_shown = np.bincount(sample.label).min() >= FEWEST_ROWS
    by_class = [np.flatnonzero(sample.label == label)[:MOST_ROWS] for label in (False, True)]
    rows = np.concatenate(by_class)
    numbers = [c.values[rows] for c in sample.columns if c.categories is None and not c.is_of_text]
    fine = [each for each in numbers if len(np.unique(each)) >= FEWEST_VALUES]
    complete = [each for each in fine if not np.isnan(each).any()][:MOST_COORDINATES]
    if not is_shown or len(complete) < FEWEST_COORDINATES:
        return None
    points = np.transpose([(each - each.min()) / np.ptp(each) for each in complete])
    points /= points.std(axis=0)
    classes = [np.unique(each, axis=0) for each in np.split(points, [len(by_class[0])])]
    if min(map(len, classes)) < FEWEST_ROWS:
        return None
    negatives, positives = map(_proportion_on_a_line, classes)
    if abs(positives - negatives) < LEAST_EXCESS:
        return None
    name = "positives" if positives > negatives else "negatives"
    return (
        f"{max(positives, negatives):.0%} of the {name} lie on a line with two others, as they do "
        "after SMOTE. A model would be tested on rows that were made from its training rows. Give "
        "the table from before oversampling."
    )
