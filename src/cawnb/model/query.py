"""One SELECT that scores each row of a table. Its numbers must be stored as such, without units."""

import re
import string as letters
from collections import defaultdict
from dataclasses import replace

from cawnb.features.feature import Feature
from cawnb.features.sql import DIALECTS, Dialect, name, number, real, string, total
from cawnb.model.additive import AdditiveModel
from cawnb.model.file import SavedModel
from cawnb.table.recipe import Attribute
from cawnb.table.sample import MISSING, UNSEEN
from cawnb.table.spelling import LOOKALIKES, parse_number, tidy

# New columns: each one's name, and its expression.
Step = dict[str, str]
_ASCII_LOWER = str.maketrans(letters.ascii_uppercase, letters.ascii_lowercase)
_TRUTH = ("0", "1", "true", "false")


def _spellings(attribute: Attribute) -> set[str]:
    """The ways in which a database may hold its categories and gaps."""
    texts = {*attribute.spellings, *attribute.keys, *attribute.missing, *_TRUTH, "NaN", "NaT"}
    whole = [key for key in attribute.keys if re.fullmatch(r"-?[0-9]{1,18}", key)]
    texts |= {form for key in whole for form in (f"{key}.0", str(int(key)))}
    return {form for text in texts for form in (text, text.lower(), text.upper(), text.title())}


def _code(column: str, attribute: Attribute, match_case: bool) -> str:
    """Python decides what each spelling means, so that the two agree."""
    match, text = attribute.matcher(match_case), f"trim(CAST({column} AS TEXT))"
    forms = {form.strip(" "): match(tidy(form)) for form in _spellings(attribute)}
    is_cased = match_case or any(key != key.casefold() for key in attribute.keys)
    if not (is_cased or LOOKALIKES.intersection(attribute.spellings)):
        # SQLite lowers only A to Z, and the others every letter.
        lowered = {
            f: code
            for form, code in forms.items()
            for f in (form.translate(_ASCII_LOWER), form.lower())
        }
        forms, text = lowered, f"lower({text})"
    by_code = defaultdict(list)
    for form, code in sorted(forms.items()):
        by_code[code].append(string(form))
    by_code.pop(UNSEEN, None)
    cases = "".join(
        f" WHEN {form} THEN {code}" for code in sorted(by_code) for form in by_code[code]
    )
    gap = match("") if attribute.kind == "flag" else MISSING
    return f"CASE WHEN {column} IS NULL THEN {gap} ELSE CASE {text}{cases} ELSE {UNSEEN} END END"


def _input(attribute: Attribute, match_case: bool, sql: Dialect) -> str:
    column = f"t.{name(attribute.name)}"
    if not attribute.is_numeric:
        return _code(column, attribute, match_case)
    value = (sql.days if attribute.kind == "date" else sql.number).format(column)
    for mark in attribute.missing:
        if (sentinel := parse_number(mark)) and sentinel.with_point is not None:
            value = f"NULLIF({value}, {number(sentinel.with_point)})"
    return value


def _sigmoid(log_odds: str, sql: Dialect) -> str:
    return f"1 / (1 + exp(-{sql.clipped(log_odds, -700, 700)}))"


def _label(label: object) -> str:
    return string(label) if isinstance(label, str) else str(label).upper()


def _formula(model: AdditiveModel, sql: Dialect) -> tuple[list[Step], str]:
    """The steps that turn the attributes `x{j}` into features `f{k}`, and the log-odds of those."""
    terms = [term for term in model.terms if term.values.any()]
    features = replace(model, terms=terms).features
    named: dict[Feature, str] = {feature: f"f{k}" for k, feature in enumerate(features)}
    steps = [{named[feature]: feature.sql(f"x{feature.attribute}", sql) for feature in features}]
    if model.filler:
        numbers = model.filler.numbers
        steps += model.filler.sql_steps(
            [f"x{n.attribute}" for n in numbers], [named[n] for n in numbers]
        )
        named |= {scaler: f"filled{a}" for a, scaler in enumerate(numbers)}
    summed = [number(float(model.intercept)), *(term.sql(named) for term in terms)]
    return steps, real(total(summed, "\n    + "))


def _scored(source: str, steps: list[Step], log_odds: str, sql: Dialect) -> str:
    """The table's own columns and `log_odds`. Each step may use the columns of those before."""
    first, *rest = (
        ",\n    ".join(f"{value} AS {key}" for key, value in step.items()) for step in steps if step
    )
    later = [
        f"s{k + 1} AS (SELECT *,\n    {added}\n  FROM s{k}{sql.barrier})"
        for k, added in enumerate(rest)
    ]
    last = f"s{len(later)}"
    if sql is DIALECTS["duckdb"]:
        # It would turn a correlated subquery into a join, so the row travels along as one value.
        opening = f"s0 AS (SELECT t AS cawnb_row,\n    {first}\n  FROM {source} AS t)"
        chain = ",\n  ".join([opening, *later])
        return f"WITH {chain}\n  SELECT cawnb_row.*, {log_odds} AS log_odds\n  FROM {last}"
    chain = ",\n  ".join([f"s0 AS (SELECT\n    {first}{sql.barrier})", *later])
    inner = f"WITH {chain}\n  SELECT {log_odds}\n  FROM {last}"
    return f"SELECT t.*, ({inner}) AS log_odds\n  FROM {source} AS t{sql.barrier}"


def query(saved: SavedModel, engine: str, table: str) -> str:
    """It gives the table's own columns, and then the model's."""
    sql, final, recipe = DIALECTS[engine], saved.final, saved.recipe
    source = ".".join(map(name, table.split(".")))
    inputs = {f"x{j}": _input(a, recipe.match_case, sql) for j, a in enumerate(recipe.attributes)}
    steps, log_odds = _formula(final.model, sql)
    scored = _scored(source, [inputs, *steps], log_odds, sql)
    probability = _sigmoid("log_odds", sql)
    negative, positive = map(_label, saved.labels)
    outputs = [
        f"{probability} AS probability",
        f"CASE WHEN {probability} >= {sql.exact(final.threshold)} "
        f"THEN {positive} ELSE {negative} END AS prediction",
    ]
    if calibration := final.calibration:
        calibrated = f"{number(calibration.slope)} * log_odds + {number(calibration.intercept)}"
        outputs.append(f"{_sigmoid(calibrated, sql)} AS calibrated_probability")
    listed = ",\n  ".join(outputs)
    return f"SELECT scored.*,\n  {listed}\nFROM (\n  {scored}\n) AS scored;\n"
