"""Choose the smooth model's interactions, and fit the weights of its terms."""

from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from cawnb.learners.smooth.blocks import Block, NumericBlocks, Sums
from cawnb.model.additive import AdditiveModel
from cawnb.solvers.losses import cll, sigmoid
from cawnb.solvers.newton import newton
from cawnb.solvers.objective import Design, Objective, SignedRows, Solution

ROWS_SCORED_AT_ONCE = 4000
# With less of a penalty than this, single precision could miss the flattest directions.
LEAST_SINGLE_PRECISION_L2 = 0.1


@dataclass(frozen=True)
class BlockRegression:
    """A penalised logistic regression on blocks of features, the first being the intercept.

    `label` and `weight` have shape (row,), and `features` has an array (feature, row) for each
    block. `l2` is the penalty on the summed loss.
    """

    label: np.ndarray
    weight: np.ndarray
    l2: float
    blocks: tuple[Block, ...] = ()
    features: tuple[np.ndarray, ...] = ()

    def plus(self, blocks: list[Block]) -> "BlockRegression":
        """Return the regression with these blocks appended."""
        features = (*self.features, *(block.values(slice(None)) for block in blocks))
        return BlockRegression(self.label, self.weight, self.l2, (*self.blocks, *blocks), features)

    def solve(
        self,
        balance: float,
        warm_start: np.ndarray,
        start_balance: float,
        tolerance: float | None = None,
    ) -> Solution:
        """Solve for the weights at λ = `balance`.

        `warm_start` is a solution at `start_balance`, perhaps for fewer blocks.
        """
        widths = list(map(len, self.features))

        def build(rows: slice) -> SignedRows:
            features = np.vstack([block[:, rows] for block in self.features])
            return SignedRows.signed(features, 0.0, self.label[rows], self.weight[rows])

        design = Design(
            build,
            len(self.label),
            sum(widths),
            single_precision=self.l2 >= LEAST_SINGLE_PRECISION_L2,
        )
        l2 = self.l2 * np.repeat([block.penalty for block in self.blocks], widths)
        lower_bounds = np.repeat(
            [0 if block.is_evidence else -np.inf for block in self.blocks], widths
        )
        start = np.zeros((1, design.width))
        start[0, : len(warm_start)] = warm_start
        start[0, 0] += np.log(start_balance / balance)
        bounds = lower_bounds, np.full(design.width, np.inf)
        return newton(Objective(cll, design, l2), np.array([balance]), start, bounds, tolerance)

    def split(self, weights: np.ndarray) -> list[np.ndarray]:
        """Split the last axis of `weights` into an array for each block."""
        ends = accumulate(map(len, self.features), initial=0)
        return [weights[..., start:stop] for start, stop in pairwise(ends)]

    def log_odds(self, weights: np.ndarray) -> np.ndarray:
        parts = zip(self.split(weights), self.features, strict=True)
        return sum((part @ features for part, features in parts), np.zeros(len(self.label)))

    def scores(self, candidates: list[Block], log_odds: np.ndarray, balance: float) -> list:
        """Return, by block, how many standard errors each feature's weight would stand from 0."""
        p = sigmoid(log_odds)
        row_weight = self.weight * np.where(self.label, 1, balance)
        residual = row_weight * (self.label - p)
        curvature = row_weight * p * (1 - p)
        block_scores = []
        for block in candidates:
            gradient = weighted_sum = weighted_squares = np.zeros(1)
            for start in range(0, len(p), ROWS_SCORED_AT_ONCE):
                rows = slice(start, start + ROWS_SCORED_AT_ONCE)
                values = block.values(rows)
                gradient = gradient + values @ residual[rows]
                weighted_sum = weighted_sum + values @ curvature[rows]
                weighted_squares = weighted_squares + (values * values) @ curvature[rows]
            total_curvature = max(curvature.sum(), 1e-100)
            variance = np.maximum(weighted_squares - weighted_sum**2 / total_curvature, 0)
            gain = gradient if block.is_evidence else np.abs(gradient)
            # Rounded, so that equal features tie whatever the order of the rows.
            block_scores.append(np.round(gain / np.sqrt(variance + 2 * self.l2 * block.penalty), 7))
        return block_scores


LOOSE_TOLERANCE = 1e-3


def _split_best(
    candidates: list[Block], scores: list[np.ndarray], count: int
) -> tuple[list[Block], list[Block]]:
    """Return the blocks narrowed to the `count` best-scoring features, and to the rest.

    A feature without a positive score is never among the best.
    """
    all_scores = np.concatenate(scores)
    is_best = np.zeros(len(all_scores), bool)
    is_best[np.argsort(-all_scores, kind="stable")[:count]] = True
    block_ends = np.cumsum(list(map(len, scores)))
    chosen_masks = np.split(is_best & (all_scores > 0), block_ends[:-1])

    def narrowed(masks: list[np.ndarray]) -> list[Block]:
        pairs = zip(candidates, masks, strict=True)
        return [block.only(mask) for block, mask in pairs if block.only and mask.any()]

    return narrowed(chosen_masks), narrowed([~chosen for chosen in chosen_masks])


@dataclass
class TermSelection:
    """The state of a forward selection of interactions, at λ = `balance`.

    `weights` has shape (feature,). `quotas` says how many features of the `candidates` join in each
    round.
    """

    balance: float
    numbers: NumericBlocks
    regression: BlockRegression
    weights: np.ndarray
    candidates: list[Block]
    quotas: list[int]
    # The terms and weights before any interaction joined.
    plain: tuple[BlockRegression, np.ndarray] = field(init=False)

    def choose_terms(self) -> None:
        """Add, in each round, the candidates whose weights would stand furthest from 0."""
        self._refit_weights()
        self.plain = self.regression, self.weights
        for quota in self.quotas:
            if not self.candidates:
                break
            log_odds = self.regression.log_odds(self.weights)
            scores = self.regression.scores(self.candidates, log_odds, self.balance)
            chosen, self.candidates = _split_best(self.candidates, scores, quota)
            self.regression = self.regression.plus(chosen)
            self._refit_weights()

    def _refit_weights(self) -> None:
        self.weights = self.solve(self.balance, LOOSE_TOLERANCE).weights[0]

    def solve(self, balance: float, tolerance: float | None = None) -> Solution:
        """Solve for the weights at λ = `balance`, starting from the present ones."""
        return self.regression.solve(balance, self.weights, self.balance, tolerance)

    def model(self, weights: np.ndarray) -> AdditiveModel:
        """Return the additive model for `weights`, which has axes (λ, feature)."""
        sums = Sums(np.zeros(len(weights)))
        regression = self.regression
        for block, block_weights in zip(regression.blocks, regression.split(weights), strict=True):
            block.absorb(sums, block_weights)
        return sums.model(self.numbers.filler)
