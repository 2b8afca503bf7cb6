"""Stata, SPSS and SAS files, through ReadStat."""

from typing import Any

import pyarrow as pa
import pyreadstat

from cawnb.errors import InputError, listing, quoted
from cawnb.table.columns.cells import cell_text
from cawnb.table.formats.header import renamed
from cawnb.table.formats.parquet import plain_column
from cawnb.table.formats.payload import Payload
from cawnb.table.formats.table import RawTable
from cawnb.table.options import ReadingOptions
from cawnb.table.spelling import tidy

_READERS = {
    "Stata": pyreadstat.read_dta,
    "SPSS": pyreadstat.read_sav,
    "SAS": pyreadstat.read_sas7bdat,
    "SAS transport": pyreadstat.read_xport,
}


def _read(payload: Payload, options: ReadingOptions, **how: Any) -> Any:
    try:
        with payload.seekable(options.limits) as file:
            read = _READERS[payload.kind]
            return read(file, encoding=options.encoding, output_format="dict", **how)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise InputError(
            f"this {payload.kind} file cannot be read ({error}). Save it again, or set `encoding`."
        ) from None


def read_statistical(payload: Payload, options: ReadingOptions) -> RawTable:
    """A column is categories if each of its values has a label. Declared gaps are missing."""
    _, facts = _read(payload, options, metadataonly=True)
    options.limits.enforce_shape(facts.number_rows or 0, facts.number_columns)
    columns, facts = _read(payload, options)
    arrays, declared, warnings = [], {}, []
    for j, (name, cells) in enumerate(columns.items()):
        array, labels = pa.array(cells, from_pandas=True), facts.variable_value_labels.get(name, {})
        values = array.drop_null().unique().to_pylist() if labels else []
        labelled = [value for value in values if value in labels]
        if labelled and set(values) - set(labels) <= {""}:
            array, declared[j] = pa.array([labels.get(c) for c in array.to_pylist()]), "nominal"
        elif labelled and array.type != pa.string():
            shown = (f"{cell_text(value)} is {quoted(labels[value])}" for value in labelled)
            warnings.append(
                f"{quoted(name)} is read as numbers, as only some have labels: "
                f"{listing(shown, 4)}. List any that mean no answer in `missing`."
            )
        arrays.append(plain_column(array))
    if not arrays:
        raise InputError("it is empty. Export the table again.")
    return RawTable(
        renamed(list(map(tidy, columns)), options, "the variables"),
        lambda: iter([arrays]),
        lambda row: f"row {row + 1}",
        [f"Read as a {payload.kind} file."],
        declared=declared,
        warnings=warnings,
    )
