"""`cawnb.check`: whether a model still works on new data."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from cawnb.errors import quoted
from cawnb.evaluate.paired import verdict_of
from cawnb.monitor.against import Against
from cawnb.monitor.against import against as compare
from cawnb.monitor.assessment import assess
from cawnb.monitor.scored_rows import score_rows
from cawnb.notebook.sources import model_source, reading_options, table_source
from cawnb.persistence.model_file import plain
from cawnb.report.text.incumbent import Names
from cawnb.report.text.messages import texts_of
from cawnb.report.text.monitoring import advice, against_words, assessment_text
from cawnb.storage import is_model_file
from cawnb.study.model_in_use import ModelInUse
from cawnb.table.new_data import open_new_data

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Check:
    """The result of `check`, with the fields of `cawnb check --json`. It prints as a report."""

    format_version: int
    verdict: str
    findings: list[dict[str, Any]]
    rows: int
    flagged: float
    flagged_in_training: float | None
    labelled_rows: int
    positives: int
    metrics: dict[str, float]
    columns: list[dict[str, Any]]
    weighted_by: list[str]
    warnings: list[str]
    outcomes: str
    goal: dict[str, Any] | None
    advice: str | None
    against: dict[str, Any] | None
    _words: str = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Return what `cawnb check --json` prints."""
        names = (entry.name for entry in fields(self) if not entry.name.startswith("_"))
        return plain({name: getattr(self, name) for name in names})

    def __repr__(self) -> str:
        return self._words


def _comparison_summary(comparison: Against) -> dict[str, Any]:
    """Return the paired comparison with the incumbent, as the `against` field of a `Check`."""
    paired = comparison.paired
    return {
        "verdict": verdict_of(paired, comparison.goal),
        "scoring": str(comparison.goal),
        "rows": comparison.rows,
        "score": paired.our_score.value,
        "incumbent_score": paired.their_score.value,
        "gain": paired.gain.value,
        "gain_low": paired.gain.low,
        "gain_high": paired.gain.high,
        "swaps": paired.swaps._asdict(),
        "swaps_at_own_alarms": paired.swaps_at_ours._asdict(),
        "warnings": texts_of(comparison.notes),
    }


def check(
    model: Any, data: Any, against: Any = None, *, target: str | None = None, **keys: Any
) -> Check:
    """Check whether a model still works on new data, as `cawnb check` does.

    Parameters
    ----------
    model : estimator, str or Path
        One of cawnb's classifiers, fitted, or a model file.
    data : DataFrame, str or Path
        The new rows. If they have the target, their outcomes are checked too.
    against : str, Path or estimator, default=None
        The incumbent to compare with: a column of the data, a model file or a model.
    target : str, default=None
        The column of outcomes, if it is not named as in training or the model comes from `fit`.
    **keys : dict
        How to read a file, such as `separator`, `decimal` or `missing`.

    Returns
    -------
    Check
        It has the fields of `cawnb check --json`, such as `verdict` and `findings`, which
        `to_dict()` gives together. Printing it gives the command's report.

    References
    ----------
    docs/monitoring.md gives the rules.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> import cawnb
    >>> frame = load_breast_cancer(as_frame=True).frame.sample(frac=1, random_state=0)
    >>> model = cawnb.run(frame[:300], "target", methods=["nb"], repeats=1).best_model
    >>> cawnb.check(model, frame[300:]).outcomes
    'all'
    """
    options = reading_options(keys)
    saved, model_name = model_source(model, "The new model")
    source, source_name = table_source(data, "data", options)
    with open_new_data(saved.schema, source, options.streamed, source_name) as new:
        scored = score_rows(saved, new, new.target_position(target), options.limits)
        assessment = assess(saved, scored)
    comparison_summary = None
    sentences = []
    if against is not None:
        incumbent = against
        if not isinstance(against, str) or is_model_file(against):
            incumbent = ModelInUse(*model_source(against, "the old model"), source)
        with open_new_data(saved.schema, source, options, source_name) as new:
            new_model = ModelInUse(saved, model_name, source)
            comparison = compare(new_model, incumbent, new, new.target_position(target))
        incumbent_name = (
            quoted(comparison.incumbent.name) if isinstance(incumbent, str) else incumbent.path
        )
        comparison_summary = _comparison_summary(comparison)
        sentences = against_words(comparison, Names(model_name, incumbent_name))
    check_fields: dict[str, Any] = vars(assessment) | {
        "findings": [finding._asdict() for finding in assessment.findings],
        "columns": [column._asdict() for column in assessment.columns],
        "goal": assessment.goal and asdict(assessment.goal),
    }
    check_fields["warnings"] = texts_of(check_fields.pop("notes"))
    return Check(
        FORMAT_VERSION,
        "fail" if assessment.findings else "pass",
        **check_fields,
        advice=advice(assessment),
        against=comparison_summary,
        _words=assessment_text(assessment, saved, source_name, sentences),
    )
