"""Weigh a text's words: naive Bayes evidence under a regression (Wang and Manning, 2012).

No row's evidence comes from a model that saw it, so that the methods do not overrate it.
"""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cawnb.evaluate.folds import assign_folds, most_folds
from cawnb.evaluate.ranking import Ranked, roc_auc
from cawnb.table.columns.texts import FEWEST_ROWS
from cawnb.table.recipe import Attribute, Recipe
from cawnb.table.sample import MISSING, Column, Sample
from cawnb.table.words import RARE, terms_of, weighed_column

FOLDS, MOST_TERMS = 5, 50_000
# The inverse penalty is the one of these that does best on the first fold.
STRENGTHS = (0.1, 0.4, 1.6)
# Added to a term's squared evidence, so that one that says little alone can still count.
LEAST_EVIDENCE = 0.5


class Weighed(NamedTuple):
    """The column has every row, and the attribute what it takes to read new ones."""

    column: Column
    attribute: Attribute


def _weights(counts: Any, rows: Sample, strength: float) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    positive, negative = (
        1 + (rows.weight * side) @ (counts > 0) for side in (rows.label, ~rows.label)
    )
    scale = np.sqrt(
        np.log(positive / positive.sum() * negative.sum() / negative) ** 2 + LEAST_EVIDENCE
    )
    model = LogisticRegression(
        C=strength, solver="liblinear", dual=True, tol=0.1, intercept_scaling=3, random_state=0
    )
    scaled = counts.copy()
    scaled.data *= scale[scaled.indices]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(scaled, rows.label, rows.weight).coef_[0] * scale


def _held_out_area(counts: Any, rows: Sample, is_held_out: np.ndarray, strength: float) -> float:
    weights = _weights(counts[~is_held_out], rows.take(~is_held_out), strength)
    tested = rows.take(is_held_out)
    return float(
        roc_auc(Ranked.of((counts[is_held_out] @ weights)[None], tested.label, tested.weight))[0]
    )


def _cross_fitted(counts: Any, rows: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Each row's evidence from the other folds, and the mean of the folds' weights."""
    evidence, folds = np.zeros(len(rows)), min(FOLDS, most_folds(rows))
    fold = assign_folds(rows, folds, seed=0) if folds > 1 else None
    if (
        fold is None
        or not counts.nnz
        or not all(rows.has_both_classes(fold != k) for k in range(folds))
    ):
        return evidence, np.zeros(counts.shape[1])
    strength = max(STRENGTHS, key=lambda own: _held_out_area(counts, rows, fold == 0, own))
    every = [_weights(counts[fold != k], rows.take(fold != k), strength) for k in range(folds)]
    for k, weights in enumerate(every):
        evidence[fold == k] = counts[fold == k] @ weights
    return evidence, np.mean(every, axis=0)


class Corpus:
    """Which terms each text has. It is counted once, and each training set picks its own terms."""

    def __init__(self, raw: Column):
        from scipy import sparse
        from sklearn.feature_extraction.text import CountVectorizer

        self._raw, texts = raw, [*(raw.categories or ()), ""]
        counter = CountVectorizer(analyzer=terms_of, binary=True, min_df=FEWEST_ROWS, dtype=np.int8)
        try:
            self._counts = sparse.csr_array(
                counter.fit_transform(texts[code] for code in raw.values)
            )
            self._terms = counter.get_feature_names_out()
        except ValueError:
            # No term is in enough rows.
            self._counts, self._terms = sparse.csr_array((len(raw.values), 0)), np.array([], object)

    def weighed(self, attribute: Attribute, sample: Sample, train: np.ndarray) -> Weighed:
        """From the rows `train` alone."""
        rows = np.bincount(self._counts[train].indices, minlength=len(self._terms))
        commonest = np.argsort(-rows, stable=True)[:MOST_TERMS]
        kept = np.sort(commonest[rows[commonest] >= FEWEST_ROWS])
        counts = self._counts[:, kept].astype(float)
        lengths = np.diff(counts.indptr)
        # So that a penalty means the same for long texts and for short ones.
        usual = np.sqrt(max(lengths[train].mean(), 1))
        counts.data *= np.repeat(usual / np.sqrt(np.maximum(lengths, 1)), lengths)
        train = train[~self._raw.is_absent[train]]
        held_out, weights = _cross_fitted(counts[train], replace(sample, columns=()).take(train))
        weights = np.round(usual * weights, 5)
        evidence = np.where(self._raw.is_absent, np.nan, counts @ weights / usual)
        evidence[train] = held_out
        words = dict(zip(self._terms[kept].tolist(), weights.tolist(), strict=True))
        return Weighed(Column(attribute.name, evidence), replace(attribute, words=words))


def _repeated(attribute: Attribute, raw: Column, train: np.ndarray) -> Weighed:
    texts, codes = raw.categories or (), raw.values[train]
    (kept,) = (np.bincount(codes[codes != MISSING], minlength=len(texts)) >= FEWEST_ROWS).nonzero()
    keys = [texts[code] for code in kept]
    learned = replace(attribute, keys=keys, spellings=[*keys, RARE])
    return Weighed(weighed_column(learned, raw), learned)


class Weigher:
    """For all the texts of one dataset, by the places of their attributes."""

    def __init__(self, texts: Mapping[int, Column], recipe: Recipe):
        self._texts, self._attributes = texts, recipe.attributes
        self._corpora = {
            j: Corpus(raw) for j, raw in texts.items() if recipe.attributes[j].kind == "text"
        }

    def weighed(self, sample: Sample, train: np.ndarray) -> dict[int, Weighed]:
        return {
            j: self._corpora[j].weighed(self._attributes[j], sample, train)
            if j in self._corpora
            else _repeated(self._attributes[j], raw, train)
            for j, raw in self._texts.items()
        }

    def columns(self, sample: Sample, train: np.ndarray) -> dict[int, Column]:
        return {j: own.column for j, own in self.weighed(sample, train).items()}


def texts_of(sample: Sample, recipe: Recipe) -> dict[int, Column]:
    """Of a sample as it was read."""
    return {j: sample.columns[j] for j, own in enumerate(recipe.attributes) if own.is_of_text}


def with_words_weighed(sample: Sample, recipe: Recipe) -> tuple[Sample, Recipe]:
    """On all its rows, as for a final model."""
    found = Weigher(texts_of(sample, recipe), recipe).weighed(sample, np.arange(len(sample)))
    attributes = [
        found[j].attribute if j in found else own for j, own in enumerate(recipe.attributes)
    ]
    columns = {j: own.column for j, own in found.items()}
    return sample.with_columns(columns), replace(recipe, attributes=attributes)
