"""Smooth CAWNBλ, our extension of the paper. docs/method.md gives the recipe."""
