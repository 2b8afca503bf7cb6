"""Fetch, read, type and label a table."""
