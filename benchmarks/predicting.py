"""`cawnb predict`, against pandas reading and writing the same file."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import synthetic_csv
from benchmarks.measuring import Cost, Row, compared, cost_of, python

MODELS = ("CAWNBClassifier", "BoostedCAWNBClassifier")


def measure(folder: Path) -> Iterator[Row]:
    output, model = folder / "predicted.csv", folder / "model.json"
    short, long = (synthetic_csv(folder, rows) for rows in (1_000_000, 3_000_000))
    copying = f"pandas.read_csv({str(short)!r}).to_csv({str(output)!r}, index=False)"
    yardstick = python(f"import pandas; {copying}")

    def predict(file: Path, *flags: str) -> Cost:
        command = ["predict", str(model), str(file), "--output", str(output), *flags]
        return cost_of([sys.executable, "-m", "cawnb", *command])

    for name in MODELS:
        python(
            "import cawnb; from benchmarks.synthetic import table\n"
            "X = table(20_000); y = X.pop('y')\n"
            f"cawnb.save_model(cawnb.{name}(calibrate=True).fit(X, y), {str(model)!r})"
        )
        plain, explained = predict(short), predict(short, "--explain", "--calibrated")
        yield compared(f"`{name}`", plain.seconds, yardstick.seconds, "s")
        yield compared("With `--explain`", explained.seconds, yardstick.seconds, "s")
        longer = predict(long)
        result = f"{plain.mebibytes:,.0f} MiB, and {longer.mebibytes:,.0f} for three times the rows"
        yield Row("Peak memory", result)
