"""`cawnb export`: a saved model as one SQL query."""

from pathlib import Path

from cawnb.cli.predict import check_output, destination
from cawnb.model.file import read_model
from cawnb.model.query import query


def export(model: Path, sql: str, table: str, output: Path | None) -> None:
    text = query(read_model(model), sql, table)
    if output:
        check_output(output, [model])
    with destination(output) as file:
        file.write(text.encode())
