import numpy as np
import pytest
from scipy import stats

from cawnb.evaluate.distributions import (
    chi_squared_tail,
    range_critical,
    student_critical,
    student_tails,
)


@pytest.mark.parametrize("freedom", [1, 1.7, 2, 4, 9, 35.3, 99, 4500])
def test_students_t_is_scipys(freedom):
    assert student_critical(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-10)
    for t in [0, 1e-200, 1e-5, 0.7, 1, 1.99, 2, 3.3, 12, 30, 1e8, np.inf, np.nan]:
        wanted = pytest.approx(2 * stats.t.sf(t, freedom), rel=1e-9, abs=1e-149, nan_ok=True)
        assert student_tails(t, freedom) == wanted


def test_one_period_gives_no_interval():
    assert np.isnan([student_critical(0), student_tails(1, 0), student_tails(0, 0)]).all()


@pytest.mark.parametrize("count", [2, 3, 4, 7, 30])
def test_chi_squared_and_the_normal_range_are_scipys(count):
    wanted = stats.studentized_range.ppf(0.95, count, np.inf)
    assert range_critical(count) == pytest.approx(wanted, rel=1e-8)
    for statistic in [0, 0.3, 5, 40, 900]:
        wanted = pytest.approx(stats.chi2.sf(statistic, count - 1), rel=1e-10, abs=0)
        assert chi_squared_tail(statistic, count - 1) == wanted
