"""Metrics and their uncertainty, from out-of-fold predictions."""
