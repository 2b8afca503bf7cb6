import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from paper import as_sample

from cawnb.evaluate.folds import assign_folds


@given(st.integers(2, 10), st.integers(10, 40), st.integers(10, 200), st.integers(0, 99))
def test_folds_differ_by_at_most_one_row_in_each_class(folds, positives, negatives, seed):
    label = np.arange(positives + negatives) < positives
    assignment = assign_folds(as_sample(np.zeros(len(label)), label), folds, seed)
    for rows in (label, ~label, slice(None)):
        assert np.ptp(np.bincount(assignment[rows], minlength=folds)) <= 1
