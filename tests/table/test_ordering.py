import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cawnb.table.ordering import lexical_order


@given(st.integers(0, 10**6), st.integers(1, 300), st.integers(1, 12))
def test_order_equals_numpys_lexsort(seed, rows, width):
    random = np.random.default_rng(seed)
    kinds = [
        np.array([True, False]),
        np.arange(-1, 4, dtype=np.int8),
        np.array([0.5, np.nan, -3]),
        random.random(200),
    ]
    keys = [random.choice(kinds[random.integers(4)], rows) for _ in range(width)]
    assert (lexical_order(keys) == np.lexsort(keys[::-1])).all()
