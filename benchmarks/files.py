"""The synthetic CSV files that several benchmarks share."""

from pathlib import Path

from benchmarks.measuring import python


def synthetic_csv(folder: Path, rows: int) -> Path:
    path = folder / f"rows-{rows}.csv"
    if not path.exists():
        python(f"from benchmarks.synthetic import write; write({str(path)!r}, {rows})")
    return path
