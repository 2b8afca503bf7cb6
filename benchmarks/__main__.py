"""Run the benchmarks, all or those named, and rewrite their tables in the docs."""

import re
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.measuring import ROOT

PAGES = dict.fromkeys(
    ("solver", "scaling", "workflow", "large", "reading", "predicting", "planning"),
    "performance.md",
)


PAGES["false_alarms"] = "statistics.md"


def main(names: list[str]) -> None:
    if set(names) - set(PAGES):
        sys.exit(f"Choose from: {', '.join(PAGES)}.")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or PAGES:
            lines = ["| Measure | Result | Target | |", "|---|---|---|---|"]
            for row in import_module(f"benchmarks.{name}").measure(Path(folder)):
                lines.append(row.markdown())
                print(lines[-1], flush=True)
            page = ROOT / "docs" / PAGES[name]
            marks = rf"(?<=<!-- measured: {name} -->\n).*?(?=<!-- end -->)"
            before, after = re.split(
                marks, page.read_text(encoding="utf-8"), maxsplit=1, flags=re.DOTALL
            )
            page.write_text(before + "\n".join(lines) + "\n" + after, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
