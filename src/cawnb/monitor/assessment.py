"""Collect the results of a monitoring check, in the form that `cawnb check --json` prints."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cawnb.errors import percent, quoted
from cawnb.evaluate.goals import Goal
from cawnb.evaluate.intervals import wilson
from cawnb.evaluate.metrics import METRICS, metrics_of, tally
from cawnb.evaluate.predictions import Predictions
from cawnb.model.drift import Drift, Shift
from cawnb.model.final import SavedModel
from cawnb.model.profile import Reference
from cawnb.monitor.outcomes import CLEARLY, Finding, GoalCheck, check_goal, outcome_findings
from cawnb.monitor.scored_rows import ScoredRows, goal_of
from cawnb.notes import Note
from cawnb.solvers.losses import sigmoid
from cawnb.study.model_in_use import has_seen
from cawnb.table.sample import Sample

CHECKED_METRICS = ("recall", "precision", "f1", "average_precision", "roc_auc", "calibrated_brier")
# Labelling counts as selective if the odds of being flagged, or of not being, among the labelled
# rows are below this multiple of the odds among all rows.
LEAST_LABELLED = 0.5
KINDS = ("ranking", "goal", "prevalence", "calibration", "drift")


class ColumnCheck(NamedTuple):
    """One column's drift, and its effect on the predictions.

    `shift` is the population stability index, less its sampling noise, and `change` describes it.
    `score` is how far the column has moved the mean log-odds, and `flagged` how far it has moved
    the proportion of rows flagged.
    """

    column: str
    drift: bool
    shift: float | None
    change: str | None
    score: float
    flagged: float


@dataclass(frozen=True)
class Assessment:
    """The result of checking a model on new data.

    The most serious finding comes first. `flagged` and `flagged_in_training` are proportions of
    rows. The latter is None if the model has no training reference, or its threshold was moved.
    """

    findings: list[Finding]
    rows: int
    flagged: float
    flagged_in_training: float | None
    labelled_rows: int
    positives: int
    metrics: dict[str, float]
    columns: list[ColumnCheck]
    weighted_by: list[str]
    notes: list[Note]
    # Which rows' outcomes were checked: "all", "flagged", "unflagged" or "none".
    outcomes: str
    goal: GoalCheck | None


def _columns(
    saved: SavedModel, scored: ScoredRows, reference: Reference | None, shifts: list[Shift]
) -> list[ColumnCheck]:
    """Return a check for each attribute in use: drifted ones first, then by size of effect."""
    final, subsample = saved.final, scored.subsample
    checks = []
    weight = scored.weight[subsample.numbers] + 1e-300
    contribution_changes = np.average(final.shares(subsample.columns), axis=1, weights=weight)
    contribution_changes -= reference.mean_shares if reference else 0
    log_odds, _, amount, flagged = subsample.score
    for j, attribute in saved.schema.used.items():
        name, contribution_change = attribute.name, float(contribution_changes[j])
        unchanged = final.curve(final.curve.inverse(log_odds) - contribution_change)
        # 1 where this change makes a row flagged, and -1 where it makes it unflagged.
        flag_changes = 1 * flagged - final.decide(unchanged, amount).flagged
        effects = contribution_change, float(np.average(flag_changes, weights=weight))
        if shifts:
            checks.append(
                ColumnCheck(name, shifts[j].is_drift, shifts[j].size, shifts[j].change, *effects)
            )
        else:
            checks.append(ColumnCheck(name, False, None, None, *effects))
    return sorted(checks, key=lambda check: (not check.drift, -abs(check.score)))


def _metrics(
    saved: SavedModel, rows: Sample, log_odds: np.ndarray, flagged: np.ndarray
) -> dict[str, float]:
    """Return those of `CHECKED_METRICS` that are defined on the labelled rows."""
    if not len(rows):
        return {}
    final = saved.final
    risk = final.calibration.probability(log_odds) if final.calibration else None
    predictions = Predictions(sigmoid(log_odds), risk, flagged, np.array(final.rule.threshold))
    values = metrics_of(tally([predictions], rows))[:, 0].tolist()
    metrics = dict(zip(METRICS, values, strict=True))
    return {name: metrics[name] for name in CHECKED_METRICS if not np.isnan(metrics[name])}


def _which_outcomes(scored: ScoredRows, flagged_in_training: float | None) -> str:
    """Return which rows have outcomes to check: "none", "flagged", "unflagged" or "all".

    It is one kind if the labelled rows are significantly more often of that kind than all rows.
    """
    labelled = np.unique(scored.labelled)
    if not len(labelled):
        return "none"
    overall = float(np.average(scored.flagged, weights=scored.weight))
    # A file of only one kind cannot show how common that kind is.
    if len(labelled) == len(scored.flagged) and overall in (0, 1) and flagged_in_training:
        overall = flagged_in_training
    among = float(np.average(scored.flagged[scored.labelled], weights=scored.outcomes.weight))
    others = {"flagged": (1 - among, 1 - overall), "unflagged": (among, overall)}
    for kind, (seen, usual) in others.items():
        is_significant = wilson(seen, len(labelled), CLEARLY)[2] < usual
        # The odds of being of the other kind, among the labelled rows against all rows.
        if is_significant and seen * (1 - usual) < LEAST_LABELLED * usual * (1 - seen):
            return kind
    return "all"


def describe_goal_check(check: GoalCheck) -> str:
    """Return a description of whether the model meets its goal, with the measured value."""
    goal = Goal.parse(check.scoring)
    format_value = (lambda x: f"{percent(x)}%") if goal.direction > 0 else "{:.3g}".format
    description = f"Its {check.measure} is {format_value(check.value)}"
    if check.low is not None and check.high is not None:
        description += f" (95% interval {format_value(check.low)} to {format_value(check.high)})"
    if check.expected is not None and goal.is_constraint:
        description += f", where it should be at least {format_value(check.expected)}"
    elif check.expected is not None:
        description += f", against {format_value(check.expected)} in training"
    status = "is clearly missed" if check.missed else "is not clearly missed"
    if check.expected is None or goal.is_threshold_free:
        status = "was measured"
    elif goal.direction * (check.value - check.expected) >= 0:
        status = "is met"
    return f"Its goal, {check.scoring}, {status}. {description}."


def _by_reference(saved: SavedModel, scored: ScoredRows, drift: Drift | None) -> Assessment:
    """Assess the rows against the training reference of `drift`, or without one if it is None."""
    reference = drift.reference if drift else None
    goal = goal_of(saved)
    flagged_in_training = reference.flagged if reference and not saved.has_moved_threshold else None
    outcomes = _which_outcomes(scored, flagged_in_training)
    are_selected = outcomes in ("flagged", "unflagged")
    is_of_that_kind = scored.flagged == (outcomes == "flagged")
    judged = is_of_that_kind[scored.labelled] if are_selected else slice(None)
    rows, positions = scored.outcomes.take(judged), scored.labelled[judged]
    log_odds, flagged = scored.log_odds[positions], scored.flagged[positions]
    are_seen = bool(has_seen(saved, scored.subsample.columns))
    findings = list(outcome_findings(saved, reference, rows, log_odds, are_selected, are_seen))
    metrics = _metrics(saved, rows, log_odds, flagged)
    goal_check = None
    if are_selected:
        metrics = {"precision": metrics["precision"]} if outcomes == "flagged" else {}
    # A threshold that was moved no longer aims at the goal.
    has_goal = saved.parameters.get("scoring") and not saved.has_moved_threshold
    if has_goal and (not are_selected or goal.kind in metrics):
        goal_check = check_goal(goal, saved, reference, rows, saved.final.risk(log_odds), flagged)
    if goal_check and goal_check.missed:
        findings.append(Finding("goal", describe_goal_check(goal_check)))
    # A file of only one kind of row differs from training by design, so its drift is reported
    # only if there is another finding. Without a calibration, unflagged rows could give none.
    is_judged = outcomes == "flagged" or saved.final.calibration is not None
    is_excused = are_selected and is_of_that_kind.all() and is_judged and not findings
    shifts = drift.shifts(scored.short_calendar_parts) if drift and not is_excused else []
    columns = _columns(saved, scored, reference, shifts)
    findings += [
        Finding("drift", f"{quoted(check.column)} has drifted: {check.change}.", check.column)
        for check in columns
        if check.drift
    ]
    return Assessment(
        sorted(findings, key=lambda finding: KINDS.index(finding.kind)),
        scored.cases,
        float(np.average(scored.flagged, weights=scored.weight)),
        flagged_in_training,
        len(rows),
        int(rows.label.sum()),
        metrics,
        columns,
        scored.weighted_by,
        scored.notes,
        outcomes,
        goal_check,
    )


def _count_distribution_shifts(assessment: Assessment) -> int:
    return sum(finding.kind in ("drift", "prevalence") for finding in assessment.findings)


def assess(saved: SavedModel, scored: ScoredRows) -> Assessment:
    """Return the assessment against the training reference that the rows most resemble."""
    drifts: list[Drift | None] = [*scored.drifts] or [None]
    return min(
        (_by_reference(saved, scored, drift) for drift in drifts), key=_count_distribution_shifts
    )
