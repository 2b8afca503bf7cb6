"""A saved model as one SELECT. docs/predicting.md says what a table must hold."""
