"""Fit the smooth model: choose its terms at one λ, then weight them at each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cawnb.data.sample import Sample
from cawnb.models.decision.goals import Goal
from cawnb.models.smooth.features import MOST_IN_TRIPLES, Block, Joint, Numbers, Training, intercept
from cawnb.models.smooth.model import SmoothModel, Sums
from cawnb.models.smooth.weighing import Weighing
from cawnb.prepare.smoothing import Smoothing, View, Views
from cawnb.solvers.losses import sigmoid

INTERACTIONS = 20
MOST_INTERACTIONS = 60
# The strongest attributes may interact, and beyond these the weakest are left out.
MOST_INTERACTING = 30
MOST_ATTRIBUTES = 500
# A hundred weights need no more rows of each class than this. The tables still count all rows.
FITTING_ROWS = 30_000
# Without a penalty, separable data has no answer.
LEAST_L2 = 1e-4
PILOT_TOLERANCE = 1e-3
# The penalty makes probabilities timid, so the best λ lies somewhat below the formula's.
F_CORRECTION = 0.75


def _training(sample: Sample, views: list[View], seed: int, leaves_out: bool) -> Training:
    sides = [np.flatnonzero(~sample.label), np.flatnonzero(sample.label)]
    if max(map(len, sides)) <= FITTING_ROWS:
        return Training(sample, views, slice(None), sample.weight, leaves_out)
    random = np.random.default_rng(seed)
    rows = np.sort(np.concatenate([random.permutation(side)[:FITTING_ROWS] for side in sides]))
    label, weight = sample.label[rows], sample.weight[rows]
    stands_for = np.bincount(sample.label, sample.weight) / np.bincount(label, weight)
    return Training(sample, views, rows, weight * stands_for[label * 1], leaves_out)


def _best(
    candidates: list[Block], scores: list[np.ndarray], count: int
) -> tuple[list[Block], list[Block]]:
    """The blocks narrowed to the best features, and to the rest."""
    every = np.concatenate(scores)
    is_best = np.zeros(len(every), bool)
    is_best[np.argsort(-every, kind="stable")[:count]] = True
    parts = np.split(is_best & (every > 0), np.cumsum(list(map(len, scores)))[:-1])

    def narrowed(masks: list[np.ndarray]) -> list[Block]:
        pairs = zip(candidates, masks, strict=True)
        return [block.only(mask) for block, mask in pairs if block.only and mask.any()]

    return narrowed(parts), narrowed([~part for part in parts])


def _natural_balance(goal: Goal, chance: np.ndarray, weight: np.ndarray, odds: float) -> float:
    """The λ that is best for the goal, if `chance` is right."""
    balance = odds
    if goal.kind != "g_mean":
        order, squared = np.argsort(-chance), goal.value**2
        found, called = (chance * weight)[order].cumsum(), weight[order].cumsum()
        threshold = (found / (squared * found[-1] + called)).max()
        balance = F_CORRECTION * threshold / max(1 - threshold, 1e-9)
    return float(f"{min(max(balance, 1e-9), 1):.2g}")


@dataclass(frozen=True)
class SmoothLearner:
    """`without` switches ingredients off by name, so that the benchmark can weigh each."""

    interactions: int | None = None
    l2: float = 2.0
    missing_as_category: bool = False
    without: tuple[str, ...] = ()

    @property
    def preparation(self) -> Smoothing:
        return Smoothing(self.missing_as_category)

    @staticmethod
    def has_closed_form_lambda(goal: Goal) -> bool:
        return goal.kind in ("f1", "f", "g_mean")

    def fit(
        self,
        sample: Sample,
        prepared: Views,
        balances: Sequence[float],
        seed: int = 0,
        goal: Goal | None = None,
    ) -> SmoothModel:
        """With a `goal`, one more λ follows the `balances`: the one worked out for it."""
        training = _training(sample, prepared.views, seed, "leaving out" not in self.without)
        negatives, positives = np.bincount(sample.label, sample.weight)
        odds = positives / negatives
        pilot = min(np.sqrt(odds), 1.0)
        weighing = Weighing(training.label, training.weight, max(self.l2, LEAST_L2))
        weighing, near = weighing.plus([intercept(training.label)]), np.log([odds / pilot])
        singles = self._screened(training, weighing, near, pilot)
        core = list(singles)[:MOST_INTERACTING]
        numbers = Numbers(training, [j for j in sorted(core) if training.views[j].softener])
        weighing = weighing.plus(self._opening_blocks(training, singles, numbers))
        near = weighing.solve(np.array([pilot]), near, pilot, PILOT_TOLERANCE).weights[0]
        weighing, near = self._with_interactions(training, core, numbers, weighing, near, pilot)
        grid = list(balances)
        if goal:
            chance = sigmoid(weighing.log_odds(near) + np.log(pilot))
            grid.append(_natural_balance(goal, chance, training.weight, odds))
        solution = weighing.solve(np.array(grid, float), near, pilot)
        sums = Sums(np.zeros(len(grid)), {}, {}, {})
        for block, weights in zip(weighing.blocks, weighing.split(solution.weights), strict=True):
            block.absorb(sums, weights)
        fitted = np.array(grid), solution.value, solution.converged
        return SmoothModel(prepared.views, numbers.attributes, numbers.correlation, sums, *fitted)

    @staticmethod
    def _screened(
        training: Training, weighing: Weighing, near: np.ndarray, pilot: float
    ) -> dict[int, Block]:
        """The evidence of each attribute that is kept, the strongest first."""
        usable = [j for j, view in enumerate(training.views) if view.fine.levels > 1]
        singles, log_odds = {j: training.single(j) for j in usable}, weighing.log_odds(near)

        def strength(j: int) -> float:
            blocks = [singles[j], training.slope(j)] if training.views[j].softener else [singles[j]]
            return np.concatenate(weighing.scores(blocks, log_odds, pilot)).max()

        if len(usable) > MOST_IN_TRIPLES:
            usable = sorted(usable, key=strength, reverse=True)[:MOST_ATTRIBUTES]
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

    def _with_interactions(
        self,
        training: Training,
        core: list[int],
        numbers: Numbers,
        weighing: Weighing,
        near: np.ndarray,
        pilot: float,
    ) -> tuple[Weighing, np.ndarray]:
        """Long data gets more, in rounds, so that they do not all say the same thing."""
        count = self.interactions
        if count is None:
            count = min(int(INTERACTIONS * training.growth ** (1 / 3)), MOST_INTERACTIONS)
        if not count or len(core) < 2:
            return weighing, near
        candidates: list[Block] = []
        if "joint evidence" not in self.without:
            triples_among = [] if "triples" in self.without else core
            candidates += Joint(training, sorted(core), triples_among).candidates()
        if len(numbers.attributes) > 1 and "products" not in self.without:
            candidates.append(numbers.products())
        rounds = max(round(count / INTERACTIONS), 1)
        for number in range(rounds):
            if candidates:
                scores = weighing.scores(candidates, weighing.log_odds(near), pilot)
                chosen, candidates = _best(candidates, scores, (count + number) // rounds)
                weighing = weighing.plus(chosen)
                near = weighing.solve(np.array([pilot]), near, pilot, PILOT_TOLERANCE).weights[0]
        return weighing, near
