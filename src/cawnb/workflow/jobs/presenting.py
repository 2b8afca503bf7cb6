"""The jobs that draw the figures and write the page."""

from cawnb.errors import listing
from cawnb.report.figures.dataset import draw_dataset
from cawnb.report.figures.style import families_for, figure_text
from cawnb.report.figures.summary import draw_summary
from cawnb.report.figures.tutorial import draw_tutorial
from cawnb.report.page.render import render_page
from cawnb.report.page.replication import Origin
from cawnb.report.text.design import methods_paragraph
from cawnb.storage import file_name, write_text
from cawnb.table.dataset import Dataset
from cawnb.workflow.code_version import cawnb_commit
from cawnb.workflow.job import Job, read_record


def dataset_figures(job: Job) -> None:
    result = read_record(job.input.scores)
    draw_dataset(result, job.output.part / "figures" / file_name(result.name))
    if lacking := families_for(figure_text(result))[1]:
        write_text(
            job.output.part / "closing.txt",
            f"{result.name}: no installed font has {listing(sorted(lacking))}, so figures show "
            "boxes. Install one, such as Noto Sans CJK, and run into a new `output`.\n",
        )


def summary_figures(job: Job) -> None:
    draw_summary(list(map(read_record, job.files("scores"))), job.output.part / "figures")


def tutorial_figures(job: Job) -> None:
    data, params = Dataset.load(job.input.dataset), job.params
    folder = job.output.part / "figures" / file_name(params.name) / "tutorial"
    draw_tutorial(data, params.name, params.times, params.seed, folder)


def write_page(job: Job) -> None:
    results, params = list(map(read_record, job.files("scores"))), job.params
    provenance = {
        "Version": f"cawnb {params.packages['cawnb']}, code {job.stamps.request.code}",
        "Commit": cawnb_commit() or "not run from a checkout",
        "Seed": results[0].design.seed,
        "Packages": ", ".join(map(" ".join, params.packages.items())),
    }
    provenance |= {f"SHA-256 of {title}": sha for title, sha in job.source_checksums().items()}
    origins = {name: Origin(*origin) for name, origin in params.origins.items()}
    page = render_page(params.title, results, provenance, job.part_files("figures"), origins)
    write_text(job.output.part / "report.html", page)
    paragraphs = (f"{result.name}\n\n{methods_paragraph(result)}\n" for result in results)
    write_text(job.output.part / "methods.txt", "\n".join(paragraphs))
