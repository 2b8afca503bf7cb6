"""What a model reads of a column: its bin, its category or a scaled number."""
