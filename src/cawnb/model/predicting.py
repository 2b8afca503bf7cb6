"""Apply a saved model to a table, a batch of rows at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pyarrow as pa

from cawnb.model.decision import DecisionRule
from cawnb.model.final import SavedModel, Score
from cawnb.model.reasons import JOINT, NO_REASON, in_words, strongest
from cawnb.table.columns.cells import cell_text
from cawnb.table.formats.table import find_column
from cawnb.table.new_data import NewData
from cawnb.table.sample import Columns

ROWS_EXPLAINED_AT_ONCE = 10_000


@dataclass(frozen=True)
class Choices:
    """A dictionary-encoded text column. `codes`, with shape (row,), indexes into `words`."""

    words: list[str]
    codes: np.ndarray


@dataclass(frozen=True)
class Wanted:
    """The requested output, in addition to the row number, the probability and the prediction."""

    ids: list[str] = field(default_factory=list)
    calibrated: bool = False
    prevalence: float | None = None
    explain: bool = False
    reasons: int = 0
    top: int | None = None


@dataclass
class Costs:
    """The expected total cost of the model's `decisions`, and of flagging `nobody`.

    The unit is the cost of one false alarm.
    """

    decisions: float = 0.0
    nobody: float = 0.0
    rows_without_amount: int = 0

    def add(self, rule: DecisionRule, score: Score) -> None:
        losses = rule.expected_losses(score.probability, score.amount)
        self.decisions += np.where(score.flagged, 1 - score.probability, losses).sum()
        self.nobody += losses.sum()
        self.rows_without_amount += int(np.isnan(score.amount).sum())


Output = dict[str, np.ndarray | Choices]


@dataclass(frozen=True)
class Scored:
    """A batch of scored rows.

    `numbers` are the row numbers. `cells` maps a column's position in the table to its raw cells.
    """

    numbers: np.ndarray
    columns: Columns
    cells: dict[int, pa.Array]
    score: Score

    def take(self, rows: np.ndarray) -> "Scored":
        return Scored(
            self.numbers[rows],
            tuple(column.take(rows) for column in self.columns),
            {j: cells.take(rows) for j, cells in self.cells.items()},
            Score(*(values[rows] for values in self.score)),
        )

    def joined(self, other: "Scored") -> "Scored":
        """Return these rows followed by those of `other`."""
        pairs = zip(self.columns, other.columns, strict=True)
        return Scored(
            np.append(self.numbers, other.numbers),
            tuple(replace(a, values=np.append(a.values, b.values)) for a, b in pairs),
            {j: pa.concat_arrays([cells, other.cells[j]]) for j, cells in self.cells.items()},
            Score(*map(np.append, self.score, other.score)),
        )


def _texts(cells: pa.Array) -> list[str]:
    return [cell if isinstance(cell, str) else cell_text(cell) for cell in cells.to_pylist()]


def _priority(scored: Scored, rule: DecisionRule) -> np.ndarray:
    """Return the ranking score: the expected loss if amounts are used, or else the log-odds."""
    if rule.uses_amounts:
        return rule.expected_losses(scored.score.probability, scored.score.amount)
    return scored.score.log_odds


def _top(batches: Iterable[Scored], count: int, rule: DecisionRule) -> Scored:
    """Return the rows with the highest risk, or expected loss. Ties go to the earlier row."""
    best = None
    for scored in batches:
        candidates = best.joined(scored) if best else scored
        best = candidates.take(np.argsort(-_priority(candidates, rule), stable=True)[:count])
    assert best is not None
    return best


class Predictor:
    """A saved model applied to one table of new data.

    As the rows are scored, `flag_counts` counts those that are flagged (True) and not flagged
    (False), and `costs` accumulates their expected costs.
    """

    def __init__(self, saved: SavedModel, new: NewData, wanted: Wanted):
        self._saved, self._new, self._wanted = saved, new, wanted
        self._names = saved.schema.names
        self._positions = new.attribute_positions
        header = new.table.names
        positions = (find_column(name, header, "--id") for name in wanted.ids)
        self.ids = {header[j]: j for j in positions}
        self.flag_counts: Counter[bool] = Counter()
        self.costs = Costs()

    def scored(self) -> Iterator[Scored]:
        """Yield each batch with its log-odds, and update the running counts and costs."""
        kept = {*self.ids.values(), *(self._positions.values() if self._wanted.reasons else ())}
        for numbers, columns, cells in self._new.batches():
            score = self._saved.final.score(columns)
            if self._saved.final.rule.uses_amounts:
                self.costs.add(self._saved.final.rule, score)
            flagged = int(score.flagged.sum())
            self.flag_counts.update({True: flagged, False: len(numbers) - flagged})
            yield Scored(numbers, columns, {j: cells[j] for j in kept}, score)

    def batches(self, scored_batches: Iterable[Scored]) -> Iterator[Output]:
        """Yield the output columns a batch at a time, given the batches from `scored`."""
        wanted = self._wanted
        if wanted.top:
            scored_batches = [_top(scored_batches, wanted.top, self._saved.final.rule)]
        for scored in scored_batches:
            count = len(scored.numbers)
            size = ROWS_EXPLAINED_AT_ONCE if wanted.explain or wanted.reasons else count
            for start in range(0, count, size):
                rows = np.arange(start, min(start + size, count))
                ranks: Output = {"rank": rows + 1} if wanted.top else {}
                yield self._output(scored if size >= count else scored.take(rows), ranks)

    def _output(self, scored: Scored, ranks: Output) -> Output:
        """Return one batch's output columns, in the order in which they are written."""
        final, wanted = self._saved.final, self._wanted
        log_odds, probability, _, is_positive = scored.score
        output: Output = {
            "row": scored.numbers,
            "probability": probability,
            "prediction": Choices(list(map(str, self._saved.labels)), is_positive.astype(int)),
        }
        if wanted.calibrated:
            assert final.calibration is not None
            calibrated = final.calibration.probability(log_odds, wanted.prevalence)
            output["calibrated_probability"] = calibrated
        output |= ranks
        reasons = self._reasons(scored, is_positive) if wanted.explain or wanted.reasons else {}
        trailing = reasons | final.extra_outputs(scored.score)
        for name, j in self.ids.items():
            unique_name = f"{name} (input)" if name in output or name in trailing else name
            output[unique_name] = Choices(_texts(scored.cells[j]), np.arange(len(log_odds)))
        return output | trailing

    def _reasons(self, scored: Scored, is_positive: np.ndarray) -> Output:
        """Return the columns that `--reasons` and `--explain` add."""
        final, names, wanted = self._saved.final, self._names, self._wanted
        baseline, contributions = final.explain(scored.columns)
        reasons = final.reasons(len(names))
        reason_contributions = np.array(
            [contributions[reason[0]] * len(reason) for reason in reasons]
        )
        signs = np.where(is_positive, 1, -1)
        towards_prediction = reason_contributions * signs
        # In a top-K list, a row's reasons are those that raise its risk, whatever its prediction.
        output = self._in_words(
            scored, reasons, reason_contributions, np.abs(signs) if wanted.top else signs
        )
        if wanted.explain:
            # The modulo maps NO_REASON (-1) to the empty title at the end.
            main = strongest(towards_prediction, 1)[0] % (len(reasons) + 1)
            titles = [JOINT.join(names[j] for j in reason) for reason in reasons]
            output["main_reason"] = Choices([*titles, ""], main)
            output["log_odds"] = scored.score.log_odds
            output["baseline"] = np.full(len(is_positive), baseline)
            output |= {
                f"share: {name}": contribution
                for name, contribution in zip(names, contributions, strict=True)
            }
        return output

    def _in_words(
        self,
        scored: Scored,
        reasons: list[tuple[int, ...]],
        contributions: np.ndarray,
        signs: np.ndarray,
    ) -> Output:
        """Return the `reason_N` columns, with texts such as `late payments = 4`.

        `contributions` has shape (reason, row), and `signs` gives the direction to explain for each
        row. If too few reasons contribute in that direction, the remaining columns are empty.
        """
        raw_cells = cache(lambda j: _texts(scored.cells[self._positions[j]]))
        is_absent = cache(lambda j: scored.columns[j].is_absent)

        def words(index: int, row: int) -> str:
            if index == NO_REASON:
                return ""

            def cell_of(j: int) -> tuple[str | None, float]:
                return None if is_absent(j)[row] else raw_cells(j)[row], scored.columns[j].values[
                    row
                ]

            return in_words(reasons[index], self._saved.schema.attributes, cell_of, signs[row])

        rows = np.arange(len(signs))
        signed_contributions = contributions * signs
        return {
            f"reason_{rank}": Choices(list(map(words, chosen, range(len(rows)))), rows)
            for rank, chosen in enumerate(strongest(signed_contributions, self._wanted.reasons), 1)
        }
