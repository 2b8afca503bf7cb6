"""From scores to decisions: goals, the choice of λ and the threshold, and calibration."""
