"""The logistic regression tutorial's figures, for two numeric attributes."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cawnb.evaluate.folds import derive_seed
from cawnb.features.scaling import powers
from cawnb.learners.learner import Fit
from cawnb.learners.logistic import LogisticLearner
from cawnb.report.figures.panel import BLUE, GREY, ORANGE, shortened
from cawnb.report.figures.style import figure_file, set_margins
from cawnb.solvers.losses import sigmoid
from cawnb.table.dataset import Dataset
from cawnb.table.sample import Column

MOST_POINTS, WIDTH = 2000, 4.8


@dataclass(frozen=True)
class TutorialFit:
    title: str
    fitted: Fit
    steps_per_epoch: int


@contextmanager
def _figure(stem: Path, height: float, text: str = "") -> Iterator[Figure]:
    """Yield a figure, and save it as SVG too, for the page."""
    with figure_file(stem, WIDTH, height, text) as figure:
        yield figure
        stem.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(f"{stem}.svg", metadata={"Date": None})


def draw_sigmoid(stem: Path) -> None:
    with _figure(stem, 3.2) as figure:
        axes = figure.subplots()
        set_margins(figure, 0.7, 0.2, 0.4, 0.55)
        z = np.linspace(-8, 8, 321)
        axes.axhline(0.5, color=GREY, ls=":", lw=0.8)
        axes.axvline(0, color=GREY, ls=":", lw=0.8)
        axes.plot(z, sigmoid(z), color=BLUE)
        axes.set(xlabel="z = θ·x", ylabel="h = 1 / (1 + exp(−z))", title="The sigmoid")


def _words(dataset: Dataset, title: str) -> str:
    """Return the user's text that a scatter plot shows, for choosing fonts."""
    names = [column.name for column in dataset.sample.columns]
    return "".join(
        [
            title,
            *names,
            *dataset.description.positive,
            *dataset.description.negative,
        ]
    )


def _scatter(figure: Figure, dataset: Dataset, title: str, is_positive: np.ndarray) -> Axes:
    """Plot up to `MOST_POINTS` rows, marked by `is_positive` and ringed where that is wrong.

    `is_positive` is a boolean array of shape (rows,): the labels or the predictions.
    """
    axes = figure.subplots()
    set_margins(figure, 0.8, 0.25, 0.55, 1.05)
    x_column, y_column = dataset.sample.columns
    stride = math.ceil(len(is_positive) / MOST_POINTS)
    shown = np.arange(len(is_positive)) % stride == 0
    size = 18 if len(is_positive) < 500 else 9
    description = dataset.description
    for rows, labels, marker, colour in (
        (~is_positive & shown, description.negative, "o", BLUE),
        (is_positive & shown, description.positive, "^", ORANGE),
    ):
        axes.scatter(
            x_column.values[rows],
            y_column.values[rows],
            size,
            alpha=0.7,
            lw=0,
            label=shortened(labels[0], 30),
            marker=marker,
            color=colour,
        )
    wrong = shown & (is_positive != dataset.sample.label)
    if wrong.any():
        ring: dict[str, Any] = {"facecolors": "none", "edgecolors": "black", "lw": 0.6}
        axes.scatter(
            x_column.values[wrong], y_column.values[wrong], 4 * size, label="Wrong", **ring
        )
    axes.set(xlabel=shortened(x_column.name), ylabel=shortened(y_column.name), title=title)
    return axes


def draw_data(dataset: Dataset, name: str, stem: Path) -> None:
    with _figure(stem, 4.4, _words(dataset, name)) as figure:
        _scatter(figure, dataset, f"{shortened(name)}: the data by class", dataset.sample.label)
        figure.legend(loc="lower center", ncols=2)


def draw_loss(fit: TutorialFit, stem: Path) -> None:
    """Draw the training loss after each epoch, against the number of mini-batch steps."""
    losses = fit.fitted.details_at(0)["loss_history"]
    with _figure(stem, 3.2, fit.title) as figure:
        axes = figure.subplots()
        set_margins(figure, 0.75, 0.3, 0.55, 0.55)
        axes.plot(fit.steps_per_epoch * np.arange(1, len(losses) + 1), losses, color=BLUE, lw=1.2)
        axes.set(xlabel="Iteration (mini-batch steps)", ylabel="Mean cross-entropy", ylim=(0, None))
        axes.set_title(f"{fit.title}\nFinal loss {losses[-1]:.3f}")
        axes.grid()


def draw_predictions(dataset: Dataset, fit: TutorialFit, stem: Path) -> None:
    """Draw the predicted class of the training rows, and the decision boundary."""
    sample = dataset.sample
    predicted = fit.fitted.model.log_odds(sample.columns)[0] >= 0
    accuracy = np.average(predicted == sample.label, weights=sample.weight)
    majority = max(sample.prevalence, 1 - sample.prevalence)
    title = (
        f"{fit.title}, predicted class\n{accuracy:.1%} correct; always the majority: {majority:.1%}"
    )
    with _figure(stem, 4.4, _words(dataset, title)) as figure:
        axes = _scatter(figure, dataset, title, predicted)
        x, y = np.meshgrid(np.linspace(*axes.get_xlim(), 300), np.linspace(*axes.get_ylim(), 300))
        grid_log_odds = fit.fitted.model.log_odds((Column("x", x.ravel()), Column("y", y.ravel())))[
            0
        ]
        handles = axes.get_legend_handles_labels()[0]
        if grid_log_odds.min() < 0 < grid_log_odds.max():
            axes.contour(x, y, grid_log_odds.reshape(x.shape), [0], colors="black", linewidths=1.2)
            handles.append(Line2D([], [], color="black", lw=1.2, label="Decision boundary"))
        figure.legend(handles=handles, loc="lower center", ncols=2)


def draw_tutorial(
    data: Dataset, name: str, times: int, classes: tuple[str, str] | None, seed: int, folder: Path
) -> None:
    """Fit by mini-batch descent, on plain features and on their powers, and draw both fits.

    `classes` says what the negative and the positive class mean.
    """
    schema = data.description.schema
    labels = (
        f"{schema.target} = {' or '.join(each)}" for each in (schema.negative, schema.positive)
    )
    negative, positive = classes or labels
    data = data.with_schema(replace(schema, negative=[negative], positive=[positive]))
    draw_sigmoid(folder / "sigmoid")
    draw_data(data, name, folder / "data")
    shown = ", ".join(map(str, powers(times))) if times < 4 else f"up to {max(powers(times))}"
    fits = (("plain", 1, "plain features"), ("expanded", times, f"powers {shown}"))
    for kind, expansion, words in fits:
        learner = LogisticLearner("minibatch", times=expansion)
        prepared = learner.preparation.fit(data.sample)
        fitted = learner.fit(data.sample, prepared, [1.0], derive_seed(seed, name, kind))
        title = f"{shortened(name)}: {words}{'' if fitted.converged[0] else ' (not converged)'}"
        fit = TutorialFit(title, fitted, len(data.sample) // learner.batch_size + 1)
        draw_loss(fit, folder / f"loss-{kind}")
        draw_predictions(data, fit, folder / f"predictions-{kind}")
