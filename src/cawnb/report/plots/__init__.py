"""Plots as plain geometry, which the page and Matplotlib both draw."""
