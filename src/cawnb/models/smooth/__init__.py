"""Smooth CAWNBλ, our extension of the paper. docs/smooth.md gives the recipe."""
