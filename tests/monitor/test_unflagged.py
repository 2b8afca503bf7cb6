"""A lender sees the outcome only of the loans that the model did not flag."""

import numpy as np
import pytest
from project import loans, quick_study

import cawnb


@pytest.fixture(scope="module")
def model():
    return quick_study(loans(rows=2000), ["logistic"], scoring="recall>=0.7").best_model


@pytest.mark.parametrize("has_the_others", [True, False])
def test_a_healthy_model_passes_and_one_whose_risks_are_too_low_fails(model, has_the_others):
    rows = loans(1, 3000)
    is_granted = model.predict(rows) == "no"

    def checked(labels):
        known = rows.assign(defaulted=labels.where(is_granted))
        return cawnb.check(model, known if has_the_others else known[is_granted])

    healthy = checked(rows.defaulted)
    assert (healthy.verdict, healthy.outcomes, healthy.goal) == ("pass", "unflagged", None)
    assert "but not its recall" in repr(healthy) and healthy.metrics == {}
    worse = checked(rows.defaulted.mask(np.arange(3000) % 7 == 0, "yes"))
    assert worse.verdict == "fail" and "too low" in worse.findings[0]["message"]
