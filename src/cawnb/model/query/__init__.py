"""A saved model as one SELECT. docs/deploying.md says what a table must hold."""
