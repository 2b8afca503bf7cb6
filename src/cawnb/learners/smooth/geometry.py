"""What the numeric attributes say together: their correlations, and Gaussian evidence."""

from dataclasses import dataclass

import numpy as np

# Each class's covariance borrows this many rows for each attribute from the pooled one.
POOLED_ROWS = 0.3
GAUSSIAN_RIDGE = 3e-4
WHITENING_RIDGE = 3e-3


def covariance(scaled: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Of standardised attributes, in which a gap counts as 0."""
    known = np.where(np.isnan(scaled), 0, scaled)
    return (known * weight) @ known.T / weight.sum()


def whitening(correlation: np.ndarray, strength: float) -> np.ndarray:
    """A symmetric map that stretches the directions in which the data hardly varies.

    A plain penalty all but forbids them, though the signal may be two near copies' difference.
    """
    variances, directions = np.linalg.eigh(correlation)
    stretch = np.sqrt(1 + strength / (np.maximum(variances, 0) + WHITENING_RIDGE))
    return (directions * stretch) @ directions.T


@dataclass(frozen=True)
class Gaussians:
    """The log ratio of the classes' normal densities: constant + linear·z + z·quadratic·z."""

    constant: float
    linear: np.ndarray
    quadratic: np.ndarray
    left_out: np.ndarray

    @classmethod
    def fit(
        cls, scaled: np.ndarray, label: np.ndarray, weight: np.ndarray, own_count: np.ndarray
    ) -> "Gaussians":
        """Leaving a row out is a rank-one change, so it has a closed form."""
        width, shares = len(scaled), [weight * ~label, weight * label]
        means = [scaled @ share / share.sum() for share in shares]
        offsets = [scaled - mean[:, None] for mean in means]
        scatters = [
            (offset * share) @ offset.T for offset, share in zip(offsets, shares, strict=True)
        ]
        borrowed = POOLED_ROWS * width
        pooled = borrowed * (scatters[0] + scatters[1]) / weight.sum()
        sides = []
        for share, mean, offset, scatter in zip(shares, means, offsets, scatters, strict=True):
            # A class that is all one case must not vanish.
            rows = share.sum()
            removed = np.minimum(own_count * (share > 0), rows / 2)
            whole = scatter + pooled + (rows + borrowed) * GAUSSIAN_RIDGE * np.eye(width)
            inverse, log_volume = np.linalg.inv(whole), np.linalg.slogdet(whole)[1]
            distance, pull = ((inverse @ offset) * offset).sum(axis=0), rows / (rows - removed)
            rest, kept = rows + borrowed - removed, np.maximum(1 - removed * pull * distance, 1e-3)
            left_out = rest * pull**2 * distance / kept + np.log(kept) - width * np.log(rest)
            precision = (rows + borrowed) * inverse
            constant = mean @ precision @ mean + log_volume - width * np.log(rows + borrowed)
            sides.append((constant, -2 * precision @ mean, precision, left_out + log_volume))
        return cls(*((negative - positive) / 2 for negative, positive in zip(*sides, strict=True)))
