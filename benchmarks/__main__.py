"""Run the benchmarks, all or those named, and rewrite their tables in the docs."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import ROOT

_NAMES = {
    "measurements.md": "answer growth overhead scaling solver reading predicting one_row "
    "false_alarms coverage",
    "goals.md": "promises",
    "monitoring.md": "checks",
    "incumbent.md": "incumbent",
    "study-design.md": "guards",
    "benchmarks.md": "suite recommended cards texts horizon",
}
PAGES = {name: page for page, names in _NAMES.items() for name in names.split()}


def _lines(name: str, folder: Path) -> Iterator[str]:
    """A benchmark gives either rows, or its own Markdown."""
    benchmark = import_module(f"benchmarks.{name}")
    if hasattr(benchmark, "lines"):
        yield from benchmark.lines()
    else:
        yield from ("| Measure | Result |", "|---|---|")
        yield from (row.markdown() for row in benchmark.measure(folder))


def main(names: list[str]) -> None:
    if set(names) - set(PAGES):
        sys.exit(f"Choose from: {', '.join(PAGES)}.")
    if len(names) != 1:
        # A process each, since a child inherits the peak memory of whatever ran before.
        for name in names or PAGES:
            subprocess.run([sys.executable, "-m", "benchmarks", name], cwd=ROOT, check=True)
        return
    name, lines = names[0], []
    with tempfile.TemporaryDirectory() as folder:
        for line in _lines(name, Path(folder)):
            lines.append(line)
            print(line, flush=True)
    page = ROOT / "docs" / PAGES[name]
    marks = rf"(?<=<!-- measured: {name} -->\n).*?(?=<!-- end -->)"
    before, after = re.split(marks, page.read_text(encoding="utf-8"), maxsplit=1, flags=re.DOTALL)
    page.write_text(before + "\n".join(lines) + "\n" + after, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
