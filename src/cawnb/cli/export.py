"""`cawnb export`: a saved model as one SQL query."""

import sys
from pathlib import Path

from cawnb.cli.predict import check_output, destination
from cawnb.errors import InputError
from cawnb.model.file import read_model
from cawnb.model.query.select import Query


def export(model: Path, sql: str, table: str, reasons: int, output: Path | None) -> None:
    query = Query(read_model(model), sql, table, reasons)
    try:
        text = query.text()
    except InputError as error:
        raise InputError(f"{model} cannot be exported: {error}") from None
    if output:
        check_output(output, [model])
    with destination(output) as file:
        file.write(text.encode())
    for note in query.notes():
        print(f"Note: {note}", file=sys.stderr)
