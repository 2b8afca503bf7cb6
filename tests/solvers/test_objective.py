import numpy as np
import pytest
from paper import as_sample, mixed_table
from scipy.optimize import approx_fprime

from cawnb.learners.bayes import BayesLearner
from cawnb.learners.logistic import LogisticLearner
from cawnb.solvers import objective as objective_module

LEARNERS = [
    *(
        BayesLearner(objective, weights, discretizer="quantile", bins=4, l2=l2)
        for objective in ("cll", "mse")
        for weights in ("class", "shared")
        for l2 in (0, 0.7)
    ),
    LogisticLearner(),
    LogisticLearner(times=2, l2=0.7),
]


def build_objective(learner):
    sample = as_sample(*mixed_table(0, rows=600))
    posed = learner.build_objective(sample, learner.preparation.fit(sample))
    return posed[1] if isinstance(posed, tuple) else posed


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("balance", [0, 0.4, 1])
def test_derivatives_agree_with_finite_differences(learner, balance):
    objective = build_objective(learner)
    point = np.random.default_rng(0).random(objective.design.width)

    def at(weights):
        return [
            part[0]
            for part in objective.evaluate(
                weights[None], np.array([balance]), exact=np.array([True])
            )
        ]

    _, gradient, hessian = at(point)
    assert gradient == pytest.approx(approx_fprime(point, lambda w: at(w)[0]), abs=1e-4)
    assert hessian == pytest.approx(approx_fprime(point, lambda w: at(w)[1]), abs=1e-3)


@pytest.mark.parametrize("learner", [LEARNERS[0], LEARNERS[-1]])
def test_rows_rebuilt_in_blocks_give_the_same_objective(learner, monkeypatch):
    whole = build_objective(learner)
    for limit in ("BLOCK_ROWS", "KEPT_CELLS", "LEAST_SINGLE_PRECISION_WORK"):
        monkeypatch.setattr(objective_module, limit, 17)
    points, balances = (
        np.random.default_rng(0).random((3, whole.design.width)),
        np.array([0, 0.2, 1]),
    )
    in_blocks = build_objective(learner).evaluate(points, balances)
    one = build_objective(learner).value_and_gradient(points[1:2], balances[1:2])
    monkeypatch.undo()
    for got, expected in zip(
        one, whole.value_and_gradient(points[1:2], balances[1:2]), strict=True
    ):
        assert got == pytest.approx(expected, rel=1e-9)
    # Blocks may take their Hessians in single precision.
    precisions = (1e-9, 1e-9, 1e-5)
    for got, expected, rel in zip(
        in_blocks, whole.evaluate(points, balances), precisions, strict=True
    ):
        assert got == pytest.approx(expected, rel=rel)
