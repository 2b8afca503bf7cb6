"""What drives the final models: a logistic model's equation, with Wald's intervals if they hold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from cawnb.analyses.analysis import METHOD, Analysis, DatasetResult, Row
from cawnb.features.feature import Feature
from cawnb.features.levels import Categories
from cawnb.features.numbers import MissingIndicator, Power
from cawnb.learners.logistic import LogisticLearner
from cawnb.learners.scorecard.learner import smallest_term
from cawnb.learners.scorecard.search import candidates
from cawnb.model.additive import Term
from cawnb.model.card import conditions
from cawnb.model.final import FinalModel, subsampled
from cawnb.solvers.losses import sigmoid
from cawnb.study.fitted import FittedStudy
from cawnb.table.bands import reading_order
from cawnb.table.sample import MISSING, Sample
from cawnb.table.schema import Attribute, Schema

# A model with more coefficients than this gets no intervals.
MOST_TESTED = 1000
ROWS_AT_ONCE, MOST_CONTRASTS = 5000, 4
# On scaled features, a standard error beyond this means separable classes or collinear columns.
MAX_STANDARD_ERROR = 20.0
# The normal quantile of a 95% interval.
Z = 1.959963984540054


class Coefficient(NamedTuple):
    """One term of the equation.

    `low` and `high` bound the odds ratio. The intercept has no `attribute`.
    """

    attribute: str | None
    term: str
    coefficient: float
    odds_ratio: float
    low: float
    high: float


@dataclass(frozen=True)
class Equation:
    """A logistic model's coefficients. If they have no intervals, `without_intervals` says why."""

    coefficients: list[Coefficient]
    without_intervals: str | None


class _Entry(NamedTuple):
    """A fitted `weight` on a scaled feature, or on the indicator of one `level` of it.

    One unit of the original column changes the feature by `per_unit`, and `offset` is the feature's
    value where the column is 0. A reference level has no feature. `is_separated` says that the
    level, or its reference, has rows of only one class.
    """

    attribute: str
    term: str
    weight: float
    feature: Feature | None
    level: int | None = None
    per_unit: float = 1.0
    offset: float = 0.0
    is_separated: bool = False

    def values(self, sample: Sample) -> np.ndarray:
        """Return this entry's column of the design matrix."""
        assert self.feature is not None
        values = self.feature.of(sample.columns[self.feature.attribute].values)
        return values if self.level is None else values == self.level


def _category_entries(
    feature: Categories, weights: np.ndarray, attribute: Attribute, sample: Sample
) -> Iterator[_Entry]:
    """Yield an entry for each category, relative to the commonest, which comes first."""
    levels = feature.of(sample.columns[feature.attribute].values)
    counts = np.array(
        [
            np.bincount(levels, sample.weight * in_class, feature.size)[:-1]
            for in_class in (sample.label, ~sample.label)
        ]
    )
    reference = int(counts.sum(axis=0).argmax())
    has_both_classes = counts.min(axis=0) > 0
    names = [
        "(missing)" if code == MISSING else attribute.spellings[code]
        for code in feature.seen[: feature.size - 1]
    ]
    yield _Entry(attribute.name, f"{names[reference]} (reference)", weights[reference], None)
    for k in sorted(set(range(len(names))) - {reference}, key=lambda k: reading_order(names[k])):
        is_separated = not (has_both_classes[k] and has_both_classes[reference])
        yield _Entry(
            attribute.name,
            names[k],
            weights[k] - weights[reference],
            feature,
            k,
            is_separated=is_separated,
        )


def _entries(term: Term, schema: Schema, sample: Sample) -> Iterator[_Entry]:
    """Yield the entries of one term of the model."""
    (feature,) = term.features
    attribute = schema.attributes[feature.attribute]
    if isinstance(feature, Categories) and feature.seen:
        yield from _category_entries(feature, term.values, attribute, sample)
    elif isinstance(feature, MissingIndicator):
        yield _Entry(attribute.name, "(missing)", float(term.values), feature)
    elif isinstance(feature, Power) and feature.power:
        unit = "day" if attribute.kind == "date" else attribute.unit or "unit"
        unit_size = 1.0
        if unit == "%":
            unit, unit_size = "percentage point", 0.01
        description = f"for each {unit}" if feature.power == 1 else f"to the power {feature.power}"
        per_unit = (unit_size / feature.unit) ** feature.power / feature.spread
        yield _Entry(
            attribute.name,
            description,
            float(term.values),
            feature,
            per_unit=per_unit,
            offset=-feature.centre / feature.spread,
        )


def _why_no_intervals(
    learner: LogisticLearner, final: FinalModel, sample: Sample, width: int
) -> str | None:
    """Return why Wald's intervals are not given for this model, or None if they are."""
    reasons = {
        "it is penalised": learner.l2 > 0,
        "its rows are weighted": learner.evens_classes or (sample.weight != 1).any(),
        "the rows of a group are not independent": sample.group is not None,
        "it is not the exact maximum of the likelihood": learner.solver != "newton"
        or not final.converged,
        f"it has over {MOST_TESTED:,} coefficients": width > MOST_TESTED,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _standard_errors(entries: list[_Entry], final: FinalModel, sample: Sample) -> np.ndarray:
    """Return each entry's standard error from the Fisher information, or NaN if it has none.

    A tiny ridge keeps the matrix invertible, and gives an unidentified coefficient a huge error.
    """
    information = 1e-8 * np.eye(len(entries) + 1)
    for start in range(0, len(sample), ROWS_AT_ONCE):
        rows = sample.take(slice(start, start + ROWS_AT_ONCE))
        features = np.array([np.ones(len(rows)), *(entry.values(rows) for entry in entries)])
        probability = sigmoid(final.model.log_odds(rows.columns))
        information += (features * (probability * (1 - probability))) @ features.T
    errors = np.sqrt(np.abs(np.linalg.inv(information).diagonal()[1:]))
    is_valid = (errors < MAX_STANDARD_ERROR) & ~np.array(
        [entry.is_separated for entry in entries], bool
    )
    return np.where(is_valid, errors, np.nan)


def equation(
    learner: LogisticLearner, final: FinalModel, schema: Schema, sample: Sample
) -> Equation:
    """Return the model's coefficients and odds ratios, in the units of the original columns."""
    if platt := final.folded:
        # Odds ratios and their intervals are those of the regression, before it was calibrated.
        model = final.model.rescaled(1 / platt.slope, -platt.intercept / platt.slope)
        final = replace(final, model=model)
    entries = [entry for term in final.model.terms for entry in _entries(term, schema, sample)]
    estimated = [entry for entry in entries if entry.feature]
    without_intervals = _why_no_intervals(learner, final, sample, len(estimated))
    errors = iter(
        np.full(len(estimated), np.nan)
        if without_intervals
        else _standard_errors(estimated, final, sample)
    )
    intercept = float(final.model.intercept) + sum(
        e.weight * (e.offset if e.feature else 1) for e in entries
    )
    rows = [Coefficient(None, "(intercept)", intercept, np.nan, np.nan, np.nan)]
    for entry in entries:
        weight, error = (entry.weight, next(errors)) if entry.feature else (0.0, np.nan)
        with_bounds = entry.per_unit * np.array([weight, weight - Z * error, weight + Z * error])
        with np.errstate(over="ignore"):
            rows.append(
                Coefficient(
                    entry.attribute,
                    entry.term,
                    float(with_bounds[0]),
                    *np.exp(with_bounds).tolist(),
                )
            )
    return Equation(rows, without_intervals)


class Contrast(NamedTuple):
    """The mean `risk` of the `proportion` of rows that meet a `condition`, and that of the rest."""

    condition: str
    proportion: float
    risk: float
    otherwise: float


def _contrasts(final: FinalModel, schema: Schema, sample: Sample) -> Iterator[Contrast]:
    """Yield, for each main attribute, the round condition that best tells its contribution."""
    assert final.profile is not None
    risk, shares = final.risk(final.log_odds(sample.columns)), final.shares(sample.columns)
    weight = sample.weight / sample.weight.sum()
    singles = [effect for effect in final.profile.effects.drawn if len(effect.scales) == 1]
    for j in (schema.names.index(each.scales[0].attribute) for each in singles[:MOST_CONTRASTS]):
        offered = candidates(j, sample, sigmoid(shares[j]))
        if not len(offered.holds):
            continue
        meets = offered.holds[:, offered.feature.of(sample.columns[j].values)]
        proportions, surpluses = meets @ weight, meets @ (weight * (shares[j] - shares[j] @ weight))
        best = np.argmax(surpluses**2 / (proportions * (1 - proportions)))
        term = smallest_term(offered.feature, 1 * offered.holds[best])
        worded = conditions(term.features[0], schema.attributes[j], term.values.tolist())
        condition = next(words for words, levels in worded if term.values[levels[0]])
        means = (np.average(risk, weights=weight * rows) for rows in (meets[best], ~meets[best]))
        yield Contrast(condition, float(proportions[best]), *map(float, means))


@dataclass(frozen=True)
class Drivers(Analysis):
    """The equation of each logistic regression. Every final model holds its own effects.

    `contrasts` put the saved model's main attributes in terms of risk.
    """

    equations: dict[str, Equation]
    contrasts: list[Contrast]

    headers: ClassVar = {"coefficients": (*METHOD, *Coefficient._fields)}
    section = "drivers.html"

    @classmethod
    def of(cls, study: FittedStudy, result: DatasetResult) -> Self:
        schema, equations = result.description.schema, {}
        for name, fit in result.final_fits.items():
            if isinstance(fit.variant.learner, LogisticLearner):
                equations[name] = equation(
                    fit.variant.learner, fit.final, schema, study.data.sample
                )
        saved, sample = result.answer.saved, subsampled(study.data.sample)
        return cls(
            equations, list(_contrasts(result.finals[saved.name], schema, sample)) if saved else []
        )

    def rows(self) -> Iterator[tuple[str, Row]]:
        for method, fitted in self.equations.items():
            yield from (("coefficients", [method, *row]) for row in fitted.coefficients)
