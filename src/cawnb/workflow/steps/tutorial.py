from dataclasses import replace

import numpy as np

from cawnb.errors import InputError, quoted, suggestion
from cawnb.evaluate.seeds import derive_seed
from cawnb.features.scaling import powers
from cawnb.learners.logistic import LogisticLearner
from cawnb.storage import atomic, file_name
from cawnb.table.dataset import Dataset


def pick_tutorial_columns(dataset: str, columns: list[str | int], output: str) -> None:
    """Keep two numeric attributes, and the rows that have both."""
    data = Dataset.load(dataset)
    every = [role.column for role in data.description.roles]
    numeric = {c.name.casefold(): c for c in data.sample.columns if c.categories is None}
    picked = []
    for reference in columns:
        is_position = isinstance(reference, int) and -len(every) <= reference < len(every)
        name = every[int(reference)] if is_position else str(reference).strip()
        if name.casefold() not in numeric:
            hint = suggestion(name, [c.name for c in numeric.values()]) if numeric else ""
            raise InputError(
                f"`tutorial` needs numeric columns, and {quoted(name)} is not one. {hint}"
            )
        picked.append(numeric[name.casefold()])
    rows = np.flatnonzero(~np.isnan(picked[0].values + picked[1].values))
    sample = replace(data.sample, columns=tuple(picked)).take(rows)
    if len(set(sample.label)) < 2:
        raise InputError("`tutorial` needs both classes among the rows that have both columns.")
    Dataset(sample, data.row[rows], data.description).save(output)


def draw_tutorial(dataset: str, name: str, times: int, seed: int, output: str) -> None:
    from cawnb.report import tutorial_figures as figures
    from cawnb.report.fonts import light_font

    data = Dataset.load(dataset)
    shown = ", ".join(map(str, powers(times))) if times < 4 else f"up to {max(powers(times))}"
    with atomic(output) as folder, light_font():
        place = folder / "figures" / file_name(name) / "tutorial"
        figures.draw_sigmoid(place / "sigmoid")
        figures.draw_data(data, name, place / "data")
        for kind, expansion, words in (
            ("plain", 1, "plain features"),
            ("expanded", times, f"powers {shown}"),
        ):
            learner = LogisticLearner("minibatch", times=expansion)
            scaler = learner.preparation.fit(data.sample)
            fitted = learner.fit(data.sample, scaler, [1.0], derive_seed(seed, name, kind))
            title = f"{figures.shortened(name)}: {words}"
            if not fitted.converged[0]:
                title += " (not converged)"
            fit = figures.TutorialFit(title, fitted, len(data.sample) // learner.batch_size + 1)
            figures.draw_loss(fit, place / f"loss-{kind}")
            figures.draw_predictions(data, fit, place / f"predictions-{kind}")
