"""Smooth CAWNBλ, our extension of the paper. docs/models.md gives the recipe."""
