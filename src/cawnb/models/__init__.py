"""The methods. Only the estimators import scikit-learn; the rest needs NumPy alone."""
