"""Naive Bayes's probability tables."""

from dataclasses import dataclass

import numpy as np

from cawnb.data.sample import MISSING, UNSEEN


@dataclass(frozen=True)
class ProbabilityTables:
    """log π_c, and for each attribute j the table log θ_cjv, of shape (2, levels + 2).

    The last two slots belong to the codes UNSEEN and MISSING. A value that training never met
    has log θ = 0 in both classes, which drops its factor.
    """

    log_prior: np.ndarray
    log_likelihood: list[np.ndarray]

    @property
    def informative(self) -> list[int]:
        """The attributes with more than one value; the others have θ = 1 throughout."""
        return [j for j, table in enumerate(self.log_likelihood) if table.any()]


def estimate_tables(
    codes: list[np.ndarray],
    levels: list[int],
    label: np.ndarray,
    weight: np.ndarray,
    missing_as_category: bool = False,
) -> ProbabilityTables:
    n_c = np.bincount(label, weight, minlength=2)
    prior = (n_c + 1 / 2) / (n_c.sum() + 1)
    tables, side = [], label.astype(np.int8) - 2 * UNSEEN
    for values, size in zip(codes, levels, strict=True):
        slot = np.add(values, values, dtype=np.intp)
        slot += side
        counts = np.bincount(slot, weight, minlength=2 * (size + 2)).reshape(-1, 2)
        n_cjv = np.concatenate([counts[2:], counts[:2]]).T
        if not missing_as_category:
            n_cjv[:, MISSING] = 0
        tables.append(_log_likelihood(n_cjv))
    return ProbabilityTables(np.log(prior), tables)


def _log_likelihood(n_cjv: np.ndarray) -> np.ndarray:
    seen = n_cjv.any(axis=0)
    k_j = np.count_nonzero(seen)
    if k_j < 2:
        return np.zeros(n_cjv.shape)
    theta = (n_cjv + 1 / k_j) / (n_cjv[:, seen].sum(axis=1, keepdims=True) + 1)
    return np.log(theta) * seen
