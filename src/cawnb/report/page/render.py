"""Fill the page's templates. Jinja escapes every value, so users' text stays text."""

import math
import re
import shlex
from importlib import metadata
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from cawnb import analyses
from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.claims import is_papers
from cawnb.analyses.drivers import Drivers
from cawnb.analyses.gaps import variants_of
from cawnb.errors import percent
from cawnb.evaluate.evaluation import Summary
from cawnb.evaluate.metrics import METRICS
from cawnb.learners.methods import Variant
from cawnb.model.card import Card
from cawnb.model.decision import equivalent_threshold
from cawnb.report.figures.benchmark import benchmark_panels, rank_panel
from cawnb.report.figures.curves import (
    curve_panels,
    gains_panel,
    incidence_panel,
    shortlist_colours,
    swaps_panel,
)
from cawnb.report.figures.effects import effect_panels
from cawnb.report.figures.panel import ORANGE, keys_of, method_colours
from cawnb.report.figures.precision_recall import precision_recall_panels
from cawnb.report.figures.summary import mean_panels
from cawnb.report.page import controls
from cawnb.report.page.overview import score_tile, study_tiles
from cawnb.report.page.replication import Published
from cawnb.report.page.svg import Frame, marker_path
from cawnb.report.tables.journal import ScoresTable
from cawnb.report.tables.paper import PAPER_METRICS
from cawnb.report.text import benchmark, card, formatting
from cawnb.report.text.answer import answer_text
from cawnb.report.text.design import methods_paragraph
from cawnb.report.text.messages import note_text
from cawnb.storage import file_name
from cawnb.study.saving import best_model_path
from cawnb.table.words import strongest_words

SHOWN_METRICS = ("f1", "recall", "precision", "accuracy", "g_mean", "average_precision", "roc_auc")
CALIBRATION_METRICS = ("brier", *(name for name, metric in METRICS.items() if metric.is_calibrated))
MOST_COLUMNS_LISTED, MOST_COEFFICIENTS_LISTED = 300, 60
MOST_DATASETS_IN_FULL, MOST_WORDS_LISTED, MOST_WEIGHTS_LISTED = 4, 12, 30
# Beyond this, a page leaves out each dataset's own answer, so that it opens at once.
MOST_DATASETS_ANSWERED = 20


def model_file(result: DatasetResult, has_files: bool) -> str | None:
    """Return the recommended model's path from the report's folder, or None if there is none."""
    if result.answer.saved is None or result.answer.has_learned_nothing:
        return None
    return best_model_path(result, result.answer.saved) if has_files else "best.json"


def predict_command(file: str, proportion: float | None = None) -> str:
    """Return a `cawnb predict` command, which flags the top `proportion` of rows if given."""
    top = f" --top {float(f'{100 * proportion:.3g}'):g}%" if proportion else ""
    return f"cawnb predict {shlex.quote(file)} new-rows.csv{top}"


def _points(fraction: float) -> str:
    """Format a difference of proportions as signed percentage points."""
    return "–" if math.isnan(fraction) else f"{100 * fraction:+.1f}".replace("-", "−")


def _setting(value: float | str | None) -> str:
    """Format a λ or a threshold, which may be "auto" or None."""
    return f"{value:.3g}" if isinstance(value, float) else value or ""


def _explained(result: DatasetResult, in_full: bool) -> list[Variant]:
    """Return the methods whose final models are drawn, besides that of best.json.

    Unless `in_full`, as with many datasets, these are only the extensions.
    """
    others = [v for v in result.variants if v.name in result.finals and v != result.answer.saved]
    return [variant for variant in others if in_full or variant.kind.is_extension]


def _threshold_controls(result: DatasetResult) -> list[tuple[str, Summary]]:
    """Return naive Bayes and plain CAWNB at the threshold equivalent to the headline λ."""
    paper_methods = [v for v in result.variants if v.kind.has_lambda and not v.kind.is_extension]
    median_lambdas = [result.median_balance(variant.name) for variant in paper_methods]
    if not median_lambdas or median_lambdas[0] == 1:
        return []
    threshold = equivalent_threshold(median_lambdas[0])
    swept = [
        (name, s) for name in result.methods for s in result.of(name) if not s.setting.headline
    ]
    return [
        (name, s)
        for name, s in swept
        if isinstance(s.setting.threshold, float) and math.isclose(s.setting.threshold, threshold)
    ]


def _environment() -> Environment:
    """Return the Jinja environment, with the filters and globals that the templates use."""
    environment = Environment(
        loader=FileSystemLoader([Path(__file__).parent, *analyses.__path__]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=percent,
        points=_points,
        brief=lambda value: f"{float(f'{value:.2g}'):g}",
        setting=_setting,
        count=formatting.count_text,
        decimals=formatting.decimals,
        digits=formatting.digits,
        ratio=formatting.ratio,
        capitalised=formatting.capitalised,
        file_name=file_name,
        shell=shlex.quote,
        with_keys=with_keys,
        predict_command=predict_command,
        score_text=formatting.score_text,
        interval_text=formatting.interval_text,
        signed_points=card.signed_points,
        total_text=card.total_text,
        break_even=card.break_even,
        card_rule=card.rule,
        card_basis=card.basis,
        card_check_rows=card.check_rows,
        card_decision=card.decision,
        card_is_flagged=card.is_flagged,
        note_text=note_text,
        standings_title=benchmark.title_of,
        outcome_text=benchmark.outcome_text,
        gaps_text=benchmark.gaps_text,
        overall_text=benchmark.overall_text,
        record_text=benchmark.record_text,
        protocol_text=benchmark.protocol_text,
        diagram_name=benchmark.diagram_name,
        p_text=benchmark.p_text,
    )
    environment.tests["twins"] = lambda title: " & " in title
    environment.globals.update(
        by_proportion_slider=controls.by_proportion,
        by_lambda_slider=controls.by_lambda,
        along_figure_slider=controls.along_figure,
        cursor_colour=ORANGE,
        study_tiles=study_tiles,
        score_tile=score_tile,
        keys_of=keys_of,
        marker_path=marker_path,
        shortlist_colours=shortlist_colours,
        gains_panel=gains_panel,
        precision_recall_panels=precision_recall_panels,
        mean_panels=mean_panels,
        benchmark_panels=benchmark_panels,
        rank_panel=rank_panel,
        unlisted=card.UNLISTED,
        check_header=card.CHECK_HEADER,
        drivers=Drivers,
        scores_table=ScoresTable.of,
        protocols=benchmark.PROTOCOL_TITLES,
        metric_titles={name: metric.title for name, metric in METRICS.items()},
        swaps_panel=swaps_panel,
        methods_paragraph=methods_paragraph,
        frame=Frame,
        curve_panels=curve_panels,
        effect_panels=effect_panels,
        incidence_panel=incidence_panel,
        explained=_explained,
        threshold_controls=_threshold_controls,
        metrics={metric: METRICS[metric].title for metric in SHOWN_METRICS},
        checks={metric: METRICS[metric].title for metric in CALIBRATION_METRICS},
        most_coefficients=MOST_COEFFICIENTS_LISTED,
        most_words=MOST_WORDS_LISTED,
        strongest_words=strongest_words,
        paper_metrics=PAPER_METRICS,
        most_weights=MOST_WEIGHTS_LISTED,
        most_columns=MOST_COLUMNS_LISTED,
    )
    return environment


def render_page(
    name: str,
    results: list[DatasetResult],
    provenance: dict[str, Any],
    run: Published | None = None,
) -> str:
    """Return the HTML of the report. Without a `run`, it has no files beside it to refer to."""
    variants = [*variants_of(results), *(each for result in results for each in result.shown)]
    variants = list({variant.name: variant for variant in variants}.values())
    environment = _environment()
    is_replication = run is not None and is_papers(results)
    answered = results if is_replication or len(results) <= MOST_DATASETS_ANSWERED else []
    environment.globals.update(
        has_files=run is not None,
        contents=[],
        version=metadata.version("cawnb"),
        texts={result.name: answer_text(result) for result in answered},
        model_files={result.name: model_file(result, run is not None) for result in results},
        in_full=len(results) <= MOST_DATASETS_IN_FULL,
        is_papers=is_replication,
        titles={variant.name: variant.title for variant in variants},
        colours=method_colours(variants),
        **(run.variables() if run else {"benchmark": None}),
    )
    return environment.get_template("report.html").render(
        name=name, results=results, methods=len(variants_of(results)), provenance=provenance
    )


def render_summary(result: DatasetResult) -> str:
    """Return one dataset's answer as a fragment of HTML for a notebook."""
    return (
        _environment().get_template("summary.html").render(result=result, text=answer_text(result))
    )


def render_card(points: Card, outcome: str) -> str:
    """Return a points card as a fragment of HTML for a notebook."""
    template = '{% from "card.html" import sheet %}{{ sheet(card, outcome) }}'
    return _environment().from_string(template).render(card=points, outcome=outcome)


# A user's own text stands in quotes, and stays as it is.
_QUOTED_OR_KEY = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")|`([-\w.:=% ]+)`""")


def with_keys(text: str) -> Markup:
    """Return the text as escaped HTML, with each `key` in backticks set as code."""
    html, start = Markup(), 0
    for match in _QUOTED_OR_KEY.finditer(text):
        if match[1]:
            html += escape(text[start : match.start()]) + Markup("<code>{}</code>").format(match[1])
            start = match.end()
    return html + escape(text[start:])
