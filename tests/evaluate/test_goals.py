import pytest

from cawnb.errors import InputError
from cawnb.evaluate.goals import Goal


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("F2", "f2"),
        ("G-mean", "g_mean"),
        ("Recall ≥ 90 %", "recall>=0.9"),
        ("precision >= .85", "precision>=0.85"),
        ("cost = 1e3", "cost=1000"),
        ("cost=0.00001", "cost=1e-05"),
    ],
)
def test_scoring_is_read_however_it_is_typed(typed, meant):
    assert str(Goal.parse(typed)) == meant == str(Goal.parse(meant))


@pytest.mark.parametrize(
    "typed", ["recall", "recall>=90", "cost=0", "cost=-1", "f", 2, {"cost": 2}]
)
def test_unclear_scoring_is_refused(typed):
    with pytest.raises(InputError, match="is no scoring"):
        Goal.parse(typed)
