"""The figures, and the panels that they share with the page."""
