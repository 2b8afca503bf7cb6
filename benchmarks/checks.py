"""How often `cawnb check` fails one half of a field task, for a model of the other half."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

import cawnb
from benchmarks.contest import FIELD
from benchmarks.measuring import Row
from cawnb.cli.main import main

# The boosted model is slow to cross-validate, so it gets fewer halves.
METHODS = ["cawnb-smooth"] * 8 + ["cawnb-boosted"] * 2


def _findings(model: Path, rows: pd.DataFrame) -> set[str]:
    rows.to_parquet(file := model.with_name("later.parquet"))
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
        main(["check", str(model), str(file), "--json"])
    return {finding["kind"] for finding in json.loads(printed.getvalue())["findings"]}


def measure(folder: Path) -> Iterator[Row]:
    model, unchanged, shuffled = folder / "model.json", [], []
    for file in FIELD.files():
        for seed, method in enumerate(METHODS):
            rows = pd.read_parquet(file).sample(frac=1, random_state=seed, ignore_index=True)
            study = cawnb.run(rows[::2], "y", methods=[method], folds=5, repeats=1)
            assert study.best_model is not None
            cawnb.save_model(study.best_model, model)
            later = rows[1::2]
            unchanged.append(_findings(model, later))
            shuffled.append(_findings(model, later.assign(y=np.roll(later.y, 1))))
    causes = Counter(kind for found in unchanged for kind in found).most_common()
    why = ", ".join(f"{count} for {kind}" for kind, count in causes)
    yield Row("Unchanged", f"{sum(map(bool, unchanged))} of {len(unchanged)} fail: {why or 'none'}")
    yield Row("With the labels shuffled", f"{sum(map(bool, shuffled))} of {len(shuffled)} fail")
