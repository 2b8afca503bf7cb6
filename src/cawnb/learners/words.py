"""Weigh a text's words: naive Bayes evidence under a regression (Wang and Manning, 2012).

The evidence is cross-fitted: no row's comes from a model that saw that row, so that the methods do
not overrate it.
"""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cawnb.evaluate.folds import assign_folds, max_stratified_folds
from cawnb.evaluate.ranking import Ranked, roc_auc
from cawnb.table.privacy import FEWEST_INDIVIDUALS, individuals
from cawnb.table.sample import Column, Sample
from cawnb.table.schema import Attribute, Schema
from cawnb.table.words import RARE, encode_text_column, terms_of

FOLDS = 5
MOST_TERMS = 50_000
# The inverse penalty is the one of these that does best on the first fold.
INVERSE_PENALTIES = (0.1, 0.4, 1.6)
# Added to a term's squared evidence, so that one that says little alone can still count.
LEAST_EVIDENCE = 0.5
# The solver visits about so many rows in all: a long table needs fewer passes.
ROW_VISITS = 400_000
FEWEST_PASSES, MOST_PASSES = 6, 20
# Words get no weight unless their held-out ROC AUC is so many standard errors above chance.
CRITICAL_Z = 1.645


class Weighed(NamedTuple):
    """An encoded text: its `column` for every row, and the `attribute` that encodes new data."""

    column: Column
    attribute: Attribute


def _term_weights(
    counts: Any, rows: Sample, is_used: np.ndarray, inverse_penalty: float
) -> np.ndarray:
    """Return each term's weight, from a logistic regression on the rows where `is_used`.

    `counts` is sparse, with shape (row, term). Each term is scaled by its naive Bayes evidence.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    counts, rows = counts[is_used], rows.take(is_used)
    positive, negative = (
        1 + (rows.weight * in_class) @ (counts > 0) for in_class in (rows.label, ~rows.label)
    )
    log_ratio = np.log(positive / positive.sum() * negative.sum() / negative)
    scale = np.sqrt(log_ratio**2 + LEAST_EVIDENCE)
    model = LogisticRegression(C=inverse_penalty, intercept_scaling=3, random_state=0)
    passes = np.clip(ROW_VISITS // len(rows), FEWEST_PASSES, MOST_PASSES)
    model.set_params(solver="liblinear", dual=True, tol=0.1, max_iter=passes)
    counts.data *= scale[counts.indices]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(counts, rows.label, rows.weight).coef_[0] * scale


def _auc(evidence: np.ndarray, rows: Sample) -> float:
    return float(roc_auc(Ranked.of(evidence[None], rows.label, rows.weight))[0])


def _beats_chance(evidence: np.ndarray, rows: Sample) -> bool:
    """Return whether the ROC AUC of `evidence` is significantly above 0.5."""
    standard_error = np.sqrt((1 / np.bincount(rows.label, rows.weight)).sum() / 12)
    return bool(_auc(evidence, rows) > 0.5 + CRITICAL_Z * standard_error)


def _cross_fitted(counts: Any, rows: Sample) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's out-of-fold evidence, and the mean of the folds' term weights.

    Both are zero if there is too little data, or if the evidence does not beat chance.
    """
    no_evidence = np.zeros(len(rows)), np.zeros(counts.shape[1])
    folds = min(FOLDS, max_stratified_folds(rows))
    if folds < 2 or not counts.nnz:
        return no_evidence
    fold = assign_folds(rows, folds, seed=0)
    if not all(rows.has_both_classes(fold != k) for k in range(folds)):
        return no_evidence
    weights_by_c = {c: _term_weights(counts, rows, fold != 0, c) for c in INVERSE_PENALTIES}
    first_counts, first_rows = counts[fold == 0], rows.take(fold == 0)
    best_c = max(INVERSE_PENALTIES, key=lambda c: _auc(first_counts @ weights_by_c[c], first_rows))
    fold_weights = [weights_by_c[best_c]]
    fold_weights += [_term_weights(counts, rows, fold != k, best_c) for k in range(1, folds)]
    evidence = np.zeros(len(rows))
    for k, weights in enumerate(fold_weights):
        evidence[fold == k] = counts[fold == k] @ weights
    if not _beats_chance(evidence, rows):
        return no_evidence
    return evidence, np.mean(fold_weights, axis=0)


class Corpus:
    """The binary document-term matrix of one text column.

    It is counted once, and each training set then picks its terms from it.
    """

    def __init__(self, raw: Column):
        from sklearn.feature_extraction.text import CountVectorizer

        self._raw = raw
        texts = [*(raw.categories or ()), ""]
        counter = CountVectorizer(
            analyzer=terms_of, binary=True, min_df=FEWEST_INDIVIDUALS, dtype=np.int8
        )
        try:
            self._counts = sparse.csr_array(
                counter.fit_transform(texts[code] for code in raw.values)
            )
            self._terms = counter.get_feature_names_out()
        except ValueError:
            # No term is in enough rows.
            self._counts = sparse.csr_array((len(raw.values), 0))
            self._terms = np.array([], object)

    def _document_frequencies(self, train: np.ndarray, entity: np.ndarray | None) -> np.ndarray:
        """Return how many entities, or else rows, among the rows `train` have each term."""
        counts = self._counts[train]
        if entity is not None:
            members = np.ones(len(train), np.int32), (entity[train], np.arange(len(train)))
            counts = sparse.csr_array(members) @ counts
        return np.bincount(counts.indices, minlength=len(self._terms))

    def weighed(self, attribute: Attribute, sample: Sample, train: np.ndarray) -> Weighed:
        """Fit term weights on the rows `train` alone, and return the evidence of every row.

        The training rows get out-of-fold evidence.
        """
        frequencies = self._document_frequencies(train, sample.entity)
        commonest = np.argsort(-frequencies, stable=True)[:MOST_TERMS]
        kept = np.sort(commonest[frequencies[commonest] >= FEWEST_INDIVIDUALS])
        counts = self._counts[:, kept].astype(float)
        lengths = np.diff(counts.indptr)
        # Normalise each row, so that a penalty means the same for long texts and for short ones.
        typical_norm = np.sqrt(max(lengths[train].mean(), 1))
        counts.data *= np.repeat(typical_norm / np.sqrt(np.maximum(lengths, 1)), lengths)
        train = train[~self._raw.is_absent[train]]
        held_out, weights = _cross_fitted(counts[train], sample.outcomes.take(train))
        weights = np.round(typical_norm * weights, 5)
        evidence = np.where(self._raw.is_absent, np.nan, counts @ weights / typical_norm)
        evidence[train] = held_out
        words = dict(zip(self._terms[kept].tolist(), weights.tolist(), strict=True))
        return Weighed(
            Column(attribute.name, evidence, is_of_text=True), replace(attribute, words=words)
        )


def _frequent_texts(
    attribute: Attribute, raw: Column, sample: Sample, train: np.ndarray
) -> Weighed:
    """Encode a column as categories: the texts that enough training individuals have, and RARE."""
    texts = raw.categories or ()
    rows = sample.outcomes.take(train)
    (kept,) = np.nonzero(individuals(raw.values[train], rows, len(texts)) >= FEWEST_INDIVIDUALS)
    keys = [texts[code] for code in kept]
    learned = replace(attribute, keys=keys, spellings=[*keys, RARE])
    return Weighed(encode_text_column(learned, raw), learned)


class Weigher:
    """The encoder of all the text columns of one dataset, which are keyed by attribute index."""

    def __init__(self, texts: Mapping[int, Column], schema: Schema):
        self._texts, self._attributes = texts, schema.attributes
        self._corpora = {
            j: Corpus(raw) for j, raw in texts.items() if schema.attributes[j].kind == "text"
        }

    def weighed(self, sample: Sample, train: np.ndarray) -> dict[int, Weighed]:
        """Return each text column encoded, learning from the rows `train` alone."""
        return {
            j: self._corpora[j].weighed(self._attributes[j], sample, train)
            if j in self._corpora
            else _frequent_texts(self._attributes[j], raw, sample, train)
            for j, raw in self._texts.items()
        }

    def columns(self, sample: Sample, train: np.ndarray) -> dict[int, Column]:
        return {j: weighed.column for j, weighed in self.weighed(sample, train).items()}


def texts_of(sample: Sample, schema: Schema) -> dict[int, Column]:
    """Return the raw text columns, by attribute index, of a sample that is as it was read."""
    return {
        j: sample.columns[j]
        for j, attribute in enumerate(schema.attributes)
        if attribute.is_of_text
    }


def with_words_weighed(sample: Sample, schema: Schema) -> tuple[Sample, Schema]:
    """Return the sample and schema with the texts encoded on all rows, as for a final model."""
    encoded = Weigher(texts_of(sample, schema), schema).weighed(sample, np.arange(len(sample)))
    attributes = [
        encoded[j].attribute if j in encoded else attribute
        for j, attribute in enumerate(schema.attributes)
    ]
    columns = {j: weighed.column for j, weighed in encoded.items()}
    return sample.with_columns(columns), replace(schema, attributes=attributes)
