import numpy as np
import pytest

from cawnb.features.levels import Categories
from cawnb.model.additive import LookupTerm
from cawnb.model.parts import purified


def test_purified_parts_add_up_and_have_no_mean_along_any_attribute():
    random, sizes = np.random.default_rng(0), (2, 3, 4)
    features = tuple(Categories(j, [*range(size - 1)]) for j, size in enumerate(sizes))
    shares = {feature: random.dirichlet(np.ones(feature.size)) for feature in features}
    table = LookupTerm(features, random.normal(size=sizes))
    constant, *parts = sorted(purified(table, shares), key=lambda part: len(part.features))
    cells = dict(zip(features, np.indices(sizes).reshape(3, -1), strict=True))
    assert len(parts) == 7
    assert constant.values + sum(p.of(cells) for p in parts) == pytest.approx(table.values.ravel())
    for part in parts:
        for way, feature in enumerate(part.features):
            mean = np.moveaxis(part.values, way, -1) @ shares[feature]
            assert mean == pytest.approx(0, abs=1e-12)
