"""The methods, and the one table that declares them."""
