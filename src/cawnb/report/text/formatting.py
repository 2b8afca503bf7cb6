"""Format numbers and scores in the same way wherever they appear."""

import math

from cawnb.errors import percent
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import Estimate


def count_text(count: float) -> str:
    """Write a count in whole cases, though it may be weighted or a mean over repeats."""
    return f"{count:z,.0f}"


def decimals(value: float, places: int) -> str:
    """Format a value to a fixed number of decimal places, or as a dash if it is NaN."""
    return "–" if math.isnan(value) else f"{value:z.{places}f}".replace("-", "−")


def digits(value: float) -> str:
    """Format a value to three significant digits."""
    return f"{value:z.3g}".replace("-", "−")


def ratio(value: float) -> str:
    """Format a ratio with as many decimal places as it takes to show how it differs from 1."""
    if math.isnan(value):
        return ""
    if value == 1 or not 0.5 < value < 2:
        return digits(value)
    return f"{value:.{1 - math.floor(math.log10(abs(value - 1)))}f}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def score_text(goal: Goal, score: float) -> str:
    """Format a score without a unit: a loss as it is, and anything else in percent."""
    if goal.direction > 0 or math.isnan(score):
        return percent(score).replace("-", "−")
    return (f"{score:z.3g}" if abs(score) < 999 else f"{score:,.0f}").replace("-", "−")


def figure(goal: Goal, score: float) -> str:
    """Format a score, with a percent sign unless it is a loss."""
    return score_text(goal, score) + ("%" if goal.direction > 0 else "")


def interval_text(goal: Goal, estimate: Estimate) -> str:
    """Format an estimate's interval as "low to high"."""
    return f"{score_text(goal, estimate.low)} to {score_text(goal, estimate.high)}"


def with_interval(goal: Goal, score: Estimate) -> str:
    """Format a score with its unit and its 95% interval."""
    unit = " false alarms" if goal.kind == "cost" and not goal.column else ""
    return f"{figure(goal, score.value)}{unit} (95% interval {interval_text(goal, score)})"


def capacity_words(goal: Goal, file: str) -> list[str]:
    """Say what a capacity given as a count of rows means on a file of another size."""
    if not goal.count:
        return []
    portion = f"{100 * goal.value:.3g}%"
    return [f"The top {goal.count:,} are {portion} of training's rows, and so {portion} of {file}."]


def promise_text(goal: Goal, promised: float) -> str:
    """Word a promised minimum. It is rounded down, so that it never reads as the goal's."""
    minimum = math.floor(round(1000 * promised, 6)) / 10
    return f"{goal.kind} of at least {minimum:g}% with {100 * goal.confidence:g}% confidence"
