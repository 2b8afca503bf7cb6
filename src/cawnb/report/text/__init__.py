"""The sentences of answers, notes and checks."""
