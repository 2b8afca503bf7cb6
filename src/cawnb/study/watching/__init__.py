"""Whether a saved model still works on later rows."""
