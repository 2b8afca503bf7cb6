"""The example methods of benchmark.yaml. Any scikit-learn classifier will do."""

from typing import Self

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline, make_pipeline
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier


class RareKNN(ClassifierMixin, BaseEstimator):
    """k-nearest neighbours, with each vote divided by its class's size to the power `gamma`."""

    def __init__(self, neighbours: int = 15, gamma: float = 0.5):
        self.neighbours = neighbours
        self.gamma = gamma

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, self.sizes_ = np.unique(y, return_counts=True)
        self.knn_ = KNeighborsClassifier(self.neighbours).fit(X, y)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        votes = self.knn_.predict_proba(X) / self.sizes_**self.gamma
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def make_smote_tree() -> Pipeline:
    """Return a tree that is trained after SMOTE, which only ever sees the training rows."""
    return make_pipeline(SMOTE(k_neighbors=1), DecisionTreeClassifier(min_samples_leaf=5))
