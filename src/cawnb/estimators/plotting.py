"""Plot a fitted model's effects, for use in a notebook."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from cawnb.errors import InputError
from cawnb.estimators.base import BinaryEstimator
from cawnb.report.figures.effects import effect_panels
from cawnb.report.figures.style import draw_grid, size_of


def plot_effects(model: BinaryEstimator) -> Any:
    """Plot how the strongest attributes, and pairs of them, move the positive class's log-odds.

    Parameters
    ----------
    model : estimator
        One of cawnb's classifiers, fitted or loaded. If it is calibrated, its curves have
        uncertainty bands.

    Returns
    -------
    matplotlib.figure.Figure
        One panel for each effect.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from cawnb import SmoothCAWNBClassifier, plot_effects
    >>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    >>> plot_effects(SmoothCAWNBClassifier().fit(X, y)).savefig("effects.png")
    """
    from matplotlib import pyplot

    if not isinstance(model, BinaryEstimator):
        raise InputError(
            f"plot_effects takes one of cawnb's estimators, not {type(model).__name__}."
        )
    check_is_fitted(model, "converged_")
    if model._final.profile is None:
        raise InputError("This model was saved without its effects, by an older cawnb. Refit it.")
    panels = effect_panels(model._final.profile.effects, model._schema.attributes)
    if not panels:
        raise InputError("This model uses no attribute, so it has no effect to plot.")
    figure = pyplot.figure(figsize=size_of(panels))
    draw_grid(figure, panels)
    return figure
