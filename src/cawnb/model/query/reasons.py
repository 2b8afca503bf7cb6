"""Build the SQL that chooses and words each row's strongest reasons, as `cawnb predict` does."""

from collections.abc import Iterator

from cawnb.features.sql import Dialect, choice, number, string, total
from cawnb.model.final import SavedModel
from cawnb.model.parts import terms_by_attribute
from cawnb.model.query.blocks import Entry, QueryBlock
from cawnb.model.query.categories import without_end_zeros
from cawnb.model.query.inputs import calendar_word, column_of, is_absent
from cawnb.model.reasons import CONTRIBUTION_PRECISION, HAS, IS, IS_MISSING, JOINT
from cawnb.table.schema import BLANK, CALENDAR, Attribute, Schema


def entries(saved: SavedModel) -> Iterator[Entry]:
    """Yield the terms that add up to each reason's part of the log-odds, with its index."""
    final = saved.final
    terms_of = terms_by_attribute(final.model, final.level_shares)
    for index, reason in enumerate(final.reasons(len(saved.schema.attributes))):
        yield from ((index, term) for j in reason for term in terms_of.get(j, ()))


def _centres(saved: SavedModel) -> list[str]:
    """Return each reason's mean part of the log-odds in training, as a SQL number."""
    reasons = saved.final.reasons(len(saved.schema.attributes))
    return [number(sum(saved.final.centres[j] for j in reason)) for reason in reasons]


def _rounded(contribution: str) -> str:
    return f"round({contribution} / {number(CONTRIBUTION_PRECISION)})"


def ranked_list(saved: SavedModel, parts: dict[int, str], sign: str) -> str:
    """Return DuckDB's expression for a list of the reasons, with the strongest first.

    Each item has the reason's index `k` and a sort key `order`, which is negative if the reason
    contributes in the direction of `sign`.
    """
    centres = _centres(saved)
    entries = []
    for k, part in (parts or {0: number(0)}).items():
        contribution = _rounded(f"{sign} * ({part} - {centres[k]})")
        entries.append(f"{{'order': -{contribution}, 'k': {k}}}")
    return "list_sort([" + ",\n    ".join(entries) + "])"


def ranked_rows(
    saved: SavedModel, blocks: list[QueryBlock], sign: str, count: int, sql: Dialect
) -> str:
    """Return a SELECT of the indices `k` of the strongest reasons, for SQLite and PostgreSQL.

    The reasons are rows, because there may be more of them than the engine allows columns.
    """
    parts = []
    for block in blocks:
        sums = block.sums or {0: number(0)}
        indices = ", ".join(f"({k})" for k in sums)
        part = choice("column1", sums.items(), "NULL")
        rows = f"SELECT column1 AS k, {part} AS part FROM computed, (VALUES {indices}) AS places"
        parts.append(f"SELECT k, part FROM ({block.chain(sql)}\n  {rows}) AS block")
    centre = choice("k", enumerate(_centres(saved)), "NULL")
    contributions = f"SELECT k, {_rounded(f'{sign} * (sum(part) - {centre})')} AS push"
    contributions += f"\n  FROM ({' UNION ALL '.join(parts)}) AS parts GROUP BY k"
    return (
        f"SELECT k FROM ({contributions}) AS pushes "
        f"WHERE push > 0 ORDER BY push DESC, k LIMIT {count}"
    )


def _in_words(attribute: Attribute, row: str, schema: Schema, sql: Dialect) -> str:
    """Return SQL that describes one attribute's value, such as `late payments = 4`."""
    column = column_of(attribute, row)
    text = f"trim(CAST({column} AS TEXT))"
    if attribute.kind == "numeric":
        text = f"CASE WHEN {text} LIKE '%e%' THEN {text} ELSE {without_end_zeros(text)} END"
    shown = f"{string(attribute.column + IS)} || COALESCE(NULLIF({text}, ''), {string(BLANK)})"
    if attribute.kind in CALENDAR:
        shown = f"{string(attribute.column + HAS)} || {calendar_word(column, attribute, sql)}"
    absent = is_absent(column, attribute, schema, sql)
    missing = string(attribute.column + IS_MISSING)
    return f"CASE WHEN {absent} THEN {missing} ELSE {shown} END"


def wording(saved: SavedModel, index: str, row: str, sql: Dialect) -> str:
    """Return SQL that describes the reason at `index` with the values of `row`, or gives NULL."""
    schema = saved.schema
    descriptions = {
        j: _in_words(attribute, row, schema, sql) for j, attribute in schema.used.items()
    }
    joined = (
        (k, total((descriptions[j] for j in reason), f" || {string(JOINT)} || "))
        for k, reason in enumerate(saved.final.reasons(len(schema.attributes)))
        if reason[0] in descriptions
    )
    return choice(index, joined, "NULL")
