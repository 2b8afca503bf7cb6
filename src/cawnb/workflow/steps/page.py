from pathlib import Path
from typing import Any

from cawnb.report.methods_text import methods_paragraph
from cawnb.report.page.render import render_page
from cawnb.storage import atomic, write_text
from cawnb.workflow.steps.records import read_record
from cawnb.workflow.steps.seals import sealed_checksum


def write_page(
    scores: list[str],
    figures: str,
    sources: dict[str, str],
    name: str,
    provenance: dict[str, Any],
    output: str,
) -> None:
    results = list(map(read_record, scores))
    diagrams = sorted(Path(figures).glob("figures/critical-difference-*.png"), reverse=True)
    checksums = {
        f"SHA-256 of {dataset}": sealed_checksum(path) for dataset, path in sources.items()
    }
    page = render_page(name, results, diagrams, provenance | checksums)
    with atomic(output) as folder:
        write_text(folder / "report.html", page)
        paragraphs = (f"{result.name}\n\n{methods_paragraph(result)}\n" for result in results)
        write_text(folder / "methods.txt", "\n".join(paragraphs))
