"""Read a DataFrame by the rules for files, for a model that was trained on a file."""

import warnings
from typing import Any

import pandas as pd
import pyarrow as pa
from pandas.api.types import is_list_like

from cawnb.data.columns.retype import Retyper, locate
from cawnb.data.formats.frame import as_pandas
from cawnb.data.formats.table import Table, require_distinct
from cawnb.data.options import ReadingOptions
from cawnb.data.recipe import Recipe
from cawnb.data.sample import Columns
from cawnb.errors import DataWarning, InputError
from cawnb.estimators.frames import category_text


def _cells(series: pd.Series) -> pa.ChunkedArray:
    if series.dtype.kind == "m":
        series = series / pd.Timedelta(days=1)
    if series.dtype.kind in "iuf":
        return pa.chunked_array([pa.array(series, from_pandas=True)])
    codes, distinct = pd.factorize(series)
    texts = pa.array(["", *map(category_text, distinct)], pa.string())
    return pa.chunked_array([texts.take(codes + 1)])


def read_frame(X: Any, recipe: Recipe) -> Columns:
    """Columns match by name, and extra ones are ignored."""
    if isinstance(X, pd.Series) or (isinstance(X, dict) and not any(map(is_list_like, X.values()))):
        X = [dict(X)]
    frame = pd.DataFrame(as_pandas(X))
    has_names = any(isinstance(name, str) for name in frame.columns)
    table = Table(list(map(str, frame.columns)), lambda: iter([]), "row {}".format, [], has_names)
    retyper = Retyper(recipe, recipe.separator, ReadingOptions())
    try:
        require_distinct(table.names, "its header")
        positions = locate(table, recipe, [attribute.name for attribute in recipe.attributes])
        columns = retyper.read([_cells(frame.iloc[:, j]) for j in positions], table.place)
    except InputError as error:
        raise InputError(f"X: {error}") from None
    for warning in retyper.warnings():
        warnings.warn(warning, DataWarning, stacklevel=4)
    return columns
