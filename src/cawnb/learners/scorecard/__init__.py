"""A points card: a few conditions with whole points, learned from a better model."""
