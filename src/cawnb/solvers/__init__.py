"""Losses, objectives and their minimisers. Nothing here knows any method."""
