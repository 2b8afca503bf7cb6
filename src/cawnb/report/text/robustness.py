"""The conditions under which a recommendation holds, and the figures behind them."""

from collections.abc import Iterator

from cawnb.analyses.analysis import DatasetResult
from cawnb.analyses.robustness import LATER_ROWS, NEW_VALUES, WITHOUT_COLUMN, Robustness
from cawnb.errors import listing, quoted
from cawnb.report.text.formatting import figure, with_interval

_CONDITIONS = {
    LATER_ROWS: "its score on later rows is enough",
    NEW_VALUES: "training has met the {name} of new cases",
    WITHOUT_COLUMN: "{name} is known when you predict",
}
_FALLS = {
    LATER_ROWS: (
        "On later rows by {name}, {measure} is {score}, against {usual} on a random split. To test "
        "every method on later periods, set `time: {column}`."
    ),
    NEW_VALUES: (
        "For new values of {name}, {measure} is {score}, against {usual} for known ones. If the "
        "model will meet new ones, set `group: {column}`; if not, list it in `keep`."
    ),
    WITHOUT_COLUMN: (
        "With {name}, {measure} is {usual}; without it, {score}. If it is known when you predict, "
        "list it in `keep`; if not, in `drop`."
    ),
}


def condition(found: Robustness) -> str:
    """Return the clause that follows "Use it if"."""
    if found.too_good:
        verb = "is" if len(found.too_good) == 1 else "are"
        return f"{' and '.join(map(quoted, found.too_good))} {verb} known when you predict"
    clauses = (_CONDITIONS[fall.check].format(name=quoted(fall.column)) for fall in found.falls)
    return ", and if ".join(clauses)


def harder_scores(result: DatasetResult) -> Iterator[str]:
    """Yield each score under a harder condition, with the key that settles the question."""
    if not (found := result.found(Robustness)):
        return
    goal, is_best = result.goal, found.method == result.answer.best.name
    whose = "its" if is_best else f"{result.title_of(found.method)}'s"
    for check, column, score in found.falls:
        yield _FALLS[check].format(
            name=quoted(column),
            column=column,
            measure=f"{whose} {goal.title}",
            score=with_interval(goal, score),
            usual=figure(goal, found.usual.value),
        )
    if found.too_good:
        yield (
            "A score this near to perfect often comes from something that is recorded after the "
            f"outcome. It rests most on {listing(map(quoted, found.too_good))}. List what is known "
            "when you predict in `keep`, and the rest in `drop`."
        )
