"""Each step, and the code and libraries on which its output depends."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).resolve().parents[1]


class Step(NamedTuple):
    """A step that `defers` passes a user's mistake on to `check_datasets` instead of failing."""

    module: str
    suffix: str
    sources: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    defers: bool = False


_READING = ("numpy", "pyarrow", "python-calamine")
_FITTING = ("numpy", "scipy", "scikit-learn", "imbalanced-learn")
_DRAWING = ("numpy", "matplotlib")

STEPS = {
    "fetch_source": Step("fetch", ".source", defers=True),
    "label_dataset": Step("label", ".dataset", ("data",), _READING, defers=True),
    "label_test": Step("label", ".dataset", ("data",), _READING, defers=True),
    "split_folds": Step("split", ".npy", ("prepare",), ("numpy",), defers=True),
    "pick_tutorial_columns": Step("tutorial", ".dataset", defers=True),
    "check_datasets": Step("check", ".txt"),
    "prepare_folds": Step("prepare", ".jsonl", ("prepare",), ("numpy",)),
    "train_folds": Step("train", ".fits", ("models", "saved/encoding.py"), _FITTING),
    "predict_test": Step("train", ".fits", ("prepare", "models"), _FITTING),
    "score_dataset": Step("score", "", ("evaluate", "report/csv_tables.py"), ("numpy", "scipy")),
    "write_tables": Step("tables", "", ("report",), ("pyarrow",)),
    "write_models": Step("models", "", ("saved",)),
    "draw_datasets": Step("draw", "", ("report",), _DRAWING),
    "draw_summary": Step("draw", "", ("report",), _DRAWING),
    "write_page": Step("page", "", ("report",), ("jinja2",)),
    "draw_tutorial": Step("tutorial", "", ("prepare", "models", "report"), _DRAWING),
    "publish_version": Step("publish", ".json", (".",)),
}


@cache
def source_hash(part: str) -> str:
    """The hash of a file or a folder of the package."""
    place = PACKAGE / part
    files = [place] if place.is_file() else sorted(place.rglob("*"))
    files = [
        f
        for f in files
        if f.suffix in (".py", ".html", ".css") and "bundle" not in f.parts[len(PACKAGE.parts) :]
    ]
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


def code_hash(step: str) -> str:
    parts = (*STEPS[step].sources, f"steps/{STEPS[step].module}.py")
    return hashlib.sha256("".join(map(source_hash, parts)).encode()).hexdigest()[:12]
