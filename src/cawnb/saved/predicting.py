"""Apply a saved model to a table, a batch of rows at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from cawnb.data.columns.cells import number_text
from cawnb.data.columns.retype import Retyper, column_names, locate
from cawnb.data.formats.table import Table, find_column
from cawnb.data.options import ReadingOptions
from cawnb.data.sample import Columns
from cawnb.errors import InputError
from cawnb.saved.model_file import SavedModel
from cawnb.solvers.losses import sigmoid

ROWS_EXPLAINED_AT_ONCE = 10_000


@dataclass(frozen=True)
class Choices:
    """A column of text, as each row's position among a few words."""

    words: list[str]
    codes: np.ndarray


@dataclass(frozen=True)
class Wanted:
    """The columns asked for, beyond the row, the probability and the prediction."""

    ids: list[str] = field(default_factory=list)
    calibrated: bool = False
    prevalence: float | None = None
    explain: bool = False


Output = dict[str, np.ndarray | Choices]


class Predictor:
    def __init__(self, saved: SavedModel, table: Table, options: ReadingOptions, wanted: Wanted):
        self._saved, self._table, self._wanted = saved, table, wanted
        self._names = [attribute.name for attribute in saved.recipe.attributes]
        self._positions = locate(table, saved.recipe, self._names)
        present = table.names if table.has_names else column_names(table, saved.recipe)
        self._ids = {
            present[j]: j for j in (find_column(name, present, "--id") for name in wanted.ids)
        }
        self.retyper = Retyper(saved.recipe, table.separator, options)
        self.called: Counter[bool] = Counter()

    def batches(self) -> Iterator[Output]:
        for batch in filter(lambda batch: len(batch[0]), self._table.batches()):
            first = self.called.total()
            columns = self.retyper.read(
                [pa.chunked_array([batch[j]]) for j in self._positions],
                lambda row, first=first: self._table.place(first + row),  # type: ignore[misc]
            )
            size = ROWS_EXPLAINED_AT_ONCE if self._wanted.explain else len(batch[0])
            for start in range(0, len(batch[0]), size):
                rows = slice(start, start + size)
                ids = {name: batch[j][rows] for name, j in self._ids.items()}
                yield self._output(tuple(column.take(rows) for column in columns), ids)
        if not self.called.total():
            raise InputError("there are no data rows. Export the table again.")

    def _output(self, columns: Columns, ids: dict[str, pa.Array]) -> Output:
        final, wanted, first = self._saved.final, self._wanted, self.called.total()
        log_odds = final.log_odds(columns)
        is_positive = final.is_positive(log_odds)
        self.called.update({True: int(is_positive.sum()), False: int((~is_positive).sum())})
        output: Output = {
            "row": first + np.arange(len(log_odds)),
            "probability": sigmoid(log_odds),
            "prediction": Choices(list(map(str, self._saved.labels)), is_positive.astype(int)),
        }
        if wanted.calibrated:
            assert final.calibration is not None
            calibrated = final.calibration.probability(log_odds, wanted.prevalence)
            output["calibrated_probability"] = calibrated
        reasons = self._reasons(columns, log_odds, is_positive) if wanted.explain else {}
        for name, cells in ids.items():
            texts = [c if isinstance(c, str) else number_text(c) for c in cells.to_pylist()]
            free = f"{name} (input)" if name in output or name in reasons else name
            output[free] = Choices(texts, np.arange(len(texts)))
        return output | reasons

    def _reasons(self, columns: Columns, log_odds: np.ndarray, is_positive: np.ndarray) -> Output:
        final, names = self._saved.final, self._names
        shares = final.shares(columns)
        reasons = final.reasons(len(names))
        towards = np.array([shares[r[0]] * len(r) for r in reasons]) * np.where(is_positive, 1, -1)
        strongest = np.where(towards.max(axis=0) > 1e-9, towards.argmax(axis=0), len(reasons))
        titles = [" & ".join(names[j] for j in reason) for reason in reasons]
        whole: Output = {
            "main_reason": Choices([*titles, ""], strongest),
            "log_odds": log_odds,
            "baseline": np.full(len(log_odds), final.baseline),
        }
        return whole | {f"share: {name}": share for name, share in zip(names, shares, strict=True)}
