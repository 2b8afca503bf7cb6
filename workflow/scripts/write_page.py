from pathlib import Path

from cawnb.report.methods_text import methods_paragraph
from cawnb.report.page.render import render_page
from cawnb.report.page.replication import Origin
from cawnb.storage import write_text
from cawnb.workflow.code_version import cawnb_commit
from cawnb.workflow.job import running
from cawnb.workflow.labelling import source_checksums
from cawnb.workflow.records import read_record

params = snakemake.params
with running(snakemake) as job:
    folder = job.output.part
    results = list(map(read_record, snakemake.input.scores))
    figures = {
        file.relative_to(part).as_posix(): file
        for part in map(Path, snakemake.input.figures)
        for file in part.rglob("*.png")
    }
    packages = ", ".join(f"{package} {version}" for package, version in params.packages.items())
    provenance = {"Version": f"cawnb {params.packages['cawnb']}, code {params.settings['code']}"}
    provenance |= {"Commit": cawnb_commit() or "not run from a checkout"}
    provenance |= {"Seed": params.seed, "Packages": packages}
    for title, checksum in source_checksums(snakemake.input.checksums).items():
        provenance[f"SHA-256 of {title}"] = checksum
    origins = {name: Origin(*origin) for name, origin in params.settings["origins"].items()}
    page = render_page(params.settings["name"], results, provenance, figures, origins)
    write_text(folder / "report.html", page)
    paragraphs = (f"{result.name}\n\n{methods_paragraph(result)}\n" for result in results)
    write_text(folder / "methods.txt", "\n".join(paragraphs))
