"""Fit the smooth model: choose its terms with the classes partly balanced, then weight them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Annotated, ClassVar

import numpy as np

from cawnb.features.smoothing import Smoothing, View
from cawnb.learners.learner import Fit, Penalty, Range
from cawnb.learners.smooth.blocks import (
    MOST_IN_TRIPLES,
    Block,
    FittingRows,
    Joint,
    NumericBlocks,
    Sums,
    intercept,
)
from cawnb.model.additive import AdditiveModel
from cawnb.solvers.losses import cll, sigmoid
from cawnb.solvers.newton import newton
from cawnb.solvers.objective import Design, Objective, SignedRows, Solution
from cawnb.table.sample import Sample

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


# More gain nothing on small data.
INTERACTIONS = 20
MOST_INTERACTIONS = 60
# The strongest attributes may interact, and beyond these the weakest are left out.
MOST_INTERACTING = 30
MOST_ATTRIBUTES = 500
# A hundred weights need no more rows of each class than this. The tables still count all rows.
FITTING_ROWS = 30_000
# Without a penalty, separable data has no answer.
LEAST_L2 = 1e-4


def fitting_rows(sample: Sample, most: int, seed: int) -> tuple[np.ndarray | slice, np.ndarray]:
    """Subsample at most `most` rows of each class, and return the rows and their weights.

    The weights are rescaled so that each class keeps its total.
    """
    class_rows = [np.flatnonzero(~sample.label), np.flatnonzero(sample.label)]
    if max(map(len, class_rows)) <= most:
        return slice(None), sample.weight
    random = np.random.default_rng(seed)
    rows = np.sort(np.concatenate([random.permutation(indices)[:most] for indices in class_rows]))
    label, weight = sample.label[rows], sample.weight[rows]
    class_scale = np.bincount(sample.label, sample.weight) / np.bincount(label, weight)
    return rows, weight * class_scale[label.astype(int)]


Interactions = Annotated[int, Range(0)]


@dataclass(frozen=True)
class SmoothLearner:
    """The learner for smooth CAWNBλ. With `interactions=None`, their number grows with the data."""

    interactions: Interactions | None = None
    l2: Penalty = 2.0
    missing_as_category: bool = False
    family: ClassVar[str] = "smooth"
    keeps_directions: ClassVar[bool] = True

    @property
    def preparation(self) -> Smoothing:
        return Smoothing(self.missing_as_category)

    def fit(
        self, sample: Sample, prepared: list[View], balances: Sequence[float], seed: int = 0
    ) -> Fit:
        selection = self._select_terms(sample, prepared, seed)
        solution = selection.solve(1.0)
        details = [{"loss": float(solution.value[0])}]
        return Fit(selection.model(solution.weights), [1.0], solution.converged, details)

    def along_penalties(
        self,
        sample: Sample,
        prepared: list[View],
        seed: int,
        plain: float,
        penalties: Sequence[float],
    ) -> tuple[AdditiveModel, bool]:
        """Fit the same terms at several penalties, and return the model and if all converged.

        In place of λ, the model's grid is the `plain` penalty without interactions, and then each
        of `penalties` with them. All give the log-odds at λ = 1.
        """
        selection = self._select_terms(sample, prepared, seed)
        regression, plain_weights = selection.plain
        starts = [(replace(regression, l2=plain), plain_weights)]
        starts += [(replace(selection.regression, l2=l2), selection.weights) for l2 in penalties]
        weights = np.zeros((len(starts), len(selection.weights)))
        converged = True
        for penalty_weights, (regression, start) in zip(weights, starts, strict=True):
            solution = regression.solve(
                selection.balance, start, selection.balance, LOOSE_TOLERANCE
            )
            penalty_weights[: solution.weights.size] = solution.weights[0]
            converged &= bool(solution.converged[0])
        weights[:, 0] += np.log(selection.balance)
        return selection.model(weights), converged

    def _select_terms(self, sample: Sample, prepared: list[View], seed: int) -> TermSelection:
        """Screen the attributes, build their main effects, and select the interactions."""
        training = FittingRows(sample, prepared, *fitting_rows(sample, FITTING_ROWS, seed))
        negatives, positives = np.bincount(sample.label, sample.weight)
        odds = positives / negatives
        # Terms are chosen halfway between no weighting and balanced classes.
        balance = min(np.sqrt(odds), 1.0)
        regression = BlockRegression(training.label, training.weight, max(self.l2, LEAST_L2))
        regression = regression.plus([intercept(training.label)])
        start = np.log([odds / balance])
        singles = self._screened(training, regression, start, balance)
        # An attribute with a direction joins no interaction, which keeps its effect monotone.
        interacting = [j for j in singles if not sample.columns[j].direction][:MOST_INTERACTING]
        numbers = NumericBlocks(
            training, [j for j in sorted(interacting) if training.views[j].scaler]
        )
        regression = regression.plus(self._initial_blocks(training, singles, numbers))
        candidates, quotas = self._interactions(training, interacting, numbers)
        selection = TermSelection(balance, numbers, regression, start, candidates, quotas)
        selection.choose_terms()
        return selection

    @staticmethod
    def _screened(
        training: FittingRows, regression: BlockRegression, start: np.ndarray, balance: float
    ) -> dict[int, Block]:
        """Return the evidence block of each attribute that is kept.

        With more than MOST_IN_TRIPLES attributes, they are ranked by a score test, strongest first.
        """
        usable = [j for j, view in enumerate(training.views) if view.fine.levels > 1]
        singles = {j: training.single(j) for j in usable}
        if len(usable) > MOST_IN_TRIPLES:
            slopes = {j: training.slope(j) for j in usable if training.views[j].scaler}
            blocks = [*singles.values(), *slopes.values()]
            strength = dict.fromkeys(usable, -np.inf)
            scores = regression.scores(blocks, regression.log_odds(start), balance)
            for j, score in zip([*singles, *slopes], scores, strict=True):
                strength[j] = max(strength[j], *score.tolist())
            usable = sorted(usable, key=strength.__getitem__, reverse=True)[:MOST_ATTRIBUTES]
        return {j: singles[j] for j in usable}

    def _initial_blocks(
        self, training: FittingRows, singles: dict[int, Block], numbers: NumericBlocks
    ) -> list[Block]:
        """Return the blocks that are in the model before any interaction is selected."""
        blocks = [singles[j] for j in sorted(singles)]
        others = sorted(singles.keys() - set(numbers.attributes))
        blocks += [training.slope(j) for j in others if training.views[j].scaler]
        if numbers.attributes:
            blocks.append(numbers.slopes())
        has_enough_rows = np.bincount(training.label, training.weight).min() >= 3
        if self.interactions != 0 and has_enough_rows and len(numbers.attributes) > 1:
            blocks.append(numbers.gaussian())
        return blocks

    def _interactions(
        self, training: FittingRows, interacting: list[int], numbers: NumericBlocks
    ) -> tuple[list[Block], list[int]]:
        """Return the candidate interactions, and how many of them to add in each round.

        Long data gets more, added over several rounds so that they are less redundant.
        """
        count = self.interactions
        if count is None:
            count = min(int(INTERACTIONS * training.growth ** (1 / 3)), MOST_INTERACTIONS)
        if not count or len(interacting) < 2:
            return [], []
        candidates = list(
            Joint(training, sorted(interacting), triples_among=interacting).candidates()
        )
        if len(numbers.attributes) > 1:
            candidates.append(numbers.products())
        rounds = max(round(count / INTERACTIONS), 1)
        return candidates, [(count + number) // rounds for number in range(rounds)]
