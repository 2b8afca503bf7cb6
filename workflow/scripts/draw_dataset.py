from pathlib import Path

from cawnb.errors import listing
from cawnb.report.curve_figures import draw_curves, draw_effects, draw_single_panels
from cawnb.report.dataset_figures import draw_metrics_by_lambda, draw_weights
from cawnb.report.fonts import families_for, light_font
from cawnb.report.precision_recall import draw_precision_recall
from cawnb.report.style import figure_text
from cawnb.storage import file_name, write_text
from cawnb.workflow.job import running
from cawnb.workflow.records import read_record

with running(snakemake) as job, light_font():
    result = read_record(snakemake.input.scores)
    figures = Path(job.output.part, "figures", file_name(result.name))
    draw_precision_recall(result, figures / "figure-4.1")
    if any(variant.kind.has_lambda for variant in result.variants):
        draw_metrics_by_lambda(result, figures / "metrics-by-lambda")
    if any(method.weights for method in result.methods.values()):
        draw_weights(result, figures / "weights")
    draw_curves(result, figures)
    draw_effects(result, figures / "effects")
    draw_single_panels(result, figures)
    if lacking := families_for(figure_text(result))[1]:
        write_text(
            Path(job.output.part, "closing.txt"),
            f"{result.name}: no installed font has {listing(sorted(lacking))}, so figures show "
            "boxes. Install one, such as Noto Sans CJK, and run into a new `output`.\n",
        )
