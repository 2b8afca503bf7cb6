"""The words for a comparison across datasets: its protocols, its numbers and its outcome."""

import math

import numpy as np

from cawnb.analyses.benchmark import SIGNIFICANCE, Benchmark, Standings
from cawnb.errors import counted, listing
from cawnb.evaluate.metrics import METRICS
from cawnb.report.text.markup import TextTable

PROTOCOL_TITLES = {"fixed": "threshold 0.5", "tuned": "tuned thresholds"}


def title_of(standings: Standings) -> str:
    return f"{METRICS[standings.metric].title}, {PROTOCOL_TITLES[standings.protocol]}"


def file_suffix(protocol: str) -> str:
    return "-tuned" if protocol == "tuned" else ""


def diagram_name(standings: Standings) -> str:
    """Return the file name of the critical-difference diagram, without its extension."""
    metric = standings.metric.replace("_", "-")
    return f"critical-difference-{metric}{file_suffix(standings.protocol)}"


def is_in_percent(metric: str) -> bool:
    return METRICS[metric].direction > 0


def number_text(metric: str, value: float) -> str:
    """Format a score in percent, or a loss as it is. An undefined one is a dash."""
    if math.isnan(value):
        return "–"
    return f"{100 * value:z.1f}" if is_in_percent(metric) else f"{value:.3f}"


def p_text(p_value: float) -> str:
    if math.isnan(p_value):
        return "–"
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def p_clause(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_text(p_value)}"


def overall_text(standings: Standings, method: int) -> str:
    """Return a method's mean over the datasets, with their number if it lacks some."""
    covered = standings.covered[method]
    count = f" ({covered})" if covered < len(standings.mean) else ""
    return number_text(standings.metric, standings.overall[method]) + count


def protocol_text(benchmark: Benchmark, protocol: str) -> str:
    """Return a sentence that says how the methods decide under a protocol."""
    if protocol == "tuned":
        return "Each threshold is tuned in the training folds, for the dataset's goal or else F1."
    settings = [r.untuned(v.name).setting for r in benchmark.results for v in r.variants]
    text = "Every threshold is 0.5"
    if any(setting.threshold != 0.5 for setting in settings):
        text += ", except for extensions, which tune their own"
    if any(setting.balance == "auto" and setting.threshold == 0.5 for setting in settings):
        text += "; λ is chosen in the training folds, unless the config fixes it"
    return f"{text}."


def gaps_text(standings: Standings) -> str:
    """Return how gaps were treated, or an empty string if there are none."""
    if not np.isnan(standings.mean).any():
        return ""
    return (
        "A gap, where a method failed or its score is undefined, ranks last. It is left out of "
        "that method's paired tests, and of its mean, which says in brackets how many datasets it "
        "covers."
    )


def outcome_text(standings: Standings) -> str:
    """Say which method ranks first, and which cannot be told from it."""
    first, *others = standings.order
    ranks, p_value = standings.ranking
    titles = [variant.title for variant in standings.variants]
    text = f"{titles[first]} has the best mean rank, {ranks[first]:.1f} of {len(ranks)}"
    if tied := [titles[j] for j in others if np.isclose(ranks[j], ranks[first])]:
        text += f", in a tie with {listing(tied, most=5)}"
    close = [titles[j] for j in others if not standings.differs[first, j]]
    if not close:
        text += ", and differs clearly from every other method"
    elif len(close) == len(others):
        text += ", but differs clearly from no other method"
    else:
        text += f". It differs clearly from all but {listing(close, most=5)}"
    overall = "finds a" if p_value < SIGNIFICANCE else "finds no clear"
    return f"{text}. Friedman's test {overall} difference among the methods ({p_clause(p_value)})."


def record_text(standings: Standings, method: int) -> str:
    """Return the reference's wins/ties/losses against a method, or nothing for itself."""
    duel = standings.against_reference(method)
    return "/".join(map(str, duel.record)) if duel else ""


def ranking_table(benchmark: Benchmark, standings: Standings) -> TextTable:
    """Return the methods in the order of their ranks, for the terminal."""
    rows = []
    for j in standings.order:
        duel = standings.against_reference(j)
        rank = f"{standings.ranking.mean_ranks[j]:.2f}"
        tests = record_text(standings, j), p_text(duel.p_value) if duel else ""
        rows.append([standings.variants[j].title, rank, overall_text(standings, j), *tests])
    reference = standings.variants[standings.reference].title
    caption = (
        f"{title_of(standings)}, over {counted(len(benchmark.results), 'dataset')}. The last two "
        f"columns test {reference} against each method."
    )
    header = ["Method", "Mean rank", "Mean", "Wins/ties/losses", "p, Holm"]
    return TextTable(caption, header, rows, text_columns=1)
