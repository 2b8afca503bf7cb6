"""The numpydoc entries that several estimators share, and the decorator that inserts them."""

import re
from textwrap import dedent, indent
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)
_PLACEHOLDER = re.compile(r"^(?P<margin> *)\{(?P<name>\w+)\}$", re.MULTILINE)

# A suffix marks the entries that depend on the role of λ: `_weighted` where it weights the loss,
# and `_as_threshold` where it only stands for a threshold.
_FRAGMENTS = {
    "balance_weighted": """
    balance : float or "auto", default=1.0
        λ, from 0 to 1: the weight of the negative rows in the loss. "auto" keeps 1, unless one of
        0, 0.1, ..., 0.9 is clearly better in 5-fold cross-validation on the training data.
    """,
    "balance_as_threshold": """
    balance : float or "auto", default="auto"
        λ, from 0 to 1. It does not change the model, but sets the threshold to a risk of
        λ / (1 + λ). "auto" fits a decision rule to the goal instead, as any `scoring` does.
    """,
    "increasing_and_decreasing": """
    increasing : list of str or int, default=None
        Numeric columns with a monotonic constraint: in every row, the positive class's
        probability may only rise as the value rises.
    decreasing : list of str or int, default=None
        Numeric columns in which that probability may only fall as the value rises.
    """,
    "nominal": """
    nominal : "all" or list of str or int, default=None
        Columns to treat as categorical. Columns of words, categories or booleans always are.
    """,
    "text": """
    text : list of str or int, default=None
        Columns of free text. The model learns a weight for each word that at least 3 rows have.
    """,
    "calendar": """
    calendar : list of str or int, default=None
        Date or timestamp columns to use by their hour, weekday and month, instead of as a
        number of days.
    """,
    "missing_as_category": """
    missing_as_category : bool, default=False
        Treat a missing value as a separate category.
    """,
    "pos_label": """
    pos_label : int, str or bool, default=None
        The positive class, which is the one to detect. None means the rarer class.
    """,
    "scoring_and_confidence": """
    scoring : str, default=None
        The goal of the decision rule: "f1" (as for None), "g_measure", "g_mean", an F-beta such as
        "f2", "cost=20" (a miss costs 20 false alarms), "cost=amount" (a miss costs that column's
        value), a minimum such as "recall>=0.9" or "precision>=0.8", or a capacity such as "top=2%"
        or "top=100". Under "average_precision", "roc_auc" and "log_loss" the rule aims at F1.
    confidence : float, default=0.9
        The confidence level at which a minimum recall or precision must hold on new data.
    """,
    "threshold_and_calibrate_weighted": """
    threshold : float or "auto", default=None
        A number fixes the threshold on the uncalibrated probability, so that only λ can be tuned
        to the goal. "auto" fits a decision rule. None does so if `balance` is "auto" or there is
        a `scoring`, and otherwise means 0.5.
    calibrate : bool or "auto", default="auto"
        Make `predict_proba` a calibrated risk, by Platt scaling of out-of-fold predictions.
        "auto" does so if λ or the threshold is tuned, and keeps the posterior of a fixed λ.
    """,
    "threshold_and_calibrate_as_threshold": """
    threshold : float or "auto", default=None
        A number fixes the risk from which a row is flagged, at λ = 1. "auto" fits a decision
        rule. None does so too, unless λ is fixed and there is no `scoring`.
    calibrate : bool, default=True
        Make `predict_proba` a calibrated risk, by Platt scaling of out-of-fold predictions.
    """,
    "common_attributes": """
    classes_ : ndarray of shape (2,)
        The labels, sorted.
    pos_label_ : int, str or bool
        The positive label.
    threshold_ : float
        The probability from which `predict` gives the positive label. Set it to move the rule.
    converged_ : bool
        Whether the solver converged. If not, `fit` also warns.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's mean absolute contribution to the log-odds in training, scaled to sum to 1.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those columns, if they were all strings.
    """,
    "fitted_balance_weighted": """
    balance_ : float
        The λ that was used.
    """,
    "fitted_balance_as_threshold": """
    balance_ : float
        The λ that was given or, for "auto", the one that `threshold_` stands for, at most 1.
    """,
}


def _fragment_for(placeholder: re.Match[str]) -> str:
    fragment = dedent(_FRAGMENTS[placeholder["name"]]).strip()
    return indent(fragment, placeholder["margin"])


def with_shared_docs(cls: _Class) -> _Class:
    """Replace each line `{name}` in a class's docstring with the fragment of that name."""
    # `python -OO` strips docstrings.
    if cls.__doc__ is not None:
        cls.__doc__ = _PLACEHOLDER.sub(_fragment_for, cls.__doc__)
    return cls
