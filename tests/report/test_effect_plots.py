"""What `plot_effects` and the page draw."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from cawnb import BoostedCAWNBClassifier
from cawnb.report.figures.effects import KEY_STEPS, NEUTRAL, effect_panels

BANDS = ["<=20", "21-40", "41-100", ">100"]


def drawn(X, log_odds):
    y = np.random.default_rng(1).random(len(X)) < expit(log_odds - 1.5)
    model = BoostedCAWNBClassifier().fit(X, y)
    effects = model._final.profile.effects
    return effects, {p.title: p for p in effect_panels(effects, model._schema.attributes)}


def test_strong_attributes_are_drawn_before_weak_pairs():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 9)), columns=list("abcdefghi"))
    effects, panels = drawn(X, X.sum(axis=1) / 2)
    assert any(len(effect.reasons) == 2 for effect in effects.ranked)
    assert sorted(panels) == list("abcdefghi")


@pytest.fixture(scope="module")
def banded():
    random = np.random.default_rng(0)
    age, kind = random.integers(0, 4, 3000), random.integers(0, 3, 3000)
    kind[(age == 0) & (kind == 2)] = 1
    X = pd.DataFrame({"age": np.take(BANDS, age), "kind": np.take(["a", "b", "c"], kind)})
    return drawn(X, 0.3 * age + 2 * (age % 2 == kind % 2))[1]


def test_bands_are_in_order(banded):
    assert [text.split()[0] for _, text in banded["age"].y.ticks] == BANDS
    assert [text for _, text in banded["age × kind"].y.ticks] == BANDS


def test_cell_without_rows_is_left_blank(banded):
    areas = [area for area in banded["age × kind"].areas if area.colour == NEUTRAL]
    corners = {area.points[0] for area in areas[: -len(KEY_STEPS)]}
    assert corners == {(kind, age) for kind in range(3) for age in range(4)} - {(2, 0)}
