from pathlib import Path

from cawnb.report.fonts import light_font
from cawnb.report.summary_figures import draw_critical_difference, draw_mean_metrics
from cawnb.study.ranks import rankings
from cawnb.workflow.job import running
from cawnb.workflow.records import read_record

with running(snakemake) as job, light_font():
    results = list(map(read_record, snakemake.input.scores))
    figures = Path(job.output.part, "figures")
    draw_mean_metrics(results, figures / "figure-4.2")
    for metric, ranking in rankings(results).items():
        stem = figures / f"critical-difference-{metric.replace('_', '-')}"
        draw_critical_difference(ranking, results[0].variants, metric, len(results), stem)
