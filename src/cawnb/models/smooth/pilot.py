"""Choose the smooth model's terms at one λ, with rough weights."""

from dataclasses import dataclass, field

import numpy as np

from cawnb.models.smooth.features import Block, Numbers
from cawnb.models.smooth.model import SmoothModel, Sums
from cawnb.models.smooth.weighing import Weighing
from cawnb.prepare.smoothing import View
from cawnb.solvers.objective import Solution
from cawnb.solvers.together import Problem, newton_together

ROUGH = 1e-3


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


@dataclass
class Pilot:
    """`quotas` says how many of the `candidates` join in each round that is still to come."""

    balance: float
    numbers: Numbers
    weighing: Weighing
    weights: np.ndarray
    candidates: list[Block]
    quotas: list[int]
    # The terms and weights before any interaction joined.
    plain: tuple[Weighing, np.ndarray] = field(init=False)

    def grow(self) -> bool:
        """Take the next round's terms, if there is one."""
        if not (self.candidates and self.quotas):
            return False
        log_odds = self.weighing.log_odds(self.weights)
        scores = self.weighing.scores(self.candidates, log_odds, self.balance)
        chosen, self.candidates = _best(self.candidates, scores, self.quotas.pop(0))
        self.weighing = self.weighing.plus(chosen)
        return True

    def problem(self, balances: np.ndarray, tolerance: float | None = None) -> Problem:
        return self.weighing.problem(balances, self.weights, self.balance, tolerance)

    def model(self, views: list[View], balances: np.ndarray, found: Solution) -> SmoothModel:
        sums, weighing = Sums(np.zeros(len(balances)), {}, {}, {}), self.weighing
        for block, weights in zip(weighing.blocks, weighing.split(found.weights), strict=True):
            block.absorb(sums, weights)
        linked, correlation = self.numbers.attributes, self.numbers.correlation
        return SmoothModel(views, linked, correlation, sums, balances, found.value, found.converged)


def _reweigh(pilots: list[Pilot]) -> None:
    problems = [pilot.problem(np.array([pilot.balance]), ROUGH) for pilot in pilots]
    for pilot, found in zip(pilots, newton_together(problems), strict=True):
        pilot.weights = found.weights[0]


def choose_terms(pilots: list[Pilot]) -> None:
    """In step, so that their weights can be solved together."""
    _reweigh(pilots)
    for pilot in pilots:
        pilot.plain = pilot.weighing, pilot.weights
    while growing := [pilot for pilot in pilots if pilot.grow()]:
        _reweigh(growing)
