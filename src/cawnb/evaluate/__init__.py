"""Splits, goals, metrics and their uncertainty. Nothing here knows any method."""
