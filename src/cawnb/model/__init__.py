"""A fitted model: its reasons and effects, its file, its SQL, and drift from its training rows."""
