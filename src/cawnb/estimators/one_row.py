"""The fast path of `predict_one`, which reads a dict and usually needs no DataFrame."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd

from cawnb.errors import InputError, listing, quoted, suggestion
from cawnb.estimators.arguments import columns_by_name, columns_in_order
from cawnb.model.final import FinalModel
from cawnb.model.one_row import StackedTerms
from cawnb.model.parts import terms_by_attribute
from cawnb.model.reasons import NO_REASON, in_words, strongest
from cawnb.notes import Note
from cawnb.table.columns.cells import cell_text
from cawnb.table.columns.readers import READERS, is_missing_cell
from cawnb.table.formats.table import position_of
from cawnb.table.sample import MISSING, UNSEEN
from cawnb.table.schema import Attribute, Schema


def _as_printed(cell: Any) -> Any:
    """Return a 4-byte float as the number that it prints as, and any other cell as it is."""
    return float(str(cell)) if isinstance(cell, np.float32) else cell


def _usual_range(attribute: Attribute) -> tuple[float, float]:
    """Return the known category codes, or training's range widened by its width on each side."""
    if attribute.kind in ("nominal", "flag"):
        return UNSEEN + 1, inf
    if attribute.kind != "numeric" or not attribute.span:
        return -inf, inf
    low, high = attribute.span
    return 2 * low - high, 2 * high - low


class RowPredictor:
    """A fitted model, prepared to predict one row at a time.

    `labels` holds the negative label, then the positive one.
    """

    def __init__(self, final: FinalModel, schema: Schema, labels: list[Any]):
        self._final = final
        self._schema = schema
        self._labels = labels
        self._source_columns = schema.sources
        self._positions = range(len(schema.attributes))
        self._required_columns = {j: attribute.column for j, attribute in schema.used.items()}
        self._fast_readers = [
            READERS[each.kind].cell_reader(each, schema.match_case) for each in schema.attributes
        ]
        self._terms = StackedTerms([(0, term) for term in final.model.terms], final.model.filler, 1)
        self._usual = [(j, each.column, *_usual_range(each)) for j, each in schema.used.items()]

    @cached_property
    def _terms_by_attribute(self) -> StackedTerms:
        """The model's terms, stacked to give one sum for each attribute."""
        attribute_terms = terms_by_attribute(self._final.model, self._final.level_shares)
        entries = [(j, term) for j, terms in attribute_terms.items() for term in terms]
        return StackedTerms(entries, self._final.model.filler, len(self._source_columns))

    def _cells(self, row: Mapping[Any, Any]) -> list[Any]:
        """Return each attribute's cell, or None if the model does not use the attribute.

        Keys are matched exactly if possible, and otherwise by their normalised names.
        """
        required = self._required_columns
        if all(name in row for name in required.values()):
            return [row[required[j]] if j in required else None for j in self._positions]
        keys, taken = list(map(str, row.keys())), {*self._schema.columns, *self._schema.inputs}
        positions = {name: position_of(name, keys, taken) for name in required.values()}
        found = {name: j for name, j in positions.items() if j is not None}
        if absent := [name for name in positions if name not in found]:
            unused = [
                key for j, key in enumerate(keys) if j not in found.values() and key not in taken
            ]
            hint = suggestion(absent[0], unused, "Give None for a missing value.")
            raise InputError(f"The row lacks {listing(map(quoted, absent))}. {hint}")
        cells = [cell for _, cell in row.items()]
        return [cells[found[required[j]]] if j in required else None for j in self._positions]

    def _values(self, cells: list[Any]) -> tuple[list[float], list[Note]]:
        """Return each attribute's number or category code, and notes to warn of.

        Cells that the fast readers decline go through the full reader, as a frame of one row.
        """
        values: list[Any] = [
            read(cell) for read, cell in zip(self._fast_readers, cells, strict=True)
        ]
        unread = [j for j, value in enumerate(values) if value is None]
        if not unread:
            return values, []
        schema = replace(self._schema, attributes=[self._schema.attributes[j] for j in unread])
        frame = pd.DataFrame({self._source_columns[j]: [cells[j]] for j in unread}, dtype=object)
        read = columns_in_order if schema.target is None else columns_by_name
        columns, notes = read(frame, schema)
        for j, column in zip(unread, columns, strict=True):
            values[j] = column.values[0].item()
        return values, notes

    def _reasons(
        self, cells: list[Any], values: list[float], sign: int, count: int
    ) -> dict[str, Any]:
        """Return the `count` strongest reasons in words. `sign` is 1 for a flagged row, else -1."""
        contributions = self._terms_by_attribute.of(values) - self._final.centres
        reasons = self._final.reasons(len(contributions))
        attributes = self._schema.attributes
        push = sign * np.array([[contributions[list(reason)].sum()] for reason in reasons])

        def cell_of(j: int) -> tuple[str | None, float]:
            is_numeric = attributes[j].is_numeric
            if np.isnan(values[j]) or (values[j] == MISSING and not is_numeric):
                return None, values[j]
            cell = cells[j].item() if isinstance(cells[j], np.number) else cells[j]
            return "" if is_missing_cell(cell) else cell_text(cell), values[j]

        def words(k: int) -> str | None:
            return None if k == NO_REASON else in_words(reasons[k], attributes, cell_of, sign)

        ranked = strongest(push, count)[:, 0]
        return {f"reason_{rank}": words(k) for rank, k in enumerate(ranked, 1)}

    def __call__(self, row: Mapping[Any, Any], reasons: int) -> tuple[dict[str, Any], list[Note]]:
        """Return the result of `predict_one`, and notes to warn of."""
        final = self._final
        cells = list(map(_as_printed, self._cells(row)))
        values, notes = self._values(cells)
        log_odds = final.curve(final.model.intercept + self._terms.of(values))
        amount_position = final.rule.amount_attribute
        amount = np.array([nan if amount_position is None else values[amount_position]])
        score = final.decide(log_odds, amount)
        is_positive = bool(score.flagged[0])
        result = {
            "probability": float(score.probability[0]),
            "prediction": self._labels[is_positive],
        }
        if final.calibration:
            result["calibrated_probability"] = float(final.calibration.probability(log_odds)[0])
        if reasons:
            result |= self._reasons(cells, values, 1 if is_positive else -1, reasons)
        for name, value in final.extra_outputs(score).items():
            result[name] = None if np.isnan(value[0]) else value[0].item()
        if unusual := [
            name for j, name, low, high in self._usual if values[j] < low or values[j] > high
        ]:
            result["unusual"] = list(dict.fromkeys(unusual))
        return result, notes
