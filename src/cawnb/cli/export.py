"""`cawnb export`: write a saved model as one SQL query."""

import sys
import warnings
from pathlib import Path

from cawnb.cli.predict import check_output, destination
from cawnb.errors import DataWarning
from cawnb.notebook.exporting import to_sql


def export(
    model: Path, sql: str, table: str, reasons: int, threshold: float | None, output: Path | None
) -> None:
    """Write the query for the engine `sql` to `output`, or print it."""
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", DataWarning)
        text = to_sql(model, sql, table, reasons, threshold)
    if output:
        check_output(output, [model])
    with destination(output) as file:
        file.write(text.encode())
    for note in notes:
        print(f"Note: {note.message}", file=sys.stderr)
