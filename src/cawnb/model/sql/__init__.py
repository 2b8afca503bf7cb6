"""A saved model as SQL."""
