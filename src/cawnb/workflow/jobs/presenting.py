"""The jobs that draw the figures and write the page."""

import shlex
from pathlib import Path

from cawnb.errors import listing
from cawnb.report.figures.across import draw_benchmark
from cawnb.report.figures.dataset import draw_dataset
from cawnb.report.figures.style import families_for, figure_text, light_font
from cawnb.report.figures.tutorial import draw_tutorial
from cawnb.report.page.render import render_page
from cawnb.report.page.replication import Origin, Published
from cawnb.report.text.design import methods_paragraph
from cawnb.storage import file_name, write_text
from cawnb.table.dataset import Dataset
from cawnb.workflow.code_version import cawnb_commit
from cawnb.workflow.job import Job, read_record
from cawnb.workflow.jobs.publishing import version_name
from cawnb.workflow.jobs.scoring import load_benchmark


def dataset_figures(job: Job) -> None:
    result = read_record(job.input.scores)
    with light_font():
        draw_dataset(result, job.output.part / "figures" / file_name(result.name))
    if lacking := families_for(figure_text(result))[1]:
        write_text(
            job.output.part / "closing.txt",
            f"{result.name}: no installed font has {listing(sorted(lacking))}, so figures show "
            "boxes. Install one, such as Noto Sans CJK, and run into a new `output`.\n",
        )


def summary_figures(job: Job) -> None:
    benchmark, folder = load_benchmark(job), job.output.part / "figures"
    with light_font():
        draw_benchmark(benchmark, folder)


def tutorial_figures(job: Job) -> None:
    data, params = Dataset.load(job.input.dataset), job.params
    folder = job.output.part / "figures" / file_name(params.name) / "tutorial"
    with light_font():
        draw_tutorial(data, params.name, params.times, params.classes, params.seed, folder)


def _rerun_command(job: Job) -> str:
    """Return the command that repeats the run, in the project's folder."""
    if (job.project / "run").is_file():
        start = "./run --with peers snakemake" if job.params.needs_peers else "./run snakemake"
    elif (job.project / "Snakefile").is_file():
        start = "snakemake"
    else:
        start = "cawnb init . && snakemake"
    # A page is passed around, so it holds no path from outside the project.
    is_inside = job.run.output.is_relative_to(job.project)
    output = job.run.output.relative_to(job.project) if is_inside else Path("path/to")
    config = output / version_name(job, job.params.title) / "config.yaml"
    return f"{start} --cores 8 --configfile {shlex.quote(str(config))}"


def write_page(job: Job) -> None:
    benchmark, params = load_benchmark(job), job.params
    results = benchmark.results
    provenance = {
        "Version": f"cawnb {params.packages['cawnb']}, code {job.stamps.request.code}",
        "Commit": cawnb_commit() or "not run from a checkout",
        "Seed": results[0].design.seed,
        "Packages": ", ".join(map(" ".join, params.packages.items())),
    }
    provenance |= {f"SHA-256 of {title}": sha for title, sha in job.source_checksums().items()}
    origins = {name: Origin(*origin) for name, origin in params.origins.items()}
    run = Published(benchmark, job.part_files("figures"), origins, _rerun_command(job))
    page = render_page(params.title, results, provenance, run)
    write_text(job.output.part / "report.html", page)
    paragraphs = (f"{result.name}\n\n{methods_paragraph(result)}\n" for result in results)
    write_text(job.output.part / "methods.txt", "\n".join(paragraphs))
