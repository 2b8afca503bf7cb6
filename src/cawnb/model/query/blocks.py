"""Add up terms in blocks, each narrow enough for any engine's limit on columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cawnb.features.feature import Feature
from cawnb.features.filling import Imputer
from cawnb.features.sql import Dialect, real, total
from cawnb.model.additive import Term
from cawnb.model.query.inputs import Step, reading
from cawnb.table.schema import Schema

# Imputing 30 numeric attributes needs about 600 more columns, and reading an attribute takes two.
MOST_FEATURES = 600
# The index of the step that computes the features, after the two that read the attributes.
FEATURES_STEP = 2
# The index of a sum, and a term that belongs to it.
Entry = tuple[int, Term]


@dataclass(frozen=True)
class QueryBlock:
    """The SQL that computes some of a model's terms.

    Each step may use the columns of the step before it. `sums` maps a sum's index to an expression
    over the columns of the last step.
    """

    steps: list[Step]
    sums: dict[int, str]

    def chain(self, sql: Dialect, source: str = "", carried: str = "") -> str:
        """Return a WITH clause whose last table is called `computed`.

        Without a `source`, `t` refers to the row of an outer query. The `carried` expression is
        passed from the source through every step, as the SQL column `own`.
        """
        clauses = []
        kept = f"{carried} AS own, " if carried else ""
        for k, step in enumerate(self.steps):
            columns = ",\n    ".join(
                expression if key == "*" else f"{expression} AS {key}"
                for key, expression in step.items()
            )
            from_clause = f"\n  FROM {source}" if source else ""
            step_name = "computed" if k == len(self.steps) - 1 else f"s{k}"
            kept = "" if "*" in step else kept
            # Inlined into the imputer's steps, the features take DuckDB minutes to plan.
            is_materialized = sql.engine == "duckdb" and k == FEATURES_STEP < len(self.steps) - 1
            materialized = "MATERIALIZED " if is_materialized else ""
            clauses.append(
                f"{step_name} AS {materialized}(SELECT {kept}\n    "
                f"{columns}{from_clause}{sql.barrier})"
            )
            source = step_name
            kept = "own, " if carried else ""
        return "WITH " + ",\n  ".join(clauses)


def _block(
    entries: list[Entry], filler: Imputer | None, schema: Schema, sql: Dialect
) -> QueryBlock:
    """Build the block that reads the attributes, computes the features and sums these terms."""
    features = dict.fromkeys(feature for _, term in entries for feature in term.features)
    numbers = filler.numbers if filler and features.keys() & set(filler.numbers) else []
    named: dict[Feature, str] = {
        f: f"f{k}" for k, f in enumerate({**features, **dict.fromkeys(numbers)})
    }
    # A model without terms still needs a column to select.
    attributes = sorted({feature.attribute for feature in named}) or [0]
    computed = {column: f.sql(f"x{f.attribute}", sql) for f, column in named.items()}
    raw = [f"x{number.attribute}" for number in numbers]
    steps = [*reading(schema, attributes, sql), computed | {x: x for x in raw}]
    if filler and numbers:
        filling = filler.sql_steps(raw, [named[number] for number in numbers])
        steps += [{"*": "*"} | step for step in filling]
        named |= {number: f"filled{a}" for a, number in enumerate(numbers)}
    sums = defaultdict(list)
    for sum_index, term in entries:
        sums[sum_index].append(term.sql(named))
    added = {sum_index: real(total(parts, "\n    + ")) for sum_index, parts in sums.items()}
    return QueryBlock(list(filter(None, steps)), added)


def blocks(
    entries: Iterable[Entry], filler: Imputer | None, schema: Schema, sql: Dialect
) -> Iterator[QueryBlock]:
    """Yield at least one block of terms, and exactly one if the engine has no column limit."""
    pending: list[Entry] = []
    features: set[Feature] = set()
    for sum_index, term in entries:
        if not term.values.any():
            continue
        if sql.most_columns and len(features.union(term.features)) > MOST_FEATURES:
            yield _block(pending, filler, schema, sql)
            pending, features = [], set()
        pending.append((sum_index, term))
        features.update(term.features)
    yield _block(pending, filler, schema, sql)
