"""Train a method on a fold: choose λ and the threshold, calibrate, and share inner fits."""
