"""What is in use today, and how each method stands against it."""
