"""Naive Bayes's probability tables."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cawnb.table.sample import MISSING, UNSEEN


@dataclass(frozen=True)
class ProbabilityTables:
    """log π_c, and every attribute's log θ_cjv side by side, in an array of shape (2, slots).

    Attribute j's value v lies in slot `starts[j] + v`, which leaves a slot below each attribute's
    values for UNSEEN and for MISSING. A value that training never met has log θ = 0 in both
    classes, which drops its factor. `owner` gives each slot's attribute.
    """

    log_prior: np.ndarray
    log_likelihood: np.ndarray
    starts: list[int]
    owner: np.ndarray
    # The attributes with more than one value; the others have θ = 1 throughout.
    informative: list[int]


@lru_cache(16)
def slot_layout(levels: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """`starts` and `owner`, for attributes with these numbers of values."""
    sizes = np.array(levels) - UNSEEN
    return sizes.cumsum() - levels, np.arange(len(sizes)).repeat(sizes)


def estimate_tables(
    codes: list[np.ndarray],
    levels: list[int],
    label: np.ndarray,
    weight: np.ndarray,
    missing_as_category: bool = False,
) -> ProbabilityTables:
    n_c = np.bincount(label, weight, minlength=2)
    prior = (n_c + 1 / 2) / (n_c.sum() + 1)
    starts, owner = slot_layout(tuple(levels))
    side, counts = label.astype(np.int8) - 2 * UNSEEN, []
    for values, size in zip(codes, levels, strict=True):
        slot = np.add(values, values, dtype=np.intp)
        slot += side
        counts.append(np.bincount(slot, weight, minlength=2 * (size - UNSEEN)))
    n_cjv = np.concatenate(counts).reshape(-1, 2).T
    if not missing_as_category:
        n_cjv[:, starts + MISSING] = 0
    seen = n_cjv[0] + n_cjv[1] > 0
    k_j = np.bincount(owner, seen)
    n_cj, k = np.add.reduceat(n_cjv, starts + UNSEEN, axis=1), k_j.take(owner)
    theta = (n_cjv + 1 / np.maximum(k, 1)) / (n_cj.take(owner, axis=1) + 1)
    log_likelihood = np.log(theta) * (seen & (k > 1))
    informative = [j for j, values in enumerate(k_j.tolist()) if values > 1]
    return ProbabilityTables(np.log(prior), log_likelihood, starts.tolist(), owner, informative)
