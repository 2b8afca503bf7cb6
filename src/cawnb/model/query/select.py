"""Build the whole SELECT, which returns a table's columns followed by the model's outputs.

The table's columns are always referred to as `t."…"`, and never appear in the same scope as the
query's internal columns. So the two cannot be confused, whatever the table's columns are called.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from cawnb.errors import InputError, listing, quoted
from cawnb.features.sql import DIALECTS, Dialect, name, number, string, total
from cawnb.model.final import SavedModel
from cawnb.model.query import reasons as reasons_sql
from cawnb.model.query.blocks import Entry, QueryBlock, blocks
from cawnb.model.query.inputs import number_in
from cawnb.table.spelling import name_key

# PostgreSQL truncates longer names.
LONGEST_NAME_BYTES = 63


def _label(label: object) -> str:
    """Return a class label as a SQL literal."""
    if isinstance(label, bool):
        # To SQLite, TRUE is a column of that name if there is one.
        return f"(1 = {int(label)})"
    return string(label) if isinstance(label, str) else str(label)


@dataclass(frozen=True)
class Query:
    """A SQL query that applies a saved model to `table`, with up to `reasons` reasons a row."""

    saved: SavedModel
    engine: str
    table: str
    reasons: int = 0

    @property
    def _sql(self) -> Dialect:
        return DIALECTS[self.engine]

    @cached_property
    def names(self) -> dict[str, str]:
        """The column name of each output, with a prefix if the training table used that name."""
        outputs = ["log_odds", "probability", "prediction"]
        if self.saved.final.calibration:
            outputs.append("calibrated_probability")
        outputs += [f"reason_{rank}" for rank in range(1, self.reasons + 1)]
        if self.saved.final.point:
            outputs.append("points")
        if self.saved.final.rule.uses_amounts:
            outputs.append("expected_loss")
        schema = self.saved.schema
        names = {}
        taken = set(map(name_key, [*schema.columns, *schema.inputs]))
        for output in outputs:
            names[output] = output
            while names[output] in taken:
                names[output] = f"cawnb_{names[output]}"
        return names

    def notes(self) -> Iterator[str]:
        """Yield notes for the user about renamed outputs, and about what the columns must hold."""
        schema = self.saved.schema
        for output, alias in self.names.items():
            if alias != output:
                yield f"The table has its own {quoted(output)}, so the model's is {quoted(alias)}."
        if written := dict.fromkeys(quoted(a.written) for a in schema.attributes if a.written):
            yield f"The columns must be named exactly as training's were: {listing(written)}."
        if percentages := [quoted(a.name) for a in schema.attributes if a.unit == "%"]:
            yield (
                f"Training had percentages in {listing(percentages)}. The table must hold them as "
                "fractions: 0.12 for 12%."
            )

    def text(self) -> str:
        """Return the query's SQL."""
        self._check_exportable()
        source = ".".join(map(name, self.table.split("."))) + " AS t"
        return (
            self._with_row_struct(source)
            if self.engine == "duckdb"
            else self._with_subqueries(source)
        )

    def _check_exportable(self) -> None:
        """Raise an InputError if the query could not reproduce the model's predictions exactly."""
        for attribute in self.saved.schema.used.values():
            if len(set(attribute.keys)) < len(attribute.keys):
                raise InputError(
                    f"the model's column {quoted(attribute.name)} has categories that differ only "
                    "in spaces or quotes. Merge or rename them, and fit it again."
                )
            if attribute.is_of_text:
                raise InputError(
                    f"it reads the words of {quoted(attribute.column)}, and {self.engine} cannot "
                    "split and fold text just as cawnb does. Use `cawnb predict`, or train "
                    "without `text`."
                )
        attributes = list(
            {attribute.column: attribute for attribute in self.saved.schema.used.values()}.values()
        )
        most = self._sql.most_columns
        if most and len(attributes) + len(self.names) > most:
            raise InputError(
                f"the model has {len(attributes):,} attributes, and {self.engine} allows "
                f"{most:,} columns with the outputs. Use duckdb, or `cawnb predict`."
            )
        written = [(attribute.written or attribute.column).encode() for attribute in attributes]
        engine_names = [
            w[:LONGEST_NAME_BYTES] if self.engine == "postgres" else w.lower() for w in written
        ]
        commonest, count = Counter(engine_names).most_common(1)[0]
        if count > 1:
            clashing = (
                quoted(a.column)
                for a, s in zip(attributes, engine_names, strict=True)
                if s == commonest
            )
            raise InputError(
                f"{self.engine} cannot tell the columns {listing(clashing)} apart. Rename one, and "
                "train again."
            )

    def _blocks(self, entries: Iterable[Entry]) -> list[QueryBlock]:
        return list(blocks(entries, self.saved.final.model.filler, self.saved.schema, self._sql))

    def _sigmoid(self, log_odds: str) -> str:
        return f"1 / (1 + exp(-{self._sql.clipped(log_odds, -700, 700)}))"

    def _amount(self, row: str) -> str | None:
        """Return SQL for the row's amount, or None if the decision rule uses no amounts."""
        index = self.saved.final.rule.amount_attribute
        if index is None:
            return None
        return number_in(self.saved.schema.attributes[index], row, self._sql)

    def _by_prediction(self, score: str, row: str, positive: str, negative: str) -> str:
        """Return SQL that gives `positive` for a flagged row and `negative` for any other."""
        risk = self._sigmoid(self.saved.final.curve.sql(score, self._sql))
        is_positive = f"{risk} >= {self._sql.exact(self.saved.final.rule.threshold)}"
        if amount := self._amount(row):
            is_positive = f"COALESCE(({risk}) * ({amount}) > 1 - {risk}, {is_positive})"
        return f"CASE WHEN {is_positive} THEN {positive} ELSE {negative} END"

    def _outputs(self, score: str, row: str, reason: Callable[[int], str]) -> str:
        """Return the SELECT list of the outputs, given names for the sum of terms and the row."""
        final = self.saved.final
        log_odds = final.curve.sql(score, self._sql)
        negative, positive = map(_label, self.saved.labels)
        values = [
            log_odds,
            self._sigmoid(log_odds),
            self._by_prediction(score, row, positive, negative),
        ]
        if calibration := final.calibration:
            slope, intercept = number(calibration.slope), number(calibration.intercept)
            values.append(self._sigmoid(f"{slope} * {log_odds} + {intercept}"))
        values += map(reason, range(self.reasons))
        if final.point:
            points = f"({score} - {number(float(final.model.intercept))}) / {number(final.point)}"
            values.append(f"CAST(round({points}) AS INTEGER)")
        if amount := self._amount(row):
            values.append(f"({self._sigmoid(log_odds)}) * ({amount})")
        pairs = zip(values, self.names.values(), strict=True)
        return ",\n  ".join(f"{value} AS {alias}" for value, alias in pairs)

    def _with_subqueries(self, source: str) -> str:
        """Return the query for SQLite or PostgreSQL, which scores each row in subqueries.

        SQLite has no LATERAL, but `json_each` has the same effect.
        """
        model, sql = self.saved.final.model, self._sql
        sums = (
            f"({block.chain(sql)}\n  SELECT {block.sums.get(0, '0')}\n  FROM computed)"
            for block in self._blocks((0, term) for term in model.terms)
        )
        log_odds = total([number(float(model.intercept)), *sums])
        if self.engine == "sqlite":
            sources = [source, f"json_each(json_array({log_odds})) AS score"]
        else:
            sources = [source, f"LATERAL (SELECT {log_odds} AS value OFFSET 0) AS score"]
        if self.reasons:
            sign = self._by_prediction("score.value", "t", "1", "-1")
            parts = self._blocks(reasons_sql.entries(self.saved))
            rows = reasons_sql.ranked_rows(self.saved, parts, sign, self.reasons, sql)
            if self.engine == "sqlite":
                as_json = f"(SELECT json_group_array(k) FROM ({rows}))"
                sources.append(f"json_each(json_array({as_json})) AS why")
            else:
                sources.append(f"LATERAL (SELECT ARRAY({rows}) AS value OFFSET 0) AS why")

        def reason(n: int) -> str:
            is_json = self.engine == "sqlite"
            index = f"json_extract(why.value, '$[{n}]')" if is_json else f"why.value[{n + 1}]"
            return reasons_sql.wording(self.saved, index, "t", sql)

        listed = ",\n  ".join(sources)
        return f"SELECT t.*,\n  {self._outputs('score.value', 't', reason)}\nFROM {listed};\n"

    def _with_row_struct(self, source: str) -> str:
        """Return the query for DuckDB, which passes the row through each step as one struct.

        Subqueries are avoided because DuckDB would turn them into joins.
        """
        model = self.saved.final.model
        entries = [(-1, term) for term in model.terms]
        if self.reasons:
            entries += reasons_sql.entries(self.saved)
        (block,) = self._blocks(entries)
        parts = dict(block.sums)
        log_odds = total([number(float(model.intercept)), parts.pop(-1, "0")])
        chain = block.chain(self._sql, source, "struct_pack(*COLUMNS(*))")
        scored = f"SELECT *, {log_odds} AS score FROM computed"
        if self.reasons:
            ranked = reasons_sql.ranked_list(
                self.saved, parts, self._by_prediction("score", "own", "1", "-1")
            )
            scored = f"SELECT own, score, {ranked} AS why FROM ({scored})"

        def reason(n: int) -> str:
            index = f'CASE WHEN why[{n + 1}]."order" < 0 THEN why[{n + 1}].k END'
            return reasons_sql.wording(self.saved, index, "own", self._sql)

        outputs = self._outputs("score", "own", reason)
        return f"{chain}\nSELECT own.*,\n  {outputs}\nFROM ({scored});\n"
