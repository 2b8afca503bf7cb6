"""The paper's Figure 4.2."""

from cawnb.analyses.analysis import DatasetResult
from cawnb.errors import percent
from cawnb.evaluate.metrics import METRICS
from cawnb.report.figures.panel import BLUE, GREY, Panel
from cawnb.report.figures.rulers import interval_panel
from cawnb.report.tables.paper import PAPER_METRICS, results_table


def mean_panels(results: list[DatasetResult]) -> list[Panel]:
    """Return each metric's means over the datasets, with intervals. Methods with a λ are blue."""
    lines = results_table(results).means.rows
    scope = f"Mean of {len(results)} datasets (%)" if len(results) > 1 else "%"
    panels = []
    for metric in PAPER_METRICS:
        rows = []
        for line in lines:
            estimate, contender = line.estimates[metric], line.contender
            has_lambda = contender.variant.kind.has_lambda and not contender.is_plain
            rows.append(
                (line.title, estimate, percent(estimate.value), BLUE if has_lambda else GREY)
            )
        panels.append(interval_panel(METRICS[metric].title, scope, rows))
    return panels
