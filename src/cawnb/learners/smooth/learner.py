"""Fit the smooth model: choose its terms at one λ, then weight them at each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from cawnb.evaluate.goals import Goal
from cawnb.features.smoothing import Smoothing, Views
from cawnb.learners.smooth.features import (
    MOST_IN_TRIPLES,
    Block,
    Joint,
    Numbers,
    Training,
    intercept,
)
from cawnb.learners.smooth.model import SmoothModel
from cawnb.learners.smooth.regression import BlockRegression
from cawnb.learners.smooth.selection import LOOSE_TOLERANCE, TermSelection
from cawnb.solvers.losses import sigmoid
from cawnb.solvers.objective import Solution
from cawnb.table.sample import Sample

INTERACTIONS = 20
MOST_INTERACTIONS = 60
# The strongest attributes may interact, and beyond these the weakest are left out.
MOST_INTERACTING = 30
MOST_ATTRIBUTES = 500
# A hundred weights need no more rows of each class than this. The tables still count all rows.
FITTING_ROWS = 30_000
# Without a penalty, separable data has no answer.
LEAST_L2 = 1e-4
# The penalty makes probabilities timid, so the best λ lies somewhat below the formula's.
F_CORRECTION = 0.75


def fitting_rows(sample: Sample, most: int, seed: int) -> tuple[np.ndarray | slice, np.ndarray]:
    """At most so many rows of each class, with weights that make them stand for all."""
    sides = [np.flatnonzero(~sample.label), np.flatnonzero(sample.label)]
    if max(map(len, sides)) <= most:
        return slice(None), sample.weight
    random = np.random.default_rng(seed)
    rows = np.sort(np.concatenate([random.permutation(side)[:most] for side in sides]))
    label, weight = sample.label[rows], sample.weight[rows]
    stands_for = np.bincount(sample.label, sample.weight) / np.bincount(label, weight)
    return rows, weight * stands_for[label * 1]


@dataclass(frozen=True)
class SmoothLearner:
    """`without` switches ingredients off by name, so that the benchmark can weigh each."""

    interactions: int | None = None
    l2: float = 2.0
    missing_as_category: bool = False
    without: tuple[str, ...] = ()
    keeps_directions: ClassVar[bool] = True

    @property
    def preparation(self) -> Smoothing:
        return Smoothing(self.missing_as_category)

    @staticmethod
    def has_closed_form_lambda(goal: Goal) -> bool:
        return goal.has_closed_form

    def fit(
        self,
        sample: Sample,
        prepared: Views,
        balances: Sequence[float],
        seed: int = 0,
        goal: Goal | None = None,
    ) -> SmoothModel:
        """With a `goal`, one more λ follows the `balances`: the one worked out for it."""
        pilot, grid = self._opened(sample, prepared, seed), list(balances)
        pilot.choose_terms()
        regression = pilot.regression
        if goal and goal.kind == "g_mean":
            grid.append(goal.best_balance(sample.label, sample.weight))
        elif goal:
            chance = sigmoid(regression.log_odds(pilot.weights) + np.log(pilot.balance))
            grid.append(goal.best_balance(chance, regression.weight, F_CORRECTION))
        solution = pilot.solve(np.array(grid, float))
        return pilot.model(prepared.views, np.array(grid, float), solution)

    def along_penalties(
        self, sample: Sample, prepared: Views, seed: int, plain: float, penalties: Sequence[float]
    ) -> SmoothModel:
        """In place of λ, its first axis is the `plain` penalty without interactions, then the rest.

        All give the log-odds at λ = 1.
        """
        pilot = self._opened(sample, prepared, seed)
        pilot.choose_terms()
        starts = [(replace(pilot.plain[0], l2=plain), pilot.plain[1])]
        starts += [(replace(pilot.regression, l2=l2), pilot.weights) for l2 in penalties]
        count, balance = len(starts), np.array([pilot.balance])
        found = Solution(
            np.zeros((count, len(pilot.weights))), np.zeros(count), np.ones(count, bool)
        )
        for k, (each, near) in enumerate(starts):
            solution = each.solve(balance, near, pilot.balance, LOOSE_TOLERANCE)
            found.weights[k, : solution.weights.size] = solution.weights[0]
            found.value[k], found.converged[k] = solution.value[0], solution.converged[0]
        found.weights[:, 0] += np.log(pilot.balance)
        return pilot.model(prepared.views, np.ones(count), found)

    def _opened(self, sample: Sample, prepared: Views, seed: int) -> TermSelection:
        fitting, leaves_out = (
            fitting_rows(sample, FITTING_ROWS, seed),
            "leaving out" not in self.without,
        )
        training = Training(sample, prepared.views, *fitting, leaves_out)
        negatives, positives = np.bincount(sample.label, sample.weight)
        odds = positives / negatives
        pilot = min(np.sqrt(odds), 1.0)
        regression = BlockRegression(training.label, training.weight, max(self.l2, LEAST_L2))
        regression, near = regression.plus([intercept(training.label)]), np.log([odds / pilot])
        singles = self._screened(training, regression, near, pilot)
        # An attribute with a direction acts alone, which is what guarantees it.
        core = [j for j in singles if not sample.columns[j].direction][:MOST_INTERACTING]
        numbers = Numbers(training, [j for j in sorted(core) if training.views[j].softener])
        regression = regression.plus(self._opening_blocks(training, singles, numbers))
        return TermSelection(
            pilot, numbers, regression, near, *self._interactions(training, core, numbers)
        )

    @staticmethod
    def _screened(
        training: Training, regression: BlockRegression, near: np.ndarray, pilot: float
    ) -> dict[int, Block]:
        """The evidence of each attribute that is kept, the strongest first."""
        usable = [j for j, view in enumerate(training.views) if view.fine.levels > 1]
        singles = {j: training.single(j) for j in usable}
        if len(usable) > MOST_IN_TRIPLES:
            slopes = {j: training.slope(j) for j in usable if training.views[j].softener}
            blocks, strength = [*singles.values(), *slopes.values()], dict.fromkeys(usable, -np.inf)
            scores = regression.scores(blocks, regression.log_odds(near), pilot)
            for j, score in zip([*singles, *slopes], scores, strict=True):
                strength[j] = max(strength[j], *score.tolist())
            usable = sorted(usable, key=strength.__getitem__, reverse=True)[:MOST_ATTRIBUTES]
        return {j: singles[j] for j in usable}

    def _opening_blocks(
        self, training: Training, singles: dict[int, Block], numbers: Numbers
    ) -> list[Block]:
        blocks = [singles[j] for j in sorted(singles) if "single evidence" not in self.without]
        if "slopes" not in self.without:
            others = sorted(singles.keys() - set(numbers.attributes))
            blocks += [training.slope(j) for j in others if training.views[j].softener]
            if numbers.attributes:
                blocks.append(numbers.slopes("whitening" not in self.without))
        has_rows = np.bincount(training.label, training.weight).min() >= 3
        is_wanted = self.interactions != 0 and "Gaussian evidence" not in self.without
        if is_wanted and has_rows and len(numbers.attributes) > 1:
            blocks.append(numbers.gaussian())
        return blocks

    def _interactions(
        self, training: Training, core: list[int], numbers: Numbers
    ) -> tuple[list[Block], list[int]]:
        """Candidates and quotas. Long data gets more, in rounds, so that they differ more."""
        count = self.interactions
        if count is None:
            count = min(int(INTERACTIONS * training.growth ** (1 / 3)), MOST_INTERACTIONS)
        if not count or len(core) < 2:
            return [], []
        candidates: list[Block] = []
        if "joint evidence" not in self.without:
            triples_among = [] if "triples" in self.without else core
            candidates += Joint(training, sorted(core), triples_among).candidates()
        if len(numbers.attributes) > 1 and "products" not in self.without:
            candidates.append(numbers.products())
        rounds = max(round(count / INTERACTIONS), 1)
        return candidates, [(count + number) // rounds for number in range(rounds)]
