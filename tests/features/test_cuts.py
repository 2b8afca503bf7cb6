from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paper import as_sample
from scipy.stats import entropy

from cawnb.features.cuts import Discretising


def cuts(rule, values, label=None, bins=4):
    label = np.arange(len(values)) % 2 if label is None else label
    return Discretising(rule, bins).fit(as_sample(np.array(values, float), label))[0].cuts


def plain_mdl(x, y):
    """Fayyad and Irani's rule, tried at every midpoint."""

    def bits(part):
        return entropy(np.bincount(part), base=2)

    def remaining(cut):
        return round(sum(len(p) * bits(p) for p in (y[x <= cut], y[x > cut])) / len(y), 11)

    distinct = np.unique(x)
    if len(distinct) < 2:
        return []
    cut = min((distinct[1:] + distinct[:-1]) / 2, key=remaining)
    left, right = y[x <= cut], y[x > cut]
    k, k1, k2 = (len(set(part)) for part in (y, left, right))
    delta = log2(3**k - 2) - k * bits(y) + k1 * bits(left) + k2 * bits(right)
    if bits(y) - remaining(cut) <= (log2(len(y) - 1) + delta) / len(y):
        return []
    return [*plain_mdl(x[x <= cut], left), cut, *plain_mdl(x[x > cut], right)]


@given(st.integers(0, 10**6))
def test_mdl_agrees_with_the_rule_tried_everywhere(seed):
    random = np.random.default_rng(seed)
    x = random.integers(0, 12, 120).astype(float)
    y = (random.random(120) < random.choice([0, 0.2, 0.9, 1], 4)[x.astype(int) // 3]).astype(int)
    assert cuts("mdl", x, y) == pytest.approx(plain_mdl(x, y))


def test_quantile_bins_hold_equal_counts():
    assert cuts("quantile", range(100)) == [24.5, 49.5, 74.5]


def test_mostly_zero_column_keeps_bins_for_the_rest():
    assert cuts("quantile", [0] * 285 + list(range(1, 16))) == [0.5, 5.5, 10.5]


def test_uniform_bins_have_equal_widths():
    assert cuts("uniform", [0, 1, 8, np.nan]) == [2, 4, 6]


@given(
    st.lists(st.floats(allow_infinity=False), min_size=1),
    st.sampled_from(["mdl", "quantile", "uniform"]),
)
def test_cuts_are_finite_and_rising(values, rule):
    found = np.array(cuts(rule, values))
    assert np.isfinite(found).all()
    assert (found[1:] > found[:-1]).all()
