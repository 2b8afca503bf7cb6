from cawnb.errors import listing
from cawnb.report import dataset_figures
from cawnb.report.csv_tables import write_csv
from cawnb.report.curve_figures import draw_curves, draw_effects, draw_swaps
from cawnb.report.fonts import families_for, light_font
from cawnb.report.precision_recall import draw_precision_recall
from cawnb.report.style import words_shown
from cawnb.report.summary_figures import draw_critical_difference, draw_mean_metrics
from cawnb.report.tidy_tables import ranks_table
from cawnb.storage import atomic, file_name, write_text
from cawnb.study.ranks import rankings
from cawnb.study.results import DatasetResult
from cawnb.workflow.steps.records import read_record


def draw_datasets(scores: list[str], output: str) -> None:
    with atomic(output) as folder, light_font():
        remarks = []
        for scored in scores:
            result: DatasetResult = read_record(scored)
            figures = folder / "figures" / file_name(result.name)
            draw_precision_recall(result, figures / "figure-4.1")
            if any(variant.kind.has_lambda for variant in result.variants):
                dataset_figures.draw_metrics_by_lambda(result, figures / "metrics-by-lambda")
            if result.weights:
                dataset_figures.draw_weights(result, figures / "weights")
            draw_curves(result, figures)
            draw_effects(result, figures / "effects")
            draw_swaps(result, figures / "swaps")
            _, lacking = families_for(words_shown(result))
            if lacking:
                remarks.append(
                    f"{result.name}: no installed font has {listing(sorted(lacking))}, so figures "
                    "show boxes. Install one, such as Noto Sans CJK, and run into a new `output`.\n"
                )
        write_text(folder / "closing.txt", "".join(remarks))


def draw_summary(scores: list[str], output: str) -> None:
    results = list(map(read_record, scores))
    with atomic(output) as folder, light_font():
        draw_mean_metrics(results, folder / "figures" / "figure-4.2")
        ranked, variants = rankings(results), results[0].variants
        for metric, ranking in ranked.items():
            stem = folder / "figures" / f"critical-difference-{metric.replace('_', '-')}"
            draw_critical_difference(ranking, variants, metric, len(results), stem)
        if ranked:
            (folder / "tables").mkdir()
            write_csv(folder / "tables" / "ranks.csv", ranks_table(ranked, variants))
