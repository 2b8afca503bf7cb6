"""`cawnb.to_sql`: a model as one SQL query."""

import warnings
from numbers import Integral
from typing import Any

from cawnb.errors import DataWarning, InputError, quoted, suggestion
from cawnb.features.sql import DIALECTS
from cawnb.model.query.select import Query
from cawnb.notebook.sources import model_source


def to_sql(
    model: Any, dialect: str, table: str, reasons: int = 0, threshold: float | None = None
) -> str:
    """Return one SELECT that scores a table inside a database, as `cawnb export` does.

    Parameters
    ----------
    model : estimator, str or Path
        One of cawnb's classifiers, fitted, or a model file.
    dialect : {"sqlite", "duckdb", "postgres"}
        The database.
    table : str
        The table's name, or SCHEMA.NAME.
    reasons : int, default=0
        How many of the strongest reasons to add.
    threshold : float, default=None
        The probability from which to flag a row, in place of the model's own rule.

    Returns
    -------
    str
        The query. A `DataWarning` says if it had to rename one of its columns, or if the table
        must hold percentages as fractions.

    References
    ----------
    docs/deploying.md says which columns it takes and gives.

    Examples
    --------
    >>> import pandas as pd
    >>> import cawnb
    >>> X = pd.DataFrame({"plan": ["basic", "basic", "pro"]})
    >>> model = cawnb.CAWNBClassifier().fit(X, ["no", "no", "yes"])
    >>> cawnb.to_sql(model, "sqlite", "customers").startswith("SELECT")
    True
    """
    if dialect not in DIALECTS:
        raise InputError(f"There is no dialect {quoted(dialect)}. {suggestion(dialect, DIALECTS)}")
    if not isinstance(reasons, Integral) or reasons < 0:
        raise InputError(f"reasons must be a whole number from 0, not {reasons!r}.")
    saved, name = model_source(model, "The model")
    if threshold is not None:
        saved = saved.at_threshold(threshold)
    query = Query(saved, dialect, table, reasons)
    try:
        text = query.text()
    except InputError as error:
        raise InputError(f"{name} cannot be exported: {error}") from None
    for note in query.notes():
        warnings.warn(note, DataWarning, stacklevel=2)
    return text
