"""The model file, and the migrations of what earlier releases stored."""
