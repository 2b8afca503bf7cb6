"""Fill the page's template. Jinja escapes every value, so users' text stays text."""

import base64
import math
import re
import shlex
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cawnb.evaluate.metrics import METRICS
from cawnb.learners.methods import Variant
from cawnb.report.answer import (
    answer,
    count_text,
    model_path,
    score_text,
    subgroups_of,
    warnings_of,
)
from cawnb.report.colours import method_colours
from cawnb.report.curve_panels import curve_panels
from cawnb.report.methods_text import methods_paragraph
from cawnb.report.page.frame import Frame
from cawnb.report.paper_tables import percent
from cawnb.report.plots.effects import effect_panels
from cawnb.report.plots.panel import shortened
from cawnb.storage import file_name
from cawnb.study.claims import CLAIMS, PAPERS_SCOPE, Verdict
from cawnb.study.results import DatasetResult, Summary
from cawnb.study.scoring import equivalent_threshold
from cawnb.study.selection import answer_of, best_variant

SHOWN_METRICS = ("f1", "recall", "precision", "accuracy", "g_mean", "average_precision", "roc_auc")
CALIBRATION_METRICS = ("brier", *(name for name, metric in METRICS.items() if metric.is_calibrated))
MOST_COLUMNS_LISTED = 300
MOST_DATASETS_IN_FULL = 4


def _points(fraction: float) -> str:
    return "–" if math.isnan(fraction) else f"{100 * fraction:+.1f}".replace("-", "−")


def _decimals(value: float, places: int) -> str:
    return "–" if math.isnan(value) else f"{value:z.{places}f}".replace("-", "−")


def _moved(threshold: float, shift: float) -> float:
    odds = threshold / max(1 - threshold, 1e-12) * math.exp(shift)
    return odds / (1 + odds)


def _with_titles(note: str, titles: dict[str, str]) -> str:
    """The tables' notes name methods by their ids."""
    if not note.startswith(("In ", "The final ", "λ changes", "These cannot keep")):
        return note
    ids = "|".join(map(re.escape, sorted(titles, key=len, reverse=True)))
    named = (
        rf"(?:(?<=folds, )|(?<=^The final )|(?<=prediction of )|(?<=`: )|(?<=\w, ))({ids})(?=[ ,.])"
    )
    return re.sub(named, lambda found: titles[found[1]], note)


def _model_file(result: DatasetResult, has_files: bool) -> str | None:
    saved = answer_of(result).saved
    if saved is None:
        return None
    if not has_files:
        return "best.json"
    path = model_path(result, saved)
    is_taken = any(name.casefold() == "best" for name in result.finals)
    return path if is_taken else f"{path.rpartition('/')[0]}/best.json"


def _setting(value: float | str | None) -> str:
    return f"{value:.3g}" if isinstance(value, float) else value or ""


def _explained(result: DatasetResult, in_full: bool) -> list[Variant]:
    """The methods whose final models are drawn, the best first. Many datasets show fewer."""
    saved = [variant for variant in result.variants if variant.name in result.finals]
    if not saved:
        return []
    best = best_variant(result, saved)
    return [best, *(v for v in saved if v != best and (in_full or v.kind.is_extension))]


def _controls(result: DatasetResult) -> list[Summary]:
    """Naive Bayes and plain CAWNB at the threshold that stands for the headline λ."""
    papers = [v for v in result.variants if v.kind.has_lambda and not v.kind.is_extension]
    usual = [result.usual_balance(variant.name) for variant in papers]
    if not usual or usual[0] == 1:
        return []
    wanted = equivalent_threshold(usual[0])
    swept = [s for s in result.summaries if not s.setting.headline]
    return [
        s
        for s in swept
        if isinstance(s.setting.threshold, float) and math.isclose(s.setting.threshold, wanted)
    ]


def render_page(
    name: str,
    results: list[DatasetResult],
    verdicts: list[Verdict],
    diagrams: list[Path],
    provenance: dict[str, Any],
    has_files: bool = True,
) -> str:
    """Without `has_files`, no models and tables lie beside the page."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=percent,
        points=_points,
        setting=_setting,
        count=count_text,
        file_name=file_name,
        shortened=shortened,
        decimals=_decimals,
        shell=shlex.quote,
        with_titles=_with_titles,
    )
    environment.tests["twins"] = lambda title: " & " in title
    environment.globals.update(has_files=has_files, frame=Frame, effect_panels=effect_panels)
    variants, names = results[0].variants, [result.name for result in results]
    scopes = {claim: PAPERS_SCOPE.get(claim) for claim in CLAIMS}
    return environment.get_template("report.html").render(
        name=name,
        results=results,
        titles={variant.name: variant.title for variant in variants},
        colours=method_colours(variants),
        metrics={metric: METRICS[metric].title for metric in SHOWN_METRICS},
        checks={metric: METRICS[metric].title for metric in CALIBRATION_METRICS},
        curve_panels=curve_panels,
        moved=_moved,
        model_file=partial(_model_file, has_files=has_files),
        answer_of=answer_of,
        subgroups_of=subgroups_of,
        warnings_of=warnings_of,
        methods_paragraph=methods_paragraph,
        # The paper's experiment fixes λ, and argues from its own datasets.
        is_papers=set(PAPERS_SCOPE.values()) <= set(names)
        and not any(r.attained_own for r in results),
        claims=CLAIMS,
        scopes={claim: scope if scope in names else None for claim, scope in scopes.items()},
        judged=list(dict.fromkeys(verdict.method for verdict in verdicts)),
        verdicts={(v.claim, v.dataset, v.method): v for v in verdicts},
        diagrams=[base64.b64encode(file.read_bytes()).decode() for file in diagrams],
        provenance=provenance,
        most_columns=MOST_COLUMNS_LISTED,
        answer=answer,
        best_variant=best_variant,
        controls=_controls,
        explained=_explained,
        score_text=score_text,
        in_full=len(results) <= MOST_DATASETS_IN_FULL,
    )
