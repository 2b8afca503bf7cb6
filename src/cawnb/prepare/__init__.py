"""Folds, scaling and discretising: what is fitted before a model is."""
