"""The boosted model: a mix of smooth evidence and small boosted tables."""
